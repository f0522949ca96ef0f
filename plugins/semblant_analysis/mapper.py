from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from semblant import Component
from semblant.utils.arguments import SEEDS
from semblant.utils.arrays import Array
from semblant.utils.errors import blame

_NEIGHBOURS = 10


@dataclass(frozen=True)
class Mapper(Component):
    """Turns distances into points in the plane. Write `lay_out`."""

    kind: ClassVar[str] = "mapper"
    landmarks: int = 1000
    """The most items of a view that are laid out together. The rest are placed among them."""

    def lay_out(self, distances: Array, seed: int) -> Array:
        """Points `(n, 2)` for symmetric distances `(n, n)`. NaN is a pair that nobody saw."""
        raise NotImplementedError("a mapper defines lay_out")

    def placer(self, distances: Array, points: Array) -> Callable[[Array], Array]:
        """A function from other items' distances `(m, n)` to the landmarks, to their points.

        It is given the landmarks' own distances and points. Each row has a distance that is not NaN.
        """

        def place(rows: Array) -> Array:
            nearest, weights = self.neighbours(rows)
            return np.asarray(np.einsum("mk,mkd->md", weights, points[nearest]))

        return place

    @staticmethod
    def neighbours(rows: Array) -> tuple[Array, Array]:
        """Each row's nearest landmarks, and weights that add up to 1 and fall with the distance."""
        count, known = min(_NEIGHBOURS, rows.shape[1]), np.where(np.isnan(rows), np.inf, rows)
        nearest = np.argpartition(known, count - 1, axis=1)[:, :count]
        weights = 1 / (np.take_along_axis(known, nearest, axis=1) ** 2 + 1e-30)
        return nearest, weights / weights.sum(axis=1, keepdims=True)

    def checked_layout(self, distances: Array, seed: int) -> Array:
        """`lay_out` as Semblant calls it: a fault is a PluginError that names the mapper."""
        with blame(self):
            return _checked(self.lay_out(distances, seed % SEEDS), len(distances))

    def checked_placer(self, distances: Array, points: Array) -> Callable[[Array], Array]:
        """The same for `placer`."""
        with blame(self):
            place = self.placer(distances, points)
        return blame(self)(lambda rows: _checked(place(rows), len(rows)))


def _checked(points: Array, count: int) -> Array:
    points = np.asarray(points, dtype=float)
    if points.shape != (count, 2) or not np.isfinite(points).all():
        raise ValueError(f"it returned {list(points.shape)} or NaN, not a point for each")
    return points
