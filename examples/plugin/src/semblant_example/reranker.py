from dataclasses import dataclass

import numpy as np

from semblant import Array, Candidates, Reranker


@dataclass(frozen=True)
class Reciprocal(Reranker):
    """Moves up the hits that have the query among their own closest neighbours."""

    depth: int = 100

    def rerank(self, candidates: Candidates) -> Array:
        # For each hit, how many of the others are closer to it than the query is.
        ahead = (candidates.among < candidates.distances[:, None]).sum(axis=1)
        return candidates.reordered(ahead + np.arange(len(ahead)))
