"""Large planes in pieces that fit the processor's cache. A plane of modest size is one piece."""

import itertools
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from semblant import Array

Window: TypeAlias = tuple[slice, slice]

_WHOLE_SIDE, _SIDE, _PATCH = 1024, 512, 64
# What lies farther from a pixel does not show in any blur of it.
_MARGIN = 24


def tiles(plane: Array) -> Iterator[tuple[Window, Window]]:
    """Each tile with its margins, and where it lies within that."""
    for (rows, own_rows), (columns, own_columns) in itertools.product(*map(_cuts, plane.shape)):
        yield (rows, columns), (own_rows, own_columns)


def patchwork(plane: Array) -> Array:
    """Patches from all over a plane, side by side."""
    rows, columns = (_patches(length)[0] for length in plane.shape)
    return plane[rows].take(columns, axis=1)


def unseamed(plane: Array) -> tuple[Array, Array]:
    """The rows and the columns of a plane's patchwork that no blur brings a seam to."""
    return _patches(plane.shape[0])[1], _patches(plane.shape[1])[1]


def _cuts(length: int) -> Iterator[tuple[slice, slice]]:
    count = 1 if length <= _WHOLE_SIDE else -(-length // _SIDE)
    for start, end in itertools.pairwise(length * n // count for n in range(count + 1)):
        first = max(start - _MARGIN, 0)
        yield slice(first, min(end + _MARGIN, length)), slice(start - first, end - first)


def _patches(length: int) -> tuple[Array, Array]:
    if length <= _WHOLE_SIDE:
        return np.arange(length), np.arange(length)
    starts = np.linspace(0, length - _PATCH, _WHOLE_SIDE // _PATCH, dtype=int)
    places = np.arange(_WHOLE_SIDE).reshape(-1, _PATCH)
    return np.add.outer(starts, range(_PATCH)).ravel(), places[:, _MARGIN:-_MARGIN].ravel()
