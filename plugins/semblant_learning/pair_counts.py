"""Counting the pairs that partitions put together, from the cells of their contingency tables."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from semblant.utils.arrays import Array

_AT_ONCE = 64
# Products take more time than counting beyond so many cells for each sorted item.
_CELLS_PER_ITEM = 24
_MOST_CELLS = 1 << 22


@dataclass(frozen=True)
class PairCounts:
    """For each two partitions, counts of pairs among the items that both of them hold."""

    total: Array
    first: Array
    """The pairs that the first puts in one group."""
    second: Array
    both: Array


def row_with_row(first: Array, second: Array) -> PairCounts:
    height, width = int(first.max(initial=-1)) + 2, int(second.max(initial=-1)) + 2
    if height * width > first.shape[1]:  # The tables would be mostly empty.
        shared, kind = (first >= 0) & (second >= 0), np.int32 if height * width < 1 << 31 else int
        first, second = (np.where(shared, side.astype(kind), -1) for side in (first, second))
        together = map(_together, (first, second, first * width + second))
        return PairCounts(_pairs(shared.sum(axis=1)), *together)
    # The first row and column of each table take the unsorted items.
    cells = np.maximum(first, -1, dtype=int)
    cells *= width
    cells += np.maximum(second, -1)
    cells += np.arange(len(first))[:, None] * height * width + width + 1
    tables = np.bincount(cells.ravel(), minlength=len(first) * height * width)
    tables = tables.reshape(-1, height, width)[:, 1:, 1:]
    sizes = (tables.sum(axis=axes, keepdims=True) for axes in ((1, 2), 2, 1, ()))
    return PairCounts(*(_pairs(each).sum(axis=(1, 2)) for each in sizes))


def suits_products(partitions: Array) -> bool:
    """Whether groups are few, and most items are sorted."""
    groups = np.add.reduceat(partitions.max(axis=1) + 1, range(0, len(partitions), _AT_ONCE))
    held = (partitions >= 0).sum(axis=1).mean() * min(_AT_ONCE, len(partitions))
    return bool(int(groups.max()) * partitions.shape[1] <= min(_CELLS_PER_ITEM * held, _MOST_CELLS))


def each_with_later(partitions: Array) -> Iterator[PairCounts]:
    """Each row against those after it. One matrix product gives the tables of many pairs."""
    for start in range(0, len(partitions), _AT_ONCE):
        ours, members = _one_hot(partitions[start : start + _AT_ONCE])
        blocks = []
        for other in range(start, len(partitions), _AT_ONCE):
            theirs, their_members = _one_hot(partitions[other : other + _AT_ONCE])
            tables = members @ their_members.T
            rows, columns = tables @ theirs.T, ours @ tables
            shared = (ours @ rows).astype(float)
            squares = [
                shared**2,
                ours @ np.square(rows, dtype=float),
                np.square(columns, dtype=float) @ theirs.T,
                ours @ np.square(tables, dtype=float) @ theirs.T,
            ]
            blocks.append((np.array(squares) - shared) / 2)
        counts = np.concatenate(blocks, axis=2)
        yield from (PairCounts(*counts[:, row, row + 1 :]) for row in range(len(ours)))


def _one_hot(partitions: Array) -> tuple[Array, Array]:
    """Which groups each partition has, and which items each group has."""
    owners, groups = np.nonzero(np.arange(partitions.max() + 1) <= partitions.max(axis=1)[:, None])
    members = partitions[owners] == groups.astype(partitions.dtype)[:, None]
    return np.eye(len(partitions), dtype=np.float32)[:, owners], members.astype(np.float32)


def _pairs(sizes: Array) -> Array:
    return np.asarray(sizes * (sizes - 1) * 0.5)


def _together(groups: Array) -> Array:
    """How many pairs in each row have the same number, unless that is negative."""
    ordered = np.sort(groups, axis=1)
    changes = np.ones(ordered.shape, dtype=bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=changes[:, 1:])
    starts = np.flatnonzero(changes)
    sizes = np.diff(starts, append=ordered.size) * (ordered.ravel()[starts] >= 0)
    return np.bincount(starts // ordered.shape[1], _pairs(sizes), len(ordered))
