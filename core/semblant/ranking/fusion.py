"""Putting several views' distances on one scale, and adding them."""

from collections.abc import Sequence

import numpy as np

from semblant.arrays import Array


class Fusion:
    """The mean over views of a distance's standard score among those to the reference sample."""

    def __init__(self, to_reference: Sequence[Array]) -> None:
        finite = [np.ma.masked_invalid(distances) for distances in to_reference]
        self._centres = [distances.mean(axis=1).filled(0)[:, None] for distances in finite]
        spreads = [distances.std(axis=1).filled(0)[:, None] for distances in finite]
        self._spreads = [np.where(spread > 0, spread, 1) for spread in spreads]

    def fuse(self, distances: Sequence[Array]) -> Array:
        """One distance `(q, n)` from each view's; a view that has none for a pair is left out."""
        scores = (np.array(distances) - self._centres) / self._spreads
        with np.errstate(invalid="ignore"):
            fused: Array = np.nansum(scores, axis=0) / (~np.isnan(scores)).sum(axis=0)
        return fused
