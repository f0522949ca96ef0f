"""A very large view's statistics once more, in the search cache, for picking out scattered rows.

The store gives whole blocks, and LMDB's binding touches every page of each. Some hundred rows from
there would cost as much as the whole view.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array
from semblant.index.view_files import ViewFiles
from semblant.storage.cache import Cache, Prepared
from semblant.storage.cache_folder import MappedBlock, digest
from semblant.storage.manifest import StoredView
from semblant.storage.table import Block, joined

COPIED_FROM = 250_000
MANY = 128
"""Fewer rows than this are read from the store."""


@dataclass(frozen=True)
class Rows:
    stored: StoredView
    files: ViewFiles
    cache: Cache

    def get(self, numbers: Array) -> Prepared:
        """As the view's table gives them."""
        table = self.files.table
        if len(numbers) < MANY or (np.diff(numbers) <= 0).any() or not (copies := self.copies()):
            return table.get(numbers)
        older, newest = np.split(numbers, [numbers.searchsorted(self.files.manifest.settled)])
        parts = [*(_picked(copy, older) for copy in copies), table.get(newest)]
        return joined([part for part in parts if len(part[0])])

    def copies(self) -> list[Prepared]:
        """One for each segment, made if need be. A smaller view has none."""
        if (stored := self.stored).count < COPIED_FROM:
            return []

        def load() -> list[Prepared]:
            return self.files.by_segment(f"{digest(stored.calibration)}-rows", _write, _opened)

        extent = stored.calibration, stored.changed, self.files.manifest.settled
        return self.cache.get(("rows", stored.key), load, extent)


def _write(blocks: Sequence[Block], path: Path) -> None:
    MappedBlock.write(path, joined([block.read() for block in blocks]))


def _opened(paths: dict[int, Path]) -> list[Prepared]:
    return [MappedBlock(path).read() for path in paths.values()]


def _picked(copy: Prepared, numbers: Array) -> Prepared:
    held, statistics = copy
    asked = numbers[slice(*numbers.searchsorted([held[0], held[-1] + 1]))]
    places = held.searchsorted(asked)
    places = places[held[places] == asked]
    return held[places], arrays.take(statistics, places) if len(places) else {}
