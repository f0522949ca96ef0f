"""A pipeline that the user gives: as a value, as its JSON, or as its one line."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from typing import Any

from semblant.search.options import SETTINGS, STAGES, stated
from semblant.search.pipeline import Pipeline, WeightedView
from semblant.utils.arguments import listed
from semblant.utils.errors import InputError, choices
from semblant.utils.reports import without_settings


def read(given: object) -> Pipeline | str:
    """Text that is not JSON is left as it is, for `from_line`. The planner checks the stages."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        try:
            given = json.loads(given)
        except ValueError as error:
            raise InputError(f"the pipeline is not valid JSON ({error}); mend it") from error
    return given if isinstance(given, Pipeline | str) else _from_json(given)


def refuse_contradictions(given: Pipeline | str, options: Mapping[str, Any]) -> None:
    clashing = stated(options, (*STAGES, "rerank"))
    if isinstance(given, Pipeline):
        clashing += stated(options, SETTINGS)
        has = {"exact": given.exact, "part": given.part, "locate": given.locator}
        clashing += [name for name, own in has.items() if options.get(name) and not own]
        if options.get("trace") not in (None, given.tracing is not None):
            clashing.append("trace")
    if clashing:
        raise InputError(
            f"the pipeline already decides {clashing[0]!r}; leave that option out, "
            "or change the pipeline"
        )


def from_line(line: str, options: Mapping[str, Any], plan: Callable[[Any], Pipeline]) -> Pipeline:
    """A printed line leaves settings out, so its re-rankers have those of the default search."""
    named = _options_of(line)
    usual = plan(
        {name: options.get(name) for name in ("part", "locate", "exact")} | {"trace": False}
    )
    if str(usual) == line.strip() and not stated(options, (*SETTINGS, "priors")):
        return plan({**options, "pipeline": None})
    unused = [*usual.rerankers]
    for place, name in enumerate(named["rerankers"]):
        if same := [spec for spec in unused if without_settings(spec) == name]:
            named["rerankers"][place] = unused.pop(unused.index(same[0]))
    return plan({**options, **named, "pipeline": None})


def _options_of(line: str) -> dict[str, Any]:
    stages = _split(line, "|")
    if len(stages) != 4 or not all(stages) or len(start := _split(stages[0], ">")) > 2:
        raise InputError(
            f"{line.strip()!r:.80} is no pipeline; give the JSON of --plan, or its one line: "
            "views | fusion | feedback | re-rankers"
        )
    views, fusion, feedback, rerankers = (None if s == "-" else s for s in [start[-1], *stages[1:]])
    return {
        "first_stage": start[0] if start[1:] else "none",
        "views": _split(views, "+") if views else [],
        "fusion": fusion,
        "feedback": feedback,
        "rerankers": _split(rerankers, ",") if rerankers else ["none"],
    }


def _split(text: str, sign: str) -> list[str]:
    """At each `sign` that is not inside a spec's brackets."""
    parts: list[str] = []
    for piece in text.split(sign):
        is_inside = parts and parts[-1].count("(") > parts[-1].count(")")
        parts.append(parts.pop() + sign + piece if is_inside else piece)
    return [part.strip() for part in parts]


def _from_json(given: object) -> Pipeline:
    found: Pipeline = _from_mapping(Pipeline, given)
    views = (
        v if isinstance(v, str) else _from_mapping(WeightedView, v) for v in listed(found.views)
    )
    return dataclasses.replace(
        found,
        views=tuple(views),  # type: ignore[arg-type]
        locator=found.locator and _from_mapping(WeightedView, found.locator),
        tracing=found.tracing and _from_json(found.tracing),
    )


def _from_mapping(kind: type[Any], given: object) -> Any:
    if not isinstance(given, Mapping):
        raise InputError(f"{given!r:.60} is no {kind.__name__}; start from a search's own pipeline")
    fields = {field.name: field.default for field in dataclasses.fields(kind)}
    if unknown := [str(name) for name in given if name not in fields]:
        raise InputError(f"a {kind.__name__} has no {unknown[0]!r}; {choices(unknown[0], fields)}")
    if lacking := [n for n, own in fields.items() if own is dataclasses.MISSING and n not in given]:
        raise InputError(f"the {kind.__name__} lacks {lacking[0]!r}; start from a search's own")
    return kind(**given)
