"""The first stage. Every search loads this file, so the indexes are imported only when needed."""

from collections.abc import Sequence
from dataclasses import dataclass

from semblant import (
    Array,
    Arrays,
    CollectionSnapshot,
    FirstStage,
    LinearCriterion,
    Ranked,
    Retrieval,
    Scorer,
)

VERY_LARGE = 250_000
FEWEST = 8192
"""If a filter keeps fewer items than this, they are all scanned."""


@dataclass(frozen=True)
class Approximate(FirstStage):
    """Shortlists from an inverted file: a shortlister's for one view, and one of sketches for several."""

    def suits(self, count: int) -> bool:
        return count >= VERY_LARGE

    def shortlists(self, retrieval: Retrieval) -> list[Ranked] | None:
        scorers = retrieval.metric.scorers
        is_narrow = retrieval.scope is not None and retrieval.size < FEWEST
        if retrieval.has_feedback or is_narrow or not self._has_index(scorers):
            return None
        from semblant_approximate import fused_lists, one_view

        return fused_lists.shortlists(retrieval) if scorers[1:] else one_view.shortlists(retrieval)

    def prepare(self, snapshot: CollectionSnapshot) -> None:
        for part in (False, True) if self.suits(len(snapshot)) else ():
            scorers = snapshot.index().metric(snapshot.plan({"part": part}).views, None).scorers
            scorers = [s for s in scorers if isinstance(s.criterion, LinearCriterion)]
            if self._has_index(scorers):
                self._write(scorers)

    def rows(self, scorer: Scorer, numbers: Array) -> tuple[Array, Arrays]:
        from semblant_approximate import rows

        return rows.read(scorer, numbers)

    def _has_index(self, scorers: Sequence[Scorer]) -> bool:
        is_linear = all(isinstance(scorer.criterion, LinearCriterion) for scorer in scorers)
        return is_linear and any(self.suits(scorer.stored.count) for scorer in scorers)

    def _write(self, scorers: Sequence[Scorer]) -> None:
        from semblant_approximate import fused_lists, one_view, rows

        if scorers[1:] and fused_lists.suits(scorers):
            fused_lists.opened(scorers)
        elif not scorers[1:] and (shortlister := one_view.shortlister_for(scorers[0])):
            one_view.opened(shortlister, scorers[0])
        for scorer in scorers:
            if self.suits(scorer.stored.count):
                rows.copies(scorer)
