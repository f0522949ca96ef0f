"""`Collection.verdicts`: the pairs that people said are not the same picture."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from semblant import Collection, CollectionSnapshot, Item, Target
from semblant.utils.arguments import PathLike
from semblant.utils.errors import InputError, TableError, some
from semblant.utils.reports import Report, Row

NAMESPACE = "duplicates/verdicts"
"""Of the links to the pictures, and of a record for each pair of links."""


class VerdictList(list[tuple[str, str]], Report):
    def columns(self) -> list[str]:
        return ["item", "other"]

    def rows(self) -> list[Row]:
        return [{"item": item, "other": other} for item, other in self]

    def notes(self) -> list[str]:
        return [] if self else ["No verdicts."]


class Verdicts:
    """A verdict follows its pictures through moves, edits, copies and returns."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    def add(self, *pairs: Sequence[PathLike]) -> None:
        """Record that the items of each pair, or longer list, are all different pictures."""
        self._collection.write(lambda s: _add(s, [_items(s, names) for names in pairs]))

    def read(self, path: PathLike) -> None:
        """Add those of a table with the columns item and other, as `list` gives them."""
        pairs = _read_pairs(path)

        def change(snapshot: CollectionSnapshot) -> None:
            names, items = snapshot.items.names(), snapshot.items

            def item(name: str) -> Item:
                return items.named(name) if (n := names.find(name)) is None else items.get([n])[0]

            known = {frozenset(pair) for pair in _listed(snapshot).values()}
            _add(snapshot, [[*map(item, pair)] for pair in pairs if frozenset(pair) not in known])

        self._collection.write(change)

    def remove(self, *pairs: Sequence[PathLike]) -> None:
        """Forget verdicts. A picture that has left goes by the name that `list` gives it."""

        def change(snapshot: CollectionSnapshot) -> None:
            listed = {frozenset[object](pair): key for key, pair in _listed(snapshot).items()}
            gone = {listed.get(frozenset(names)) for names in pairs}
            rest = [_items(snapshot, names) for names in pairs if frozenset(names) not in listed]
            stored, records = _stored(snapshot), snapshot.records(NAMESPACE)
            for first, second in _pairs(rest):
                for key, sides in stored.items():
                    if any(_is(a, first) and _is(b, second) for a, b in (sides, sides[::-1])):
                        gone.add(key)
            for key in stored.keys() & gone:
                del records[key]
            snapshot.links(NAMESPACE).keep([link for pair in records.values() for link in pair])

        self._collection.write(change)

    def list(self) -> VerdictList:
        """By the ids that the items have now, or had last."""
        with self._collection.snapshot() as snapshot:
            return VerdictList(_listed(snapshot).values())


def kept_apart(snapshot: CollectionSnapshot, items: Iterable[Item]) -> dict[int, set[int]]:
    """For each number, those that it must not be grouped with, among `items`."""
    copies = defaultdict(set)
    for item in items:
        copies[item.digest].add(item.number)
    apart: defaultdict[int, set[int]] = defaultdict(set)
    for a, b in _stored(snapshot).values():
        # What is true of a picture is true of its exact copies, unless they are the pair.
        if _digests(a).isdisjoint(_digests(b)):
            first, second = ({n for d in _digests(side) for n in copies[d]} for side in (a, b))
        else:
            first, second = ({side.item.number} & copies[side.item.digest] for side in (a, b))
        for ours, theirs in ((first, second), (second, first)):
            for number in ours:
                apart[number] |= theirs
    return apart


def _read_pairs(path: PathLike) -> list[tuple[str, str]]:
    """The names in the columns item and other, or in the two columns of a table with no header."""
    from semblant_tables import read_table

    table = read_table(path, headings := ("item", "other"))
    item, other = (table.column([heading]) for heading in headings)
    headed = item is not None or other is not None
    if item is None or other is None:
        if len(table.header) != 2:
            raise TableError(
                f"{table.name} has the columns {some(table.header, 8)}; "
                "call the pair's two 'item' and 'other'"
            )
        item, other = 0, 1
    lines = table.records((item, other), (), headed)
    table.warn()
    return [(str(line.cells[item]), str(line.cells[other])) for line in lines]


def _add(snapshot: CollectionSnapshot, lists: Sequence[Sequence[Item]]) -> None:
    known = {(a.item, b.item) for a, b in _stored(snapshot).values()}
    items = [item for pair in _pairs(lists) if pair not in known for item in pair]
    links, records = snapshot.links(NAMESPACE).to(items), snapshot.records(NAMESPACE)
    for pair in zip(links[::2], links[1::2], strict=True):
        records[" ".join(sorted(pair))] = pair


def _stored(snapshot: CollectionSnapshot) -> dict[str, list[Target]]:
    """By the names of their records, in the order of their items' numbers."""
    targets = snapshot.links(NAMESPACE).targets
    found = {
        key: sorted((targets[link] for link in pair), key=lambda side: side.item.number)
        for key, pair in snapshot.records(NAMESPACE).items()
        if targets.keys() >= set(pair)
    }
    return dict(sorted(found.items(), key=lambda pair: [side.item.number for side in pair[1]]))


def _listed(snapshot: CollectionSnapshot) -> dict[str, tuple[str, str]]:
    def name(side: Target) -> str:
        is_taken = side.has_left and snapshot.items.with_id(side.item.id) is not None
        return f"{side.item.id} (no image)" if is_taken else side.item.id

    return {key: (name(first), name(second)) for key, (first, second) in _stored(snapshot).items()}


def _digests(side: Target) -> set[bytes]:
    return {side.digest, side.item.digest}


def _is(side: Target, item: Item) -> bool:
    return item.digest in _digests(side)


def _items(snapshot: CollectionSnapshot, names: Sequence[PathLike]) -> list[Item]:
    return [snapshot.items.named(name) for name in ([names] if isinstance(names, str) else names)]


def _pairs(lists: Sequence[Sequence[Item]]) -> Iterator[tuple[Item, Item]]:
    for items in lists:
        if len(set(items)) < 2:
            raise InputError("a verdict is about two different items; name both")
        yield from itertools.combinations(sorted(set(items), key=lambda item: item.number), 2)
