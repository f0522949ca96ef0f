"""Each participant's sort: a record while it is being made, and part of the study once finished."""

import random
import secrets
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel, Field

import semblant
from semblant_web.errors import ConflictError, NotFoundError
from semblant_web.invitations import Invitation, Invitations


class Group(BaseModel):
    name: str = Field(default="", max_length=60)
    pictures: list[int] = Field(description="Places in the participant's own order, from 0.")


class Arrangement(BaseModel):
    """It is sent whole after each move, so a request that is lost or repeated does no harm."""

    moves: int = Field(default=0, ge=0, lt=2**53, description="How many have been made.")
    groups: list[Group] = []

    def placed(self) -> list[int]:
        return [place for group in self.groups for place in group.pictures]


class Sort(BaseModel):
    subject: str
    order: list[int]
    """The item at each place. Numbers follow folders, so a participant is never shown them."""
    arrangement: Arrangement = Arrangement()
    finished: bool = False


class Sorts:
    def __init__(self, collection: semblant.Collection, invitations: Invitations) -> None:
        self._collection = collection
        self._records = collection.records
        self._invitations = invitations

    def start(self, invitation: Invitation) -> str:
        """The key to a new sort, which only its participant is given."""
        subject = f"web-{self._invitations.admit(invitation.study):02}"
        sort = Sort(subject=subject, order=random.sample(invitation.items, len(invitation.items)))
        key = secrets.token_urlsafe(16)
        self._records.put(_shelf(invitation), key, sort.model_dump())
        return key

    def get(self, invitation: Invitation, key: str) -> Sort:
        return _parsed(self._records.get(_shelf(invitation), key))

    def of(self, invitation: Invitation) -> list[Sort]:
        """In the order that they were started."""
        sorts = map(_parsed, self._records.list(_shelf(invitation)).values())
        return sorted(sorts, key=lambda sort: (len(sort.subject), sort.subject))

    def save(self, invitation: Invitation, key: str, arrangement: Arrangement) -> None:
        invitation.require_open()
        _check(arrangement, invitation)

        def change(sort: Sort) -> None:
            is_newer = not sort.finished and arrangement.moves > sort.arrangement.moves
            if not (is_newer or arrangement == sort.arrangement):
                raise ConflictError("this sort has gone on in another window; carry on from there")
            sort.arrangement = arrangement

        self._change(invitation, key, change)

    def finish(self, invitation: Invitation, key: str) -> None:
        """The study gets it first, so that after a crash the participant can finish it again."""
        sort = self.get(invitation, key)
        if sort.finished:
            return
        invitation.require_open()
        if left := len(sort.order) - len(sort.arrangement.placed()):
            raise semblant.InputError(f"{left} of the pictures are in no group; sort them first")
        if sum(bool(group.pictures) for group in sort.arrangement.groups) < 2:
            raise semblant.InputError("all the pictures are in one group; make at least two")
        ids = {entry.number: entry.id for entry in self._collection.gallery.entries(sort.order)}
        if not ids:
            raise ConflictError("the study's pictures have been removed; tell its owner")
        groups = {
            ids[sort.order[place]]: name
            for name, group in _named(sort.arrangement.groups)
            for place in group.pictures
            if sort.order[place] in ids
        }
        study = semblant.Study.of_sorts({sort.subject: groups}, invitation.study)
        self._collection.studies.add(study, replace=True)

        def close(held: Sort) -> None:
            held.arrangement, held.finished = sort.arrangement, True

        self._change(invitation, key, close)

    def remove(self, invitation: Invitation) -> None:
        self._records.remove(_shelf(invitation))

    def _change(self, invitation: Invitation, key: str, change: Callable[[Sort], None]) -> None:
        def changed(held: dict[str, Any] | None) -> dict[str, Any]:
            change(sort := _parsed(held))
            return sort.model_dump()

        self._records.update(_shelf(invitation), key, changed)


def _shelf(invitation: Invitation) -> str:
    return f"web/sorts/{invitation.link}"


def _parsed(held: dict[str, Any] | None) -> Sort:
    if held is None:
        raise NotFoundError("the study has no such sort; start a new one")
    return Sort(**held)


def _check(arrangement: Arrangement, invitation: Invitation) -> None:
    if len(arrangement.groups) > invitation.max_groups:
        raise semblant.InputError(f"there are too many groups; make up to {invitation.max_groups}")
    placed = arrangement.placed()
    if len(set(placed) & set(range(len(invitation.items)))) < len(placed):
        raise semblant.InputError("a picture is unknown or in two groups; reload the page")


def _named(groups: list[Group]) -> Iterator[tuple[str, Group]]:
    """A study takes groups whose names read alike for one, so each gets a name of its own."""
    taken = set()
    for number, group in enumerate(groups, start=1):
        name = semblant.shown(" ".join(group.name.split())) or f"group {number}"
        while _reading(name) in taken:
            name += f" ({number})"
        if group.pictures:
            taken.add(_reading(name))
            yield name, group


def _reading(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())
