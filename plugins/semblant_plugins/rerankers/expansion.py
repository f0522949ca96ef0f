from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Candidates, Reranker


@dataclass(frozen=True)
class Expansion(Reranker):
    """Average query expansion (Chum et al., 2007): the first `hits` become examples too."""

    hits: Annotated[int, Between(1, 1000)] = 5
    depth: Annotated[int, Between(1, 5000)] = 300
    # Altered copies are nearer than this, and are left where they are.
    near: Annotated[float, Between(0, 10)] = 0.4

    needs_scale = True

    def rerank(self, candidates: Candidates) -> Array:
        from_hits = candidates.among[: self.hits].copy()
        np.fill_diagonal(from_hits, np.nan)  # A hit is no evidence for itself.
        mean = np.nanmean([candidates.distances, *from_hits], axis=0)
        return candidates.reordered(mean, self.near)
