"""Rankings, and top-k selection over blocks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semblant.utils.arrays import Array


class Ranked(NamedTuple):
    """Items and their distances from one query, closest first."""

    numbers: Array
    distances: Array

    @classmethod
    def of(cls, numbers: Array, distances: Array) -> "Ranked":
        order = np.lexsort((numbers, distances))[: np.count_nonzero(np.isfinite(distances))]
        return cls(numbers[order], distances[order])

    def without(self, numbers: Sequence[int]) -> "Ranked":
        kept = ~np.isin(self.numbers, numbers) if numbers else slice(None)
        return Ranked(self.numbers[kept], self.distances[kept])

    def first(self, k: int) -> "Ranked":
        """The first k, and all that tie with them."""
        if len(self.numbers) <= k:
            return self
        end = np.searchsorted(self.distances, self.distances[k - 1], side="right")
        return Ranked(self.numbers[:end], self.distances[:end])


def rounded(distances: Array) -> Array:
    """To 11 digits. The last ones vary with a row's place in a matrix product, and would break ties."""
    bits = np.ascontiguousarray(distances, dtype=np.float64).view(np.int64)
    return ((bits + (1 << 15)) & -(1 << 16)).view(np.float64)


class Top:
    """The k lowest finite distances of each query as blocks go by, and all that tie with them."""

    def __init__(self, queries: int, k: int) -> None:
        self._k = k
        self._limits = np.full(queries, np.finfo(np.float64).max)
        self._kept = [(np.empty(0, dtype=int), np.empty(0, dtype=int), np.empty(0))]
        self._pending = 0

    def add(self, numbers: Array, distances: Array) -> None:
        if len(self._kept) == 1 and not len(self._kept[0][0]) and len(numbers) > self._k:
            kth = np.partition(distances, self._k - 1, axis=1)[:, self._k - 1]
            self._limits = np.fmin(self._limits, kth)
        limits = np.minimum(self._limits, np.finfo(distances.dtype).max).astype(distances.dtype)
        places = np.flatnonzero(distances <= limits[:, None])
        rows, columns = np.divmod(places, max(len(numbers), 1))
        self._kept.append((rows, numbers[columns], distances[rows, columns]))
        self._pending += len(rows)
        if self._pending > 2 * self._k * len(self._limits):
            self._tighten()

    def result(self) -> list[Ranked]:
        rows, numbers, distances = self._tighten()
        ends = np.searchsorted(rows, np.arange(1, len(self._limits)))
        return list(map(Ranked.of, np.split(numbers, ends), np.split(distances, ends)))

    def _tighten(self) -> tuple[Array, Array, Array]:
        """Lower the limits to what is known by now, and drop what is past them."""
        rows, numbers, distances = map(np.concatenate, zip(*self._kept, strict=True))
        counts = np.bincount(rows, minlength=len(self._limits))
        full = counts > self._k
        order = np.lexsort((distances, rows)) if full.any() else np.argsort(rows, kind="stable")
        self._limits[full] = distances[order[(np.cumsum(counts) - counts)[full] + self._k - 1]]
        order = order[distances[order] <= self._limits[rows[order]]]
        self._kept, self._pending = [(rows[order], numbers[order], distances[order])], 0
        return self._kept[0]
