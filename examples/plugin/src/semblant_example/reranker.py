from dataclasses import dataclass

import numpy as np

from semblant import Array, Candidates, Reranker


@dataclass(frozen=True)
class Reciprocal(Reranker):
    """Ranks a hit by the mean distance of its reciprocal nearest neighbours, itself among them."""

    neighbours: int = 10

    def rerank(self, candidates: Candidates) -> Array:
        near = candidates.among.argsort(axis=1).argsort(axis=1) < self.neighbours
        mutual = (near & near.T) | np.eye(len(near), dtype=bool)
        return candidates.reordered(mutual @ candidates.distances / mutual.sum(axis=1))
