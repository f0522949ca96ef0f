"""The collection as a whole: its state, and the folders and fields that it can be filtered by."""

import itertools
from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

import semblant
from semblant_web.indexing import Indexing, IndexRun
from semblant_web.overview import Overview
from semblant_web.site import SiteDep

router = APIRouter(tags=["Browse"])

_MOST_VALUES = 500


class State(BaseModel):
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
    return State(revision=site.gallery.revision(), indexing=run)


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
