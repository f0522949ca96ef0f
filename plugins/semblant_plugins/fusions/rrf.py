from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Fusion


@dataclass(frozen=True)
class ReciprocalRank(Fusion):
    """Reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009): an item scores Σ w / (k + rank).

    Its distance is the share of the best possible score that it lacks: 0 if every view has it first.
    """

    # The paper's value. A lower one gives more say to each view's very first hits.
    k: Annotated[float, Between(0, 1e6)] = 60.0
    depth: Annotated[int, Between(1, 100_000)] = 1000

    @property
    def shortlist(self) -> int:
        return self.depth

    def merge(self, distances: Array, weights: Sequence[float]) -> Array:
        # Items that tie share the best of their ranks.
        ranks = 1 + np.array([np.sort(row).searchsorted(row) for row in distances])
        scores = np.where(ranks <= self.depth, (self.k + 1) / (self.k + ranks), 0)
        return np.asarray(np.average(1 - scores, axis=0, weights=weights))
