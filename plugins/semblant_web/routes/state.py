"""The collection as a whole: its state, and the folders and fields that it can be filtered by."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

import semblant
from semblant_web.indexing import Indexing, IndexRun
from semblant_web.overview import Overview
from semblant_web.site import SiteDep

router = APIRouter(tags=["Browse"])

_MOST_VALUES = 500
# In seconds. A page that is reloaded is back before that.
_LEFT_AFTER = 1.5


class State(BaseModel):
    server: str = Field(description="It changes when the server is started again.")
    revision: str = Field(description="As in `/api/collection`.")
    indexing: IndexRun | None = Field(description="Of the folders that `serve` was given.")


class Folder(BaseModel):
    path: str
    items: int = Field(description="With those in its subfolders.")


class FieldSummary(BaseModel):
    name: str
    type: Literal["number", "text", "date", "tags", "boolean"]
    items: int = Field(description="How many have it.")
    values: list[str] = Field(description="Of text and tags, the commonest.")
    range: tuple[float, float] | tuple[datetime, datetime] | None


@router.get("/collection")
def overview(site: SiteDep) -> Overview:
    """The collection's size, and the views that can be searched."""
    return site.overview()


@router.get("/status")
def state(site: SiteDep) -> State:
    """Whether anything has changed. It is quick enough to ask every second."""
    # Indexing is read first: once that has ended, the revision has all that it added.
    run = site.services[Indexing].run
    return State(server=site.key, revision=site.gallery.revision(), indexing=run)


@router.get("/jobs/{key}", response_class=StreamingResponse)
async def watch_job(site: SiteDep, request: Request, key: str) -> StreamingResponse:
    """A blank reply that lasts as long as a job. If all who ask for it hang up, the job is cancelled."""

    async def lasting() -> AsyncIterator[bytes]:
        if (job := site.jobs.get(key)) is None:
            return
        job.watchers += 1
        try:
            while job.progress and not await request.is_disconnected():
                yield b"\n"
                await asyncio.sleep(0.25)
        finally:
            job.watchers -= 1
            asyncio.get_running_loop().call_later(_LEFT_AFTER, job.cancel_if_unwatched)

    return StreamingResponse(lasting(), media_type="text/event-stream")


@router.get("/folders")
def folders(site: SiteDep) -> list[Folder]:
    """The indexed folders, each followed by its subfolders."""
    found = site.gallery.folders().items()
    # One whose name is not text could not be sent back.
    return [Folder(path=path, items=n) for path, n in found if semblant.shown(path) == path]


@router.get("/fields")
def fields(site: SiteDep) -> list[FieldSummary]:
    """Each field, with the values that it takes."""
    summaries = []
    for row in site.collection.fields.list():
        counts: dict[Any, int] = site.collection.fields.counts(row["field"])
        texts = counts if row["type"] in ("text", "tags") else ()
        is_ordered = counts and row["type"] in ("number", "date")
        summaries.append(
            FieldSummary(
                name=row["field"],
                type=row["type"],
                items=row["items"],
                values=[*map(semblant.shown, itertools.islice(texts, _MOST_VALUES))],
                range=(min(counts), max(counts)) if is_ordered else None,
            )
        )
    return summaries
