"""Taking items, folders, views and exclusions out of a collection. No image file is touched."""

import contextlib
import functools
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from semblant import Collection, CollectionSnapshot, Item, Subset, WriteSnapshot
from semblant.utils import parts, paths
from semblant.utils.arguments import PathLike, Specs, names_of, texts_of
from semblant.utils.errors import InputError
from semblant.utils.names import composed, existing, may_be_path, unicode_forms
from semblant.utils.reports import Report, Row, counted


@dataclass(frozen=True)
class Removal(Report):
    removed: int
    """How many items went."""
    views: list[str]
    with_fields: int = 0
    """How many pictures' fields were deleted, counting pictures that had left before."""
    with_data: Mapping[str, int] = field(default_factory=dict)
    """The same for plugins' item data, by namespace."""

    def notes(self) -> list[str]:
        kinds = {"Your fields": self.with_fields}
        kinds |= {f"The entries in {namespace}": n for namespace, n in self.with_data.items()}
        return [
            f"{kind} of {counted(count, 'picture')} were deleted too."
            for kind, count in kinds.items()
            if count
        ]

    def rows(self) -> list[Row]:
        return [{"removed": self.removed, "views": self.views}]

    def to_json(self) -> Any:
        return self.rows()[0]


def remove(
    collection: Collection,
    items: PathLike | Iterable[PathLike] = (),
    *,
    views: Specs = (),
    annotators: Specs = (),
    exclude: Specs = (),
    missing_ok: bool = False,
) -> Removal:
    """Remove items (by id, file or folder), views, annotators and exclusions: all, or none.

    A name that can mean two things is refused. An `Id` is only ever the item with just that id.
    With `missing_ok`, an item that is not there is no error, so the call can be repeated.
    """
    names, specs = names_of(items), texts_of(views, "views")
    forgotten, patterns = texts_of(annotators, "annotators"), texts_of(exclude, "exclusions")

    def change(snapshot: WriteSnapshot) -> Removal:
        snapshot.remove_annotators(forgotten)
        if patterns:
            forget = snapshot.registry.provider("remove_exclusions", "an exclusion")
            forget(snapshot=snapshot, exclude=patterns)
        absent = _absent(snapshot, names)
        numbers = {
            n for name in names for n in _numbers(snapshot, name, missing_ok or name in absent)
        }
        gone = {view.key: view for view in map(snapshot.stored_view, specs)}
        for view in gone.values():
            snapshot.remove_view(view)
        snapshot.remove(snapshot.items.get(sorted(numbers)))
        purged = snapshot.purge(numbers.union(*absent.values()))
        return Removal(
            len(numbers),
            [view.name for view in gone.values()],
            sum(bool(left.fields) for left in purged),
            Counter(namespace for left in purged for namespace in left.data),
        )

    return collection.write(change)


def _absent(snapshot: CollectionSnapshot, names: Sequence[str]) -> dict[str, set[int]]:
    """By name, the pictures that have left with fields or data and had that id, path or folder."""
    by_id, by_place = defaultdict(set), defaultdict(set)
    for left in snapshot.departed():
        by_id[left.id].add(left.number)
        for place in paths.with_parents(left.path):
            by_place[place].add(left.number)
    found = {}
    for name in names if by_id else ():
        # A picture that has taken the name is the one that is meant.
        if snapshot.items.with_id(name) is None and not (
            may_be_path(name) and snapshot.items.at_path(name) is not None
        ):
            places = paths.spellings(name) if may_be_path(name) else []
            found[name] = set().union(*(by_place[p] for p in places)) or by_id[name]
    return {name: numbers for name, numbers in found.items() if numbers}


def _numbers(snapshot: CollectionSnapshot, name: str, missing_ok: bool) -> list[int]:
    """The items of the one thing that `name` can mean."""
    items = snapshot.items
    if not name:
        raise InputError("an empty name was given, so nothing was removed; give an id or a path")
    if not may_be_path(name):
        if (number := items.with_id(name, exact=True)) is not None:
            return [number]
        if missing_ok:
            return []
        raise InputError(f"no item has the id {name!r}, so nothing was removed; check it")
    meanings = list(_meanings(snapshot, name))
    if not meanings and missing_ok:
        return []
    if not meanings:
        raise InputError(
            f"{name} is no item or folder of the collection, so nothing was removed; "
            "give an id, an indexed file or an indexed folder"
        )
    if len({meaning.numbers for meaning in meanings}) > 1:
        raise InputError(
            f"{name} can mean {' or '.join(m.described for m in meanings[:3])}, so "
            "nothing was removed; give a full path, an id with --id or as semblant.Id, or ids' "
            "start with a final /"
        )
    # An indexed folder goes with its items, or the next `index` would bring them back.
    manifest, whole = snapshot.manifest, {key for meaning in meanings for key in meaning.roots}
    manifest.folders = [folder for folder in manifest.folders if folder.key not in whole]
    return list(meanings[0].numbers)


class _Meaning(NamedTuple):
    described: str
    numbers: frozenset[int]
    roots: Sequence[int] = ()
    """The keys of the indexed folders that it holds whole."""


def _meanings(snapshot: CollectionSnapshot, name: str) -> Iterator[_Meaning]:
    """A name that exists on disk never stands for a file elsewhere, even when its own are gone."""
    items, here = snapshot.items, existing(name)

    @functools.cache
    def is_here(path: Path | None) -> bool:
        if here is None or path is None:
            return True
        with contextlib.suppress(OSError):
            if path.samefile(here):
                return True
        return path != path.parent and is_here(path.parent)

    def kept(numbers: list[int]) -> list[Item]:
        files = ((item, place(item)) for item in items.get(numbers))
        return [i for i, f in files if is_here(f if parts.place(i.path) else f and f.parent)]

    def place(item: Item) -> Path | None:
        return Path(parts.split(address)[0]) if (address := items.address(item)) else None

    by_id, at_path = _with_id(snapshot, name), items.at_path(name)
    by_path = [] if at_path is None else items.get([at_path])
    by_path = [item for item in by_path if is_here(place(item))]
    for item in dict.fromkeys([*by_path, *by_id]):
        if by_path or is_here(place(item)):
            yield _Meaning(f"the item {items.address(item) or item.id}", frozenset([item.number]))
    subset = Subset.of_folder(name)
    spellings = subset.spellings
    is_one = here is not None and os.path.isfile(here) and not items.sources.part(here)
    if is_one and spellings[-1] not in items.roots.values():
        return

    starts = subset.roots(snapshot)
    whole = [key for key, start in starts.items() if not start and is_here(Path(items.roots[key]))]
    inside = frozenset(item.number for item in kept(subset.on_disk(snapshot)))
    if inside or whole:
        yield _Meaning(f"the folder {spellings[0]}", inside, whole)
    start, places = subset.prefix, defaultdict(set)
    for item in kept(subset.by_prefix(snapshot)):
        path = item.path or item.id
        if item.number not in inside and composed(path).startswith(start):
            folder = "/".join(path.split("/")[: start.count("/")])
            places[items.roots.get(item.folder), folder].add(item.number)
    for (root, folder), numbers in places.items():
        described = f"the folder {paths.join(root, folder)}" if root else f"the ids in {folder}/"
        yield _Meaning(described, frozenset(numbers))


def _with_id(snapshot: CollectionSnapshot, name: str) -> list[Item]:
    """The items whose id is `name`, in any Unicode form."""
    found = (snapshot.items.with_id(form, exact=True) for form in unicode_forms(name))
    return snapshot.items.get([number for number in found if number is not None])
