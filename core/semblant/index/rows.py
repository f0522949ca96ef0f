"""A very large view's statistics once more, in the search cache, for picking out scattered rows.

The store gives whole blocks, and LMDB's binding touches every page of each. Some hundred rows from
there would cost as much as the whole view. So would verifying a file, so each row has a checksum.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array, Ragged, Sparse
from semblant.index.view_files import ViewFiles
from semblant.storage.cache import Cache, Prepared
from semblant.storage.cache_folder import MappedBlock, digest
from semblant.storage.manifest import StoredView
from semblant.storage.table import Block, joined

COPIED_FROM = 250_000
MANY = 128
"""Fewer rows than this are read from the store."""
_CHECKSUM = "row checksum"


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
        held, columns = joined([part for copy in copies if (part := _picked(copy, older))])
        statistics = {name: column for name, column in columns.items() if name != _CHECKSUM}
        if len(held) and not np.array_equal(_checksums((held, statistics)), columns[_CHECKSUM]):
            self.files.folder.prune([""], self._family, ())
            return table.get(numbers)
        return joined([part for part in [(held, statistics), table.get(newest)] if len(part[0])])

    def copies(self) -> list[MappedBlock]:
        """One for each segment, made if need be. A smaller view has none."""
        if (stored := self.stored).count < COPIED_FROM:
            return []

        def load() -> list[MappedBlock]:
            opened = self.files.each(MappedBlock)
            return [*self.files.by_segment(self._family, _write, opened, verify=False).values()]

        extent = stored.calibration, stored.changed, self.files.manifest.settled
        return self.cache.get(("rows", stored.key), load, extent)

    @property
    def _family(self) -> str:
        return f"{digest(self.stored.calibration)}-rows"


def _write(blocks: Sequence[Block], path: Path) -> None:
    numbers, statistics = rows = joined([block.read() for block in blocks])
    MappedBlock.write(path, (numbers, {**statistics, _CHECKSUM: _checksums(rows)}))


def _picked(copy: MappedBlock, numbers: Array) -> Prepared | None:
    held, statistics = copy.read()
    asked = numbers[slice(*numbers.searchsorted([held[0], held[-1] + 1]))]
    places = held.searchsorted(asked)
    places = places[held[places] == asked]
    return (held[places], arrays.take(statistics, places)) if len(places) else None


def _checksums(rows: Prepared) -> Array:
    """The sum of the bits of each row's values, taken as whole numbers, and of its item's number."""

    def sums(values: Array) -> Array:
        words = values.view(f"u{values.itemsize}")
        return np.asarray(words.sum(axis=tuple(range(1, words.ndim)), dtype=np.uint64))

    total = sums(rows[0])
    for column in rows[1].values():
        if isinstance(column, Sparse | Ragged):
            entries = sums(column.values) + (
                sums(column.cells) if isinstance(column, Sparse) else 0
            )
            total += np.diff(np.cumulative_sum(entries, include_initial=True)[column.starts])
        else:
            total += sums(column)
    return total
