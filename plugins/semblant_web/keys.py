"""Refusing what a route would pass over: a key that it does not know, or one that is given twice."""

import functools
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any, TypeAlias

from fastapi import APIRouter, Request
from fastapi.openapi.utils import get_openapi

from semblant_web.errors import MalformedError

Schema: TypeAlias = dict[str, Any]


class KnownKeys:
    """A dependency that holds each request to the OpenAPI description of some routes."""

    def __init__(self, router: APIRouter) -> None:
        self._router = router

    async def __call__(self, request: Request) -> None:
        if not request.scope["route"].include_in_schema:
            return
        route = self._route(request)
        taken = {p["name"]: p["schema"] for p in route.get("parameters", ()) if p["in"] == "query"}
        _check_known(request.query_params, taken, "the address")
        lists = {name for name, schema in taken.items() if self._kinds(schema, "items")}
        _check_once(name for name, _ in request.query_params.multi_items() if name not in lists)

        body, kinds = await request.body(), route.get("requestBody", {}).get("content", {})
        if not kinds:
            if body.strip() not in (b"", b"{}"):
                raise MalformedError("this route takes no body; leave it out")
        elif request.headers.get("content-type", "").startswith("multipart/"):
            raise MalformedError(
                "no route takes a form; send JSON, or a file as the body itself with its options "
                "in the address"
            )
        elif body and "application/json" in kinds:
            if is_json(request):
                self._check(parsed(body), kinds["application/json"]["schema"], "")
            elif len(kinds) == 1 or body.startswith(b"{"):
                raise MalformedError(
                    "the body is not sent as JSON; send JSON, with Content-Type: application/json"
                )

    @functools.cached_property
    def _document(self) -> Schema:
        return get_openapi(title="Semblant", version="0", routes=self._router.routes)

    def _route(self, request: Request) -> Schema:
        """The route that was matched knows its own path, but not the prefixes before it."""
        method = "get" if request.method == "HEAD" else request.method.lower()
        path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
        paths: dict[str, dict[str, Schema]] = self._document["paths"]
        return next(
            methods[method]
            for template, methods in paths.items()
            if method in methods and template.endswith(request.scope["route"].path_format)
            if re.fullmatch(re.sub(r"{\w+}", ".*", template), path, re.DOTALL)
        )

    def _check(self, value: object, schema: Schema, place: str) -> None:
        """Only the keys: a value of the wrong type is left for the route to refuse."""
        if isinstance(value, list):
            for kind in self._kinds(schema, "items"):
                for n, inner in enumerate(value):
                    self._check(inner, kind["items"], f"{place}.{n}")
        elif isinstance(value, dict):
            if models := self._kinds(schema, "properties"):
                known = {name: s for model in models for name, s in model["properties"].items()}
                _check_known(value, known, place[1:] or "the body")
                for name, inner in value.items():
                    self._check(inner, known[name], f"{place}.{name}")
            for kind in self._kinds(schema, "additionalProperties"):
                for name, inner in value.items():
                    self._check(inner, kind["additionalProperties"], f"{place}.{name}")

    def _kinds(self, schema: Schema, keyword: str) -> list[Schema]:
        """Those of the types that a schema allows that have this keyword."""
        return [kind for kind in self._types(schema) if isinstance(kind.get(keyword), dict)]

    def _types(self, schema: Schema) -> Iterator[Schema]:
        if "$ref" in schema:
            schema = self._document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        yield schema
        for option in [*schema.get("anyOf", ()), *schema.get("oneOf", ())]:
            yield from self._types(option)


def is_json(request: Request) -> bool:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    return bool(re.fullmatch(r"application/(.+\+)?json", kind))


def parsed(text: str | bytes) -> object:
    """JSON in which no object has a key twice."""

    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        _check_once(name for name, _ in pairs)
        return dict(pairs)

    return json.loads(text, object_pairs_hook=unique)


def _check_known(given: Iterable[str], known: Collection[str], place: str) -> None:
    for name in given:
        if name not in known:
            remedy = f"choose from {', '.join(sorted(known))}" if known else "leave it out"
            raise MalformedError(f"{place} takes no {name!r} in this route; {remedy}")


def _check_once(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise MalformedError(f"{name!r} is given {count} times; give it once")
