"""`within` and `where`: the items that an operation is narrowed to."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from semblant.plugins.registry import Registry
from semblant.storage.items import ItemTable
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.sources import Sources
from semblant.utils import parts, paths
from semblant.utils.arguments import names_of
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, some
from semblant.utils.names import Id, composed, existing, may_be_path

Named: TypeAlias = str | os.PathLike[str] | Iterable[str]
"""A folder, on disk or as the start of ids; a file that lists items; or the items' names."""


log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Subset:
    """A `within` with its list read or its path resolved, so that another machine can apply it."""

    names: Sequence[str] | None
    """None for a folder."""
    folder: str = ""
    spellings: Sequence[str] = ()

    @classmethod
    def of(cls, within: Named, registry: Registry) -> "Subset":
        if isinstance(within, Id) or not isinstance(within, str | os.PathLike):
            return cls(names_of(within))
        if not may_be_path(within):
            return cls([])
        if not os.path.isfile(existing(within) or "") or Sources(registry).part(os.fspath(within)):
            return cls.of_folder(within)
        text = registry.provider("read_text_file", "a file that lists items")(path=within)
        return cls([name for line in text.splitlines() if (name := line.strip())])

    @classmethod
    def of_folder(cls, folder: str | os.PathLike[str]) -> "Subset":
        return cls(None, os.fspath(folder), paths.spellings(folder))

    @property
    def prefix(self) -> str:
        """It is not normalised: "./2019" is a place on disk, and must not match the id "2019/a"."""
        return composed(self.folder).replace(os.sep, "/").rstrip("/") + "/"

    def roots(self, snapshot: StoreSnapshot) -> dict[int, str]:
        """By key, the indexed folders that the folder overlaps, and how paths in both start."""
        starts: dict[int, str] = {}
        for spelling in dict.fromkeys(map(composed, self.spellings)):
            for key, root in snapshot.items.roots.items():
                if paths.below(composed(root), spelling) is not None:
                    starts[key] = ""
                elif relative := paths.below(spelling, composed(root)):
                    starts.setdefault(key, f"{relative}/")
        return starts

    def on_disk(self, snapshot: StoreSnapshot) -> list[int]:
        """The items whose files lie in the folder, or that are the parts of such a file."""
        starts = self.roots(snapshot)
        return [
            number
            for number, key, path in (_rows(snapshot.items, "folder", "path") if starts else ())
            if key in starts
            and (composed(parts.split(path)[0]) + "/" * ("#" in path)).startswith(starts[key])
        ]

    def by_prefix(self, snapshot: StoreSnapshot) -> list[int]:
        """What it means if it has no item on disk: those whose id or relative path starts so."""
        start = self.prefix
        return [
            number
            for number, item_id, path in _rows(snapshot.items, "id", "path")
            if composed(item_id).startswith(start) or composed(path).startswith(start)
        ]


def numbers_within(
    snapshot: StoreSnapshot, within: Named | None, where: str | None = None
) -> Array | None:
    """The numbers of the chosen items, ascending; None stands for all. A filter may keep none."""
    if where is not None:
        from semblant.storage.fields import expression, filtering

        kept = filtering.kept(snapshot, expression.parse(where))
        numbers = numbers_within(snapshot, within)
        return kept if numbers is None else numbers[np.isin(numbers, kept)]
    if within is None:
        return None
    subset = Subset.of(within, snapshot.registry)
    if subset.names is None:
        return _required(subset.on_disk(snapshot) or subset.by_prefix(snapshot), within)
    return _required(_named(snapshot.items, subset.names), within)


def _required(numbers: list[int], within: Named) -> Array:
    if isinstance(within, Id) and not numbers:
        raise InputError(f"no item has the id {within!r}; check it")
    if not numbers:
        described = os.fspath(within) if isinstance(within, str | os.PathLike) else "the list given"
        raise InputError(
            f"no image of the collection is within {described or 'an empty name'}; give an indexed "
            "folder, a subfolder of one, or a file that lists one item on each line"
        )
    return np.unique(numbers)


def _rows(items: ItemTable, *names: str) -> Iterator[tuple[Any, ...]]:
    for block in items.table.blocks():
        numbers, columns = block.read(names)
        yield from zip(numbers.tolist(), *(columns[name].tolist() for name in names), strict=True)


def _named(items: ItemTable, listed: Sequence[str]) -> list[int]:
    """By id or else, unless it is an `Id`, as a table may name it. The rest are warned of."""
    found = [items.with_id(name) for name in listed]
    if None in found:
        names = items.names()
        found = [names.find(s) if n is None else n for s, n in zip(listed, found, strict=True)]
    numbers = [number for number in found if number is not None]
    if numbers and len(numbers) < len(found):
        left_out = (name for name, number in zip(listed, found, strict=True) if number is None)
        log.warning("%s match no image, and are left out", some(dict.fromkeys(left_out)))
    return numbers
