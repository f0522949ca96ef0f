"""`Collection.verdicts`: the pairs that people said are not the same picture."""

import itertools
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from semblant.errors import InputError
from semblant.reports import Report, Row
from semblant.storage.catalog import Catalog, Item
from semblant.storage.contents import Contents
from semblant.tables import read_table
from semblant.workspace import Workspace

PREFIX = "verdict/"


class VerdictList(list[tuple[str, str]], Report):
    def columns(self) -> list[str]:
        return ["item", "other"]

    def rows(self) -> list[Row]:
        return [{"item": item, "other": other} for item, other in self]

    def notes(self) -> list[str]:
        return [] if self else ["No verdicts."]


class Verdicts:
    """A verdict follows its items when they move or are edited, and their content if they come back."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def add(self, *pairs: Sequence[str | os.PathLike[str]]) -> None:
        """Record that the items of each pair, or longer list, are all different pictures."""

        def change(contents: Contents) -> None:
            for pair in _pairs(contents.items, pairs):
                sides = [[item.number, item.digest.hex(), item.id] for item in pair]
                contents.transaction.put(_key(pair), json.dumps(sides).encode())

        self._workspace.write(change)

    def read(self, path: str | os.PathLike[str]) -> None:
        """Add those of a table with the columns item and other, as `list` gives them."""
        table = read_table(path)
        self.add(*(line.cells[:2] for line in table.lines[table.column(["other"]) is not None :]))

    def remove(self, *pairs: Sequence[str | os.PathLike[str]]) -> None:
        def change(contents: Contents) -> None:
            for first, second in _pairs(contents.items, pairs):
                for key, sides in list(_stored(contents)):
                    if any(_is(a, first) and _is(b, second) for a, b in (sides, sides[::-1])):
                        contents.transaction.delete(key)

        self._workspace.write(change)

    def list(self) -> VerdictList:
        """By the ids that the items have now, or had last."""
        with self._workspace.read() as contents:
            pairs = [sides for _, sides in _stored(contents)]
            ids = {i.number: i.id for i in contents.items.get([s[0] for p in pairs for s in p])}
        return VerdictList((ids.get(a[0], a[2]), ids.get(b[0], b[2])) for a, b in pairs)


def kept_apart(contents: Contents, items: Iterable[Item]) -> dict[int, set[int]]:
    """For each number, those that it must not be grouped with, among `items`."""
    known: defaultdict[int | str, set[int]] = defaultdict(set)
    for item in items:
        known[item.number].add(item.number)
        known[item.digest.hex()].add(item.number)
    apart: defaultdict[int, set[int]] = defaultdict(set)
    for _, (a, b) in _stored(contents):
        # What is true of a picture is true of its exact copies, unless they are the pair.
        first, second = (known[s[0]] | (known[s[1]] if a[1] != b[1] else set()) for s in (a, b))
        for ours, theirs in ((first, second), (second, first)):
            for number in ours:
                apart[number] |= theirs
    return apart


def _stored(contents: Contents) -> Iterator[tuple[str, list[tuple[int, str, str]]]]:
    for key in contents.snapshot.keys(PREFIX):
        yield key, json.loads(bytes(contents.snapshot.get(key) or b""))


def _is(side: tuple[int, str, str], item: Item) -> bool:
    return side[0] == item.number or side[1] == item.digest.hex()


def _pairs(
    items: Catalog, lists: Sequence[Sequence[str | os.PathLike[str]]]
) -> Iterator[Sequence[Item]]:
    for names in lists:
        numbers = sorted(
            {
                _number(items, os.fspath(name))
                for name in ([names] if isinstance(names, str) else names)
            }
        )
        if len(numbers) < 2:
            raise InputError("a verdict is about two different items; name both")
        yield from itertools.combinations(items.get(numbers), 2)


def _number(items: Catalog, name: str) -> int:
    for find in (items.at_path, items.with_id):
        if (number := find(name)) is not None:
            return number
    raise InputError(f"{name} is no item of the collection; give an id or an indexed file")


def _key(pair: Sequence[Item]) -> str:
    return f"{PREFIX}{pair[0].number}/{pair[1].number}"
