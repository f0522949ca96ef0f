from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from semblant import Component
from semblant.utils.arrays import Array, Arrays, check_numeric
from semblant.utils.errors import blame


@dataclass(frozen=True)
class Judgements:
    """What people said about some items, which are known by their rows in the features."""

    pairs: Array
    """`(m, 2)`. A pair that nobody saw is not among them."""
    distances: Array
    """How far apart people put each pair, from 0 to 1."""
    weights: Array
    """How many judgements each distance is the mean of."""
    triplets: Array = field(default_factory=lambda: np.empty((0, 3), dtype=int))
    """`(t, 3)`: an item, a nearer one and a farther one. `pairs` then sums them up."""

    def among(self, chosen: Array) -> "Judgements":
        """Those about the items that a mask chooses, renumbered to match `features[chosen]`."""
        rows = np.cumsum(chosen) - 1
        kept, triplets = (
            chosen[self.pairs].all(axis=1),
            self.triplets[chosen[self.triplets].all(axis=1)],
        )
        return Judgements(
            rows[self.pairs[kept]], self.distances[kept], self.weights[kept], rows[triplets]
        )


class Learner(Component):
    """Learns distances that follow people's, from features. Write `fit` and `transform`."""

    kind: ClassVar[str] = "learner"

    def fit(self, features: Array, judgements: Judgements, seed: int) -> Arrays:
        """The state, as named arrays, for features `(n, d)`. The same seed must give the same."""
        raise NotImplementedError("a learner defines fit")

    def transform(self, state: Arrays, features: Array) -> Array:
        """What is stored for each item, as `(n, k)`."""
        raise NotImplementedError("a learner defines transform")

    def distances(self, state: Arrays, first: Array, second: Array) -> Array:
        """Between all pairs of transformed items, as `(q, n)`. By default it is Euclidean."""
        squares = (
            np.vecdot(first, first)[:, None] + np.vecdot(second, second) - 2 * first @ second.T
        )
        return np.asarray(np.sqrt(np.maximum(squares, 0)))

    def maps(self, state: Arrays) -> Mapping[str, Array]:
        """Grids of points to plot, by title, each with a last axis of coordinates."""
        return {}

    def points(self, state: Arrays, features: Array) -> Array:
        """`transform`, checked and in float32, as a learned view stores it."""
        with blame(self):
            points = np.asarray(self.transform(state, features), dtype=np.float32)
            if points.ndim != 2 or len(points) != len(features):
                raise ValueError(
                    f"it transformed {len(features)} items into the shape {points.shape}"
                )
            check_numeric({"the transformed items": points})
            return points
