"""A very large view's statistics once more, in the search cache, for picking out scattered rows.

The store gives whole blocks, and LMDB's binding touches every page of each. Some hundred rows from
there would cost as much as the whole view. So would verifying a file, so each row has a checksum.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from semblant import Array, Arrays, MappedBlock, Ragged, Scorer, Sparse
from semblant.utils import arrays

_MANY = 128
"""Fewer rows than this are read from the store."""
_CHECKSUM = "row checksum"

Rows = tuple[Array, Arrays]


def read(scorer: Scorer, numbers: Array) -> Rows:
    """As the view's table gives them."""
    if len(numbers) < _MANY or (np.diff(numbers) <= 0).any() or not (mapped := copies(scorer)):
        return scorer.table.get(numbers)
    older, newest = np.split(numbers, [numbers.searchsorted(scorer.manifest.cache_watermark)])
    held, columns = _joined([_picked(copy, older) for copy in mapped])
    statistics = {name: column for name, column in columns.items() if name != _CHECKSUM}
    if len(held) and not np.array_equal(_checksums((held, statistics)), columns[_CHECKSUM]):
        scorer.files.folder.prune([""], scorer.files.family("rows"), ())
        return scorer.table.get(numbers)
    return _joined([(held, statistics), scorer.table.get(newest)])


def copies(scorer: Scorer) -> list[MappedBlock]:
    """One for each segment, made if need be. There are none if they cannot be read."""

    def load() -> list[MappedBlock]:
        try:
            return mapped_parts(
                scorer,
                scorer.files.family("rows"),
                lambda blocks: _with_checksums(_joined([block.read() for block in blocks])),
                verify=False,
            )
        except OSError:
            return []

    return scorer.cache.get(("rows", scorer.stored.key), load, scorer.files_version)


def mapped_parts(
    scorer: Scorer, family: str, make: Callable[[Sequence[Any]], Rows], **options: Any
) -> list[MappedBlock]:
    """For each segment, the rows that `make` gives for its blocks. `options` are `by_segment`'s."""
    return scorer.files.by_segment(
        family,
        lambda blocks, path: MappedBlock.write(path, make(blocks)),
        lambda paths: [scorer.files.folder.mapped(path, MappedBlock) for path in paths.values()],
        **options,
    )


def _joined(parts: Sequence[Rows | None]) -> Rows:
    if not (filled := [part for part in parts if part and len(part[0])]):
        return np.empty(0, dtype=np.int64), {}
    numbers, columns = zip(*filled, strict=True)
    return np.concatenate(numbers), arrays.concatenate(columns)


def _with_checksums(rows: Rows) -> Rows:
    return rows[0], {**rows[1], _CHECKSUM: _checksums(rows)}


def _picked(copy: MappedBlock, numbers: Array) -> Rows | None:
    held, statistics = copy.read()
    asked = numbers[slice(*numbers.searchsorted([held[0], held[-1] + 1]))]
    places = held.searchsorted(asked)
    places = places[held[places] == asked]
    return (held[places], arrays.take(statistics, places)) if len(places) else None


def _checksums(rows: Rows) -> Array:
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
