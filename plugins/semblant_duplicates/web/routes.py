"""Cleaning up. A group and a copy are named by their places, in the search that `key` names."""

import io
from collections.abc import Iterable
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Response
from PIL import Image
from pydantic import BaseModel, Field

import semblant
from semblant_drawing import Entry
from semblant_duplicates import overlays
from semblant_duplicates.web.cleanup import Cleanup
from semblant_duplicates.web.review import Review, State, beside
from semblant_web import (
    Item,
    JobStatus,
    Jpeg,
    MalformedError,
    SiteDep,
    Size,
    encoded,
    service,
    side_of,
)

router = APIRouter(prefix="/duplicates", tags=["Duplicates"])
CleanupDep = Annotated[Cleanup, service(Cleanup)]


def _pair(cleanup: CleanupDep, key: str, group: int, place: int, other: int) -> tuple[Entry, Entry]:
    return cleanup.review(key).pair(group, place, other)


PairDep = Annotated[tuple[Entry, Entry], Depends(_pair)]


class Copy(BaseModel):
    id: str
    item: Item | None = Field(description="Null if it is not in the collection now.")
    state: State = Field(description="It is `gone` if something else removed or changed it.")
    kind: str = Field(description="exact, near or unconfirmed.")
    twin: int = Field(description="The first place in its group that has the same bytes.")
    size: tuple[int, int]
    bytes: int
    modified: str | None
    fields: dict[str, str] = Field(description="When, where and how it was taken, and its format.")
    companions: list[str] = Field(description="Its sidecars, and the other parts of its shot.")
    note: str | None = Field(description="Why its file was not compared, or not moved.")
    has: list[str] = Field(description="What it has that the one to keep lacks, or the reverse.")
    along: list[str] = Field(description="The other files that move if it does.")
    stays: str | None = Field(description="Why a move would leave it. If null, it would go.")


class CopyGroup(BaseModel):
    number: int
    copies: list[Copy]
    keep: int
    can_undo: bool
    is_settled: bool = Field(description="Whether all that can be moved has been tried.")


class Found(BaseModel):
    key: str
    groups: list[CopyGroup]
    folder: str = Field(description="Where copies are moved to.")
    has_moved: bool = Field(description="Whether any lie there, from this search or another.")
    is_stale: bool = Field(description="Whether the collection has changed since the search.")
    unchecked: int = Field(description="How many items could not be compared.")


class Search(BaseModel):
    keep: Literal["best", "largest", "smallest", "oldest", "newest", "shortest"] = "best"


class SearchStatus(JobStatus):
    keep: str
    found: Found | None = Field(default=None, description="All three are null before a search.")


class Choice(BaseModel):
    group: int
    place: int


class Action(Choice):
    shown: dict[int, list[str]] | None = Field(
        default=None,
        description="The places that were shown to move, or for a verdict to be in the group, each "
        "with its `along`. Nothing is done in a group where more would be affected.",
    )


class Png(Response):
    media_type = "image/png"


@router.post("", status_code=202)
def search(cleanup: CleanupDep, asked: Search) -> SearchStatus:
    """Start to look for duplicates. Files that were moved before stay where they are."""
    cleanup.search(asked.keep)
    return status(cleanup)


@router.get("")
def status(cleanup: CleanupDep) -> SearchStatus:
    """How far the search has come, or its groups as they are now."""
    if (job := cleanup.job) is None or job.was_cancelled:
        return SearchStatus(keep=cleanup.keep)
    reply = SearchStatus(keep=cleanup.keep, **dict(job.status()))
    if job.result is not None:
        with cleanup.acting(job.result.key) as review:
            reply.found = Found(
                key=review.key,
                groups=_groups(review, range(len(review.groups))),
                folder=semblant.shown(review.folder),
                has_moved=(review.folder / "moved.jsonl").exists(),
                is_stale=cleanup.is_stale,
                unchecked=review.found.unchecked,
            )
    return reply


@router.get("/verdicts")
def verdicts(site: SiteDep) -> list[list[str]]:
    """The pairs that were said not to be the same, in any search."""
    return [[*map(semblant.shown, pair)] for pair in site.collection.verdicts.list()]


@router.post("/verdicts/forget")
def forget(site: SiteDep, pair: tuple[str, str]) -> None:
    """Take one of those back. The next search may group the two again."""
    known = site.collection.verdicts
    known.remove(*(own for own in known.list() if tuple(map(semblant.shown, own)) == pair))


@router.post("/{key}/keeps")
def keep(cleanup: CleanupDep, key: str, keeps: list[Choice]) -> list[CopyGroup]:
    """In each of some groups, choose the copy to keep. The reply says what a move would then take."""
    numbers = _distinct(choice.group for choice in keeps)
    with cleanup.acting(key) as review:
        for choice in keeps:
            review.keep(choice.group, choice.place)
        return _groups(review, numbers)


@router.post("/{key}/moves")
def move(cleanup: CleanupDep, key: str, keeps: list[Action]) -> list[CopyGroup]:
    """In each of some groups, keep one copy and move the others aside. None is deleted."""
    numbers = _distinct(choice.group for choice in keeps)
    with cleanup.acting(key) as review:
        review.move({choice.group: (choice.place, choice.shown) for choice in keeps})
        return _groups(review, numbers)


@router.post("/{key}/verdicts")
def part(cleanup: CleanupDep, key: str, copies: list[Action]) -> list[CopyGroup]:
    """Record for good that each of some pictures is not the same as the rest of its group."""
    with cleanup.acting(key) as review:
        for copy in copies:
            review.part(copy.group, copy.place, copy.shown)
        return _groups(review, (copy.group for copy in copies))


@router.post("/{key}/undo")
def undo(cleanup: CleanupDep, key: str, groups: list[int]) -> list[CopyGroup]:
    """Take back the last move or verdict in each of some groups."""
    with cleanup.acting(key) as review:
        review.undo(_distinct(groups))
        return _groups(review, groups)


@router.post("/{key}/put-back")
def put_back(site: SiteDep, cleanup: CleanupDep, key: str) -> list[str]:
    """Return all the files in the folder, and search again. It gives why any were left."""
    with cleanup.acting(key) as review:
        moves = site.collection.put_back(review.folder)
    cleanup.search(cleanup.keep)
    return [semblant.shown(f"{move.source}: {move.note}") for move in moves if not move.target]


@router.get("/{key}/differences", response_class=Png)
def differences(site: SiteDep, pair: PairDep) -> Png:
    """A layer for one copy's picture: red where another differs, and blue where it has nothing."""
    layer = overlays.differences(*overlays.aligned(site.collection, pair, side_of("large", (1, 1))))
    layer.save(file := io.BytesIO(), "PNG", compress_level=1)
    return Png(file.getvalue(), headers={"Cache-Control": "private, max-age=86400"})


@router.get("/{key}/aligned", response_class=Jpeg)
def aligned(site: SiteDep, pair: PairDep, size: Size = "large") -> Jpeg:
    """Another copy's picture, turned, scaled and placed to lie on this one's."""
    _, laid = overlays.aligned(site.collection, pair, side_of(size, pair[0].size or (1, 1)))
    return Jpeg.lasting(encoded(Image.fromarray(laid).convert("RGB")))


def _distinct(numbers: Iterable[int]) -> list[int]:
    if len(given := [*numbers]) > len({*given}):
        raise MalformedError("a group is named twice; name each once")
    return given


def _groups(review: Review, numbers: Iterable[int]) -> list[CopyGroup]:
    groups = {number: review.groups[number] for number in numbers}
    entries, shown = review.entries([*groups.values()]), []
    plans = review.plans([*groups.values()])
    for (number, group), plan in zip(groups.items(), plans, strict=True):
        resolved, twins = group.resolved(), review.twins(group)
        copies = [
            Copy(
                id=semblant.shown(copy.id),
                item=Item.of(entries[copy.id]) if copy.id in entries else None,
                state=resolved.get(place, "here" if copy.id in entries else "gone"),
                kind=copy.kind,
                twin=twins[place],
                size=(copy.width, copy.height),
                bytes=copy.size,
                modified=copy.modified,
                note=semblant.shown(group.notes.get(place, copy.problem)) or None,
                has=[*map(semblant.shown, copy.has)],
                along=beside(copy, copy.along),
                companions=beside(copy, copy.companions),
                fields={
                    k: str(v) for k, v in review.fields.get(copy.id, {}).items() if v is not None
                },
                stays=copy.stays and semblant.shown(copy.stays),
            )
            for place, copy in (dict(enumerate(group.copies)) | plan).items()
        ]
        state = {"can_undo": bool(group.steps), "is_settled": group.is_settled}
        shown.append(CopyGroup(number=number, copies=copies, keep=next(iter(plan), 0), **state))
    return shown
