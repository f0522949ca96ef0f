"""Searching, by items, files and words."""

from functools import partial
from typing import Annotated

import fastapi
from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BeforeValidator, Field

from semblant_web import exports, hits, keys
from semblant_web.errors import MalformedError
from semblant_web.hits import Example, Hits, Query, SearchOptions
from semblant_web.indexing import Indexing
from semblant_web.routes.uploads import FILE_AS_BODY, upload
from semblant_web.site import Site, SiteDep

router = APIRouter(tags=["Search"])

_EXPORTED = {"distance", "box", "contains", "verdict"}


class _InAddress(SearchOptions):
    region: str | None = Field(
        default=None,
        pattern=r"^[0-9]{1,9}(,[0-9]{1,9}){3}$",
        description="x,y,width,height in the file that is the body.",
    )


def _unless_a_file(body: object) -> object:
    return {} if isinstance(body, bytes) else body


async def _query(
    site: SiteDep,
    request: Request,
    address: Annotated[_InAddress, fastapi.Query()],
    query: Annotated[Query, BeforeValidator(_unless_a_file)],
) -> Query:
    """The body is a query or a file, and the address has any more options."""
    given = address.model_dump(include={*request.query_params} - {"region"})
    for name in given.keys() & query.model_fields_set:
        raise MalformedError(f"{name!r} is in both the address and the body; give it once")
    if not keys.is_json(request):
        box = address.region and address.region.split(",")
        file = {"image": (await upload(site, request)).key, "region": box}
        given["like"] = [Example.model_validate(file)]
    elif address.region:
        raise MalformedError("`region` in the address is for a file; give it in the example")
    (query := query.model_copy(update=given)).check()
    if query.sources and not hasattr(site.collection, "trace"):
        raise MalformedError("`sources` needs the plugin tracing; enable it, or leave the key out")
    return query


Asked = Annotated[Query, Depends(_query)]


@router.post("/search", openapi_extra=FILE_AS_BODY)
async def search(site: SiteDep, request: Request, query: Asked) -> Hits:
    """The closest items to a query in JSON, or to the file that is the body.

    If the query is a part or has a region, each hit says where it is.
    """
    # Read first, as indexing may end while the search runs.
    run = site.services[Indexing].run
    found = await _found(site, request, query)
    caveats = run.caveats(found.indexed) if run else []
    return found.model_copy(update={"caveats": caveats + found.caveats})


@router.post("/search/export", response_class=Response, openapi_extra=FILE_AS_BODY)
async def export_hits(
    site: SiteDep, request: Request, query: Asked, format: exports.Format = "csv"
) -> Response:
    """The same hits as a list to download, with their paths and fields."""
    if query.explain or query.fields:
        raise MalformedError(
            "an export has every field and no view's share; leave out `fields` and `explain`"
        )
    found = (await _found(site, request, query)).hits
    return await run_in_threadpool(_listed, site, found, query.offset, format)


async def _found(site: Site, request: Request, query: Query) -> Hits:
    answer = partial(site.answer, request)

    async def alike(asked: Query, *, trace: bool | None) -> Hits:
        work = partial(hits.search, site, asked, trace=trace)
        return await answer(asked.model_dump_json(), work)

    if not (query.sources and await run_in_threadpool(_can_trace, site)):
        return await alike(query, trace=None)
    marked = query.unlike
    if key := query.traced:
        # Asked apart, so that another view, more hits or refining do not trace it again.
        question = "trace", key, query.within, query.expression, *query.fields
        matches = await answer(question, partial(hits.trace, site, key, query))
    elif not (query.like[1:] or query.unlike or query.text or query.unlike_text):
        return await alike(query, trace=True)
    else:
        found = await alike(query.unrefined, trace=True)
        sources = [hit for hit in found.hits if hit.verdict == "source"]
        matches, marked = found.model_copy(update={"hits": sources}), query.like + query.unlike
    page = slice(query.offset, query.offset + query.k)
    from_the_first = query.model_copy(update={"offset": 0, "k": page.stop})
    return hits.led_by(matches, await alike(from_the_first, trace=False), page, marked)


def _can_trace(site: Site) -> bool:
    return any(view.sources for view in site.overview().views)


def _listed(site: Site, found: list[hits.Hit], offset: int, form: exports.Format) -> Response:
    entries = site.gallery.entries(hit.item.number for hit in found)
    ids = {entry.number: entry.id for entry in entries}
    rows = {
        ids[hit.item.number]: {"rank": rank} | hit.model_dump(include=_EXPORTED)
        for rank, hit in enumerate(found, start=offset + 1)
        if hit.item.number in ids
    }
    return exports.listed(site.collection, rows, form, "hits")
