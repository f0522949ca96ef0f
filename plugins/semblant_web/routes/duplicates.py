"""Cleaning up. A group and a copy are named by their places, in the search that `key` names."""

import io
from collections.abc import Iterable
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

import semblant
from semblant_web.jobs import Progress
from semblant_web.pictures import SIDES, Item, item_of
from semblant_web.review import Review, State
from semblant_web.services import Using

router = APIRouter(prefix="/duplicates", tags=["Duplicates"])


class Copy(BaseModel):
    id: str
    item: Item | None = Field(description="Null if it is not in the collection now.")
    state: State = Field(description="It is `gone` if something else removed or changed it.")
    kind: str = Field(description="exact, near or unconfirmed.")
    twin: int = Field(description="The first place in its group that has the same bytes.")
    size: tuple[int, int]
    bytes: int
    modified: str | None
    note: str | None = Field(description="Why its file was not compared, or not moved.")


class CopyGroup(BaseModel):
    number: int
    copies: list[Copy]
    keep: int
    can_undo: bool


class Found(BaseModel):
    key: str
    groups: list[CopyGroup]
    folder: str = Field(description="Where copies are moved to.")
    has_moved: bool = Field(description="Whether any lie there, from this search or another.")
    is_stale: bool = Field(description="Whether the collection has changed since the search.")


class Search(BaseModel):
    keep: Literal["best", "largest", "smallest", "oldest", "newest", "shortest"] = "best"


class SearchStatus(BaseModel):
    keep: str
    progress: Progress | None = None
    error: str | None = None
    found: Found | None = Field(default=None, description="All three are null before a search.")


class Choice(BaseModel):
    group: int
    place: int


class Png(Response):
    media_type = "image/png"


@router.post("", status_code=202)
def search(services: Using, asked: Search) -> SearchStatus:
    """Start to look for duplicates. Files that were moved before stay where they are."""
    services.cleanup.search(asked.keep)
    return status(services)


@router.get("")
def status(services: Using) -> SearchStatus:
    """How far the search has come, or its groups as they are now."""
    cleanup = services.cleanup
    if (job := cleanup.job) is None:
        return SearchStatus(keep=cleanup.keep)
    job.wait()
    reply = SearchStatus(keep=cleanup.keep, progress=job.progress, error=job.error)
    if job.result is not None:
        with cleanup.acting(job.result.key) as review:
            files = (file for file in review.folder.glob("*/**/*") if not file.is_dir())
            reply.found = Found(
                key=review.key,
                groups=_groups(review, range(len(review.groups))),
                folder=semblant.shown(review.folder),
                has_moved=(review.folder / "moved.jsonl").exists() and any(files),
                is_stale=cleanup.is_stale,
            )
    return reply


@router.post("/{key}/moves")
def move(services: Using, key: str, keeps: list[Choice]) -> list[CopyGroup]:
    """In each of some groups, keep one copy and move the others aside. None is deleted."""
    with services.cleanup.acting(key) as review:
        review.move(places := {keep.group: keep.place for keep in keeps})
        return _groups(review, places)


@router.post("/{key}/verdicts")
def part(services: Using, key: str, copies: list[Choice]) -> list[CopyGroup]:
    """Record for good that each of some pictures is not the same as the rest of its group."""
    with services.cleanup.acting(key) as review:
        for copy in copies:
            review.part(copy.group, copy.place)
        return _groups(review, (copy.group for copy in copies))


@router.post("/{key}/undo")
def undo(services: Using, key: str, groups: list[int]) -> list[CopyGroup]:
    """Take back the last move or verdict in each of some groups."""
    with services.cleanup.acting(key) as review:
        review.undo(groups)
        return _groups(review, groups)


@router.post("/{key}/put-back")
def put_back(services: Using, key: str) -> list[str]:
    """Return all the files in the folder, and search again. It gives why any were left."""
    cleanup = services.cleanup
    with cleanup.acting(key) as review:
        moves = services.collection.put_back(review.folder)
    cleanup.search(cleanup.keep)
    return [semblant.shown(f"{move.source}: {move.note}") for move in moves if not move.target]


@router.get("/{key}/differences", response_class=Png)
def differences(services: Using, key: str, group: int, place: int, other: int) -> Png:
    """A layer for one copy's picture: red where another differs, and blue where it has nothing."""
    review = services.cleanup.review(key)
    copies = review.group(group, place, other).copies
    layer = review.found.differences(copies[place], copies[other], SIDES["large"])
    layer.save(file := io.BytesIO(), "PNG", compress_level=1)
    return Png(file.getvalue(), headers={"Cache-Control": "private, max-age=86400"})


def _groups(review: Review, numbers: Iterable[int]) -> list[CopyGroup]:
    groups = {number: review.groups[number] for number in numbers}
    entries, shown = review.entries([*groups.values()]), []
    for number, group in groups.items():
        settled, twins = group.settled(), review.twins(group)
        copies = [
            Copy(
                id=semblant.shown(copy.id),
                item=item_of(entries[copy.id]) if copy.id in entries else None,
                state=settled.get(place, "here" if copy.id in entries else "gone"),
                kind=copy.kind,
                twin=twins[place],
                size=(copy.width, copy.height),
                bytes=copy.size,
                modified=copy.modified,
                note=semblant.shown(group.notes.get(place, copy.problem)) or None,
            )
            for place, copy in enumerate(group.copies)
        ]
        shown.append(
            CopyGroup(number=number, copies=copies, keep=group.keep, can_undo=bool(group.steps))
        )
    return shown
