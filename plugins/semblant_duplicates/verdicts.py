"""`Collection.verdicts`: the pairs that people said are not the same picture."""

import itertools
import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from semblant.storage import links
from semblant.storage.items import Item, Items
from semblant.storage.links import Link
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.errors import InputError
from semblant.utils.names import may_be_path
from semblant.utils.reports import Report, Row

PREFIX = "verdict/"


class VerdictList(list[tuple[str, str]], Report):
    def columns(self) -> list[str]:
        return ["item", "other"]

    def rows(self) -> list[Row]:
        return [{"item": item, "other": other} for item, other in self]

    def notes(self) -> list[str]:
        return [] if self else ["No verdicts."]


class Verdicts:
    """A verdict follows its pictures as judgements do: through moves, edits, copies and returns."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def add(self, *pairs: Sequence[str | os.PathLike[str]]) -> None:
        """Record that the items of each pair, or longer list, are all different pictures."""
        self._workspace.write(lambda c: _add(c, _pairs(c.items, pairs, partial(_number, c.items))))

    def read(self, path: str | os.PathLike[str]) -> None:
        """Add those of a table with the columns item and other, as `list` gives them."""
        from semblant_duplicates.pairs import read_pairs

        pairs = read_pairs(path)

        def change(snapshot: StoreSnapshot) -> None:
            names, items = snapshot.items.names(), snapshot.items
            known = {frozenset(pair) for pair in _listed(snapshot).values()}

            def number(name: str) -> int:
                return _number(items, name) if (found := names.find(name)) is None else found

            _add(snapshot, _pairs(items, [p for p in pairs if frozenset(p) not in known], number))

        self._workspace.write(change)

    def remove(self, *pairs: Sequence[str | os.PathLike[str]]) -> None:
        """Forget verdicts. A picture that has left goes by the name that `list` gives it."""

        def change(snapshot: StoreSnapshot) -> None:
            listed = {frozenset[object](pair): key for key, pair in _listed(snapshot).items()}
            for names in pairs:
                if key := listed.get(frozenset(names)):
                    snapshot.transaction.delete(key)
            rest = [names for names in pairs if frozenset(names) not in listed]
            for first, second in _pairs(snapshot.items, rest, partial(_number, snapshot.items)):
                for key, sides in _stored(snapshot).items():
                    if any(_is(a, first) and _is(b, second) for a, b in (sides, sides[::-1])):
                        snapshot.transaction.delete(key)

        self._workspace.write(change)

    def list(self) -> VerdictList:
        """By the ids that the items have now, or had last."""
        with self._workspace.read() as snapshot:
            return VerdictList(_listed(snapshot).values())


def kept_apart(snapshot: StoreSnapshot, items: Iterable[Item]) -> dict[int, set[int]]:
    """For each number, those that it must not be grouped with, among `items`."""
    digests = {item.number: item.digest for item in items}
    copies: defaultdict[bytes | None, set[int]] = defaultdict(set)
    for number, digest in digests.items():
        copies[digest].add(number)
    apart: defaultdict[int, set[int]] = defaultdict(set)
    for a, b in _stored(snapshot).values():
        first, second = ({side.number} & digests.keys() for side in (a, b))
        # What is true of a picture is true of its exact copies, unless they are the pair.
        if set(a.digests).isdisjoint(b.digests):
            first, second = (
                own.union(*(copies[digest] for digest in side.digests))
                for own, side in ((first, a), (second, b))
            )
        for ours, theirs in ((first, second), (second, first)):
            for number in ours:
                apart[number] |= theirs
    return apart


def all_links(snapshot: StoreSnapshot) -> Iterator[Link]:
    return itertools.chain.from_iterable(_stored(snapshot).values())


def remember(snapshot: StoreSnapshot, items: Sequence[Item]) -> None:
    """Note the present id and content of `items` in the verdicts that are about them."""
    known = {item.number: item for item in items}
    for sides in _stored(snapshot).values():
        if any(side.number in known for side in sides):
            _put(snapshot, [_as_now(side, known.get(side.number)) for side in sides])


def attach(snapshot: StoreSnapshot, *, everywhere: bool) -> None:
    """Link the verdicts to their pictures, by content."""
    stored = _stored(snapshot)
    found = links.followed(snapshot, [*stored.values()], everywhere=everywhere)
    changed = {
        key: sides
        for key, sides in zip(stored, found, strict=True)
        if sides != stored[key] and sides[0].number != sides[1].number
    }
    for key in changed:
        snapshot.transaction.delete(key)
    for sides in changed.values():
        _put(snapshot, sides)


def _add(snapshot: StoreSnapshot, pairs: Iterable[Sequence[Item]]) -> None:
    for pair in pairs:
        _put(snapshot, [Link(item.id, item.number, (item.digest,)) for item in pair])


def _put(snapshot: StoreSnapshot, sides: Sequence[Link]) -> None:
    first, second = sorted(sides, key=lambda side: side.number)
    value = [
        [side.number, side.digests[0].hex(), side.name, *(d.hex() for d in side.digests[1:])]
        for side in (first, second)
    ]
    snapshot.transaction.put(f"{PREFIX}{first.number}/{second.number}", json.dumps(value).encode())


def _stored(snapshot: StoreSnapshot) -> dict[str, list[Link]]:
    return {
        key: [
            Link(name, number, tuple(map(bytes.fromhex, (digest, *edits))))
            for number, digest, name, *edits in json.loads(bytes(snapshot.kv.get(key) or b""))
        ]
        for key in snapshot.kv.keys(PREFIX)
    }


def _listed(snapshot: StoreSnapshot) -> dict[str, tuple[str, str]]:
    stored = _stored(snapshot)
    numbers = [side.number for sides in stored.values() for side in sides]
    ids = {item.number: item.id for item in snapshot.items.get(numbers)}

    def name(side: Link) -> str:
        return ids.get(side.number) or links.label(snapshot, side.name)

    return {key: (name(first), name(second)) for key, (first, second) in stored.items()}


def _as_now(side: Link, item: Item | None) -> Link:
    return side if item is None else replace(side.seen_as(item), name=item.id)


def _is(side: Link, item: Item) -> bool:
    return side.number == item.number or item.digest in side.digests


def _pairs(
    items: Items,
    lists: Sequence[Sequence[str | os.PathLike[str]]],
    number: Callable[[str], int],
) -> Iterator[Sequence[Item]]:
    for names in lists:
        numbers = {number(os.fspath(n)) for n in ([names] if isinstance(names, str) else names)}
        if len(numbers) < 2:
            raise InputError("a verdict is about two different items; name both")
        yield from itertools.combinations(items.get(sorted(numbers)), 2)


def _number(items: Items, name: str) -> int:
    found = {items.with_id(name), items.at_path(name) if may_be_path(name) else None} - {None}
    if len(found) > 1:
        raise InputError(f"{name} is one item's id and another's path; give a full path")
    if (number := next(iter(found), None)) is None:
        raise InputError(f"{name} is no item of the collection; give an id or an indexed file")
    return number
