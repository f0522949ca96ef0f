"""Each view's models as short vectors, whose squared distances are about its criterion's.

A sketch is the first principal components of the density's embedding, and the length of the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semblant import Array, Arrays, Scorer
from semblant_approximate.segment import narrowed

# Components are kept until they hold this share of the variance, or there are this many.
_VARIANCE, _MOST_COMPONENTS = 0.95, 127
_QUERIES, _NEIGHBOURS = 100, 10
_SKETCHED_AT_ONCE = 1024
# The cosine that is assumed between what the components leave of two vectors. It is near 0 for
# most pairs, and near 1 for two pictures of a rare kind, which the components do not describe.
_ALIGNED = 0.5


class Asked(NamedTuple):
    """Examples in one view. A distance is `unit` times both squares, less twice the product."""

    sketches: Array
    squares: Array
    unit: float

    def only(self, rows: slice) -> "Asked":
        return Asked(self.sketches[rows], self.squares[rows], self.unit)


@dataclass(frozen=True)
class Sketcher:
    """For one view. Sketches are scaled by its default weight, so all views' can be clustered as one."""

    centre: Array
    basis: Array
    scale: float
    unit: float
    """The criterion's distance between two sketches that are 1 apart."""

    @classmethod
    def trained(cls, scorer: Scorer) -> "Sketcher":
        numbers, statistics = scorer.table.get(scorer.reference)
        points = _points(scorer, statistics)
        centre = points.mean(axis=0)
        _, spreads, axes = np.linalg.svd(points - centre, full_matrices=False)
        variances = np.cumsum(spreads**2)
        kept = min(variances.searchsorted(_VARIANCE * variances[-1]) + 1, _MOST_COMPONENTS)
        plain = cls(centre, axes[:kept].T, 1, 1)
        # The scale is taken from close pairs, as only those are ever hits.
        asked = np.arange(min(_QUERIES, len(numbers)))
        exact = scorer.encode_items(numbers[asked])[1].distances(
            (numbers, scorer.prepare(statistics))
        )
        near = exact.argsort(axis=1)[:, 1 : 1 + _NEIGHBOURS]
        sketches = plain.of(scorer, statistics).astype(float)
        squares = np.square(sketches[near] - sketches[asked, None]).sum(axis=2)
        ratios = np.take_along_axis(exact, near, axis=1)[squares > 0] / squares[squares > 0]
        slope = float(np.median(ratios[ratios > 0])) if (ratios > 0).any() else 1.0
        unit = scorer.typical / scorer.view.weight(part=False)
        return cls(centre, plain.basis, (slope / unit) ** 0.5, unit)

    @property
    def width(self) -> int:
        return int(self.basis.shape[1]) + 1

    def of(self, scorer: Scorer, statistics: Arrays) -> Array:
        points = _points(scorer, statistics) - self.centre
        components = points @ self.basis
        rest = np.vecdot(points, points) - np.vecdot(components, components)
        sketches = np.column_stack([components, np.sqrt(np.maximum(rest, 0))])
        return narrowed(self.scale * sketches, 0.4)  # So that sums of squares fit too.

    def asking(self, scorer: Scorer, statistics: Arrays) -> "Asked":
        sketches = self.of(scorer, statistics)
        squares = np.vecdot(sketches, sketches)
        if scorer.spec != "cosine":
            return Asked(sketches, squares, self.unit)
        sketches[:, -1] *= _ALIGNED
        return Asked(sketches, squares, 0.5 / self.scale**2)


def _points(scorer: Scorer, statistics: Arrays) -> Array:
    """The embedding, but of unit length for a cosine, which takes no notice of lengths."""
    points = scorer.embedded(statistics)
    if scorer.spec != "cosine":
        return points
    return np.asarray(points / np.sqrt(np.vecdot(points, points)).clip(1e-300)[:, None])


def side_by_side(
    scorers: Sequence[Scorer], sketchers: Sequence[Sketcher], numbers: Array
) -> tuple[Array, Array]:
    """Ascending items' sketches `(n, width)`, and the squared length of each view's: NaN if it has none."""
    sketches = [np.zeros((len(numbers), s.width), np.float32) for s in sketchers]
    squares = np.full((len(numbers), len(scorers)), np.nan, np.float32)
    for view, (scorer, sketcher, own) in enumerate(zip(scorers, sketchers, sketches, strict=True)):
        for start in range(0, len(numbers), _SKETCHED_AT_ONCE):
            held, statistics = scorer.table.get(numbers[start : start + _SKETCHED_AT_ONCE])
            if len(rows := numbers.searchsorted(held)):
                own[rows] = sketcher.of(scorer, statistics)
                squares[rows, view] = np.vecdot(own[rows], own[rows])
    return np.hstack(sketches), squares
