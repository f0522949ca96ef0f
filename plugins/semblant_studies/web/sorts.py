"""A sort in the making: pictures in groups."""

import unicodedata
from collections.abc import Iterator, Mapping

from pydantic import BaseModel, Field

import semblant


class Group(BaseModel):
    name: str = Field(default="", max_length=60)
    pictures: list[int] = Field(description="Places in the participant's own order, from 0.")


class Arrangement(BaseModel):
    """It is sent whole after each move, so a request that is lost or repeated does no harm."""

    moves: int = Field(default=0, ge=0, lt=2**53, description="How many have been made.")
    groups: list[Group] = []

    def placed(self) -> list[int]:
        return [place for group in self.groups for place in group.pictures]

    def check(self, pictures: int, max_groups: int) -> None:
        if len(self.groups) > max_groups:
            raise semblant.InputError(f"there are too many groups; make up to {max_groups}")
        placed = self.placed()
        if len(set(placed) & set(range(pictures))) < len(placed):
            raise semblant.InputError("a picture is unknown or in two groups; reload the page")

    def require_whole(self, ids: Mapping[int, str]) -> None:
        """`ids` has the pictures that can be seen, by their places."""
        if left := len(ids.keys() - set(self.placed())):
            raise semblant.InputError(f"{left} of the pictures are in no group; sort them first")
        if len({group for _, group in self.judgements(ids)}) < 2:
            raise semblant.InputError("all the pictures are in one group; make at least two")

    def judgements(self, ids: Mapping[int, str]) -> list[tuple[str, str]]:
        return [
            (ids[place], name)
            for name, group in _named(self.groups)
            for place in group.pictures
            if place in ids
        ]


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
