"""The first stages. Every search loads this file, so the indexes are imported only when needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from semblant import Array, Arrays, FirstStage, LinearCriterion, Ranked, Retrieval, Scorer

LARGE = 8192
"""From this many items on, a float32 copy of a view is worth its space."""
VERY_LARGE = 250_000
FEWEST = 2048
"""If a filter keeps fewer items than this, they are all scanned."""


@runtime_checkable
class ByParts(Protocol):
    """A criterion that falls as the highest cosine of an encoded query to an item's parts rises."""

    def parts(self, block: Arrays) -> Array:
        """Unit vectors `(n, parts, d)`, from a prepared block."""


@dataclass(frozen=True)
class Float32(FirstStage):
    """Scans a large view's linear terms in float32, and gives the hits that float64 would."""

    is_exact = True

    def shortlists(self, retrieval: Retrieval) -> list[Ranked] | None:
        if not _are_linear(retrieval.metric.scorers, LARGE):
            return None
        from semblant_approximate import float32

        return float32.shortlists(retrieval)

    def index(self, scorers: Sequence[Scorer]) -> bool:
        if not _are_linear(scorers, LARGE):
            return False
        from semblant_approximate import float32

        for scorer in scorers:
            float32.segments_of(scorer)
        return True


@dataclass(frozen=True)
class Approximate(FirstStage):
    """Shortlists from an inverted file: a shortlister's for one view, and one of sketches for several."""

    def suits(self, count: int) -> bool:
        return count >= VERY_LARGE

    def shortlists(self, retrieval: Retrieval) -> list[Ranked] | None:
        scorers = retrieval.metric.scorers
        if (retrieval.scope is not None and retrieval.size < FEWEST) or not _have_lists(scorers):
            return None
        from semblant_approximate import fused_lists, one_view

        return fused_lists.shortlists(retrieval) if scorers[1:] else one_view.shortlists(retrieval)

    def index(self, scorers: Sequence[Scorer]) -> bool:
        if not _have_lists(scorers):
            return False
        from semblant_approximate import fused_lists, one_view

        if scorers[1:]:
            return fused_lists.suits(scorers) and bool(fused_lists.opened(scorers))
        shortlister = one_view.shortlister_for(scorers[0])
        return shortlister is not None and bool(one_view.opened(shortlister, scorers[0]))


def _have_lists(scorers: Sequence[Scorer]) -> bool:
    is_by_parts = len(scorers) == 1 and isinstance(scorers[0].criterion, ByParts)
    return is_by_parts or _are_linear(scorers, VERY_LARGE)


def _are_linear(scorers: Sequence[Scorer], least: int) -> bool:
    """Whether all are linear, and one has at least so many items."""
    is_linear = all(isinstance(scorer.criterion, LinearCriterion) for scorer in scorers)
    return is_linear and any(scorer.stored.count >= least for scorer in scorers)
