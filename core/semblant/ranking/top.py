import numpy as np

from semblant.arrays import Array


class Top:
    """The k lowest finite distances of each query as blocks go by, and all that tie with them."""

    def __init__(self, queries: int, k: int) -> None:
        self._k = k
        self._best = np.empty((queries, 0))
        self._limits = np.full(queries, np.finfo(np.float64).max)
        self._kept: list[tuple[Array, Array, Array]] = []

    def add(self, numbers: Array, distances: Array) -> None:
        self._best = np.concatenate([self._best, distances], axis=1)
        if self._best.shape[1] >= self._k:
            self._best = np.partition(self._best, self._k - 1, axis=1)[:, : self._k]
            self._limits = np.fmin(self._limits, self._best[:, -1])
        rows, columns = np.nonzero(distances <= self._limits[:, None])
        self._kept.append((rows, numbers[columns], distances[rows, columns]))

    def result(self) -> list[list[tuple[int, float]]]:
        """For each query, pairs of item number and distance, in no order."""
        found: list[list[tuple[int, float]]] = [[] for _ in self._limits]
        for rows, numbers, distances in self._kept:
            kept = distances <= self._limits[rows]
            for row, *hit in zip(
                *(part[kept].tolist() for part in (rows, numbers, distances)), strict=True
            ):
                found[row].append(tuple(hit))
        return found
