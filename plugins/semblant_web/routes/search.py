"""Searching, by items, dropped pictures and words."""

from functools import partial

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

import semblant
from semblant_web import exports, hits
from semblant_web.hits import Hits, Query
from semblant_web.services import Services, Using

router = APIRouter(tags=["Search"])

_EXPORTED = {"distance", "box", "contains", "verdict"}


@router.post("/search")
async def search(services: Using, request: Request, query: Query) -> Hits:
    """The closest items. If the query is a part or has a region, each hit says where it is."""
    if not (query.like or query.text):
        raise semblant.InputError("there is nothing to search for; give a picture or words")
    answer = partial(services.answers.get, request)

    async def alike(*, trace: bool | None) -> Hits:
        work = partial(hits.search, services, query, trace=trace)
        return await answer(query.model_dump_json(), work)

    key = query.traced
    if not ((key or query.traces_a_region) and await run_in_threadpool(_can_trace, services)):
        return await alike(trace=None)
    if not key:
        return await alike(trace=True)
    # Asked apart, so that another view or more hits do not trace it again.
    question = "trace", key, query.within, query.expression
    matches = await answer(question, partial(hits.trace, services, key, query))
    return hits.led_by(matches, await alike(trace=False), query.k)


@router.post("/search/export", response_class=Response)
async def export_hits(
    services: Using, request: Request, query: Query, format: exports.Format = "csv"
) -> Response:
    """The same hits as a list to download, with their paths and fields."""
    found = (await search(services, request, query)).hits
    return await run_in_threadpool(_listed, services, found, format)


def _can_trace(services: Services) -> bool:
    return any(view.sources for view in services.overview().views)


def _listed(services: Services, found: list[hits.Hit], form: exports.Format) -> Response:
    entries = services.collection.gallery.entries(hit.item.number for hit in found)
    ids = {entry.number: entry.id for entry in entries}
    rows = {
        ids[hit.item.number]: {"rank": rank} | hit.model_dump(include=_EXPORTED)
        for rank, hit in enumerate(found, start=1)
        if hit.item.number in ids
    }
    return exports.listed(services.collection, rows, form, "hits")
