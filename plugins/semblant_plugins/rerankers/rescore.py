"""Stages for views that are too slow to see every item."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from semblant import Array, Between, Candidates, Reranked, Reranker, SpecError


@dataclass(frozen=True)
class Rescore(Reranker):
    """Fuses one more view into the distances of the closest items."""

    view: str = field()
    depth: Annotated[int, Between(1, 10**9)] = 2000

    def rerank(self, candidates: Candidates) -> Reranked:
        return _fused_in(candidates, self.view)


@dataclass(frozen=True)
class Verify(Rescore):
    """As `rescore`, and marks the items within the criterion's match threshold as holding the query."""

    depth: Annotated[int, Between(1, 10**9)] = 32

    def rerank(self, candidates: Candidates) -> Reranked:
        if (threshold := candidates.criterion(self.view).certain) is None:
            raise SpecError(f"the criterion of {self.view} has no match threshold; use rescore")
        # The question is whether an item holds this very part, so other examples have no say.
        liked = candidates.examples.is_liked
        parts = liked & candidates.examples.is_part
        sought = parts if parts.any() else liked
        scores = candidates.scores(self.view, examples=sought)
        contains = np.asarray((scores < threshold).any(axis=0))
        return _fused_in(candidates, self.view, sought, contains)


def _fused_in(
    candidates: Candidates, view: str, examples: Array | None = None, contains: Array | None = None
) -> Reranked:
    """An item that the view lacks, or that lies past the depth, gets the worst that the view gave."""
    added = candidates.with_view(view, examples) - candidates.distances
    worst = float(added[np.isfinite(added)].max(initial=0))
    distances = candidates.distances + np.where(np.isnan(added), worst, added)
    return Reranked(distances, contains, offset=worst)
