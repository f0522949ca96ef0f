"""The first stages. Every search loads this file, so the indexes are imported only when needed."""

from collections.abc import Iterator, Sequence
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

LARGE = 8192
"""From this many items on, a float32 copy of a view is worth its space."""
VERY_LARGE = 250_000
FEWEST = 8192
"""If a filter keeps fewer items than this, they are all scanned."""


@dataclass(frozen=True)
class Float32(FirstStage):
    """Scans a large view's linear terms in float32, and gives the hits that float64 would."""

    is_exact = True

    def shortlists(self, retrieval: Retrieval) -> list[Ranked] | None:
        if not _are_linear(retrieval.metric.scorers, LARGE):
            return None
        from semblant_approximate import float32

        return float32.shortlists(retrieval)

    def prepare(self, snapshot: CollectionSnapshot) -> None:
        # An item added past the watermark changes no file, and raises both of a view's counts by one.
        manifest = snapshot.manifest
        views = [(v.key, v.hidden, v.calibration, v.changed - v.count) for v in manifest.views]
        version = manifest.cache_watermark, *views
        snapshot.cache.get("float32 prepared", lambda: self._write(snapshot), version)

    def _write(self, snapshot: CollectionSnapshot) -> None:
        for scorers in _default_scorers(snapshot, LARGE):
            from semblant_approximate import float32

            for scorer in scorers:
                float32.segments_of(scorer)


@dataclass(frozen=True)
class Approximate(FirstStage):
    """Shortlists from an inverted file: a shortlister's for one view, and one of sketches for several."""

    def suits(self, count: int) -> bool:
        return count >= VERY_LARGE

    def shortlists(self, retrieval: Retrieval) -> list[Ranked] | None:
        scorers = retrieval.metric.scorers
        is_narrow = retrieval.scope is not None and retrieval.size < FEWEST
        if retrieval.has_feedback or is_narrow or not _are_linear(scorers, VERY_LARGE):
            return None
        from semblant_approximate import fused_lists, one_view

        return fused_lists.shortlists(retrieval) if scorers[1:] else one_view.shortlists(retrieval)

    def prepare(self, snapshot: CollectionSnapshot) -> None:
        for scorers in _default_scorers(snapshot, VERY_LARGE):
            self._write(scorers)

    def rows(self, scorer: Scorer, numbers: Array) -> tuple[Array, Arrays]:
        from semblant_approximate import rows

        return rows.read(scorer, numbers)

    def _write(self, scorers: Sequence[Scorer]) -> None:
        from semblant_approximate import fused_lists, one_view, rows

        if scorers[1:] and fused_lists.suits(scorers):
            fused_lists.opened(scorers)
        elif not scorers[1:] and (shortlister := one_view.shortlister_for(scorers[0])):
            one_view.opened(shortlister, scorers[0])
        for scorer in scorers:
            if self.suits(scorer.stored.count):
                rows.copies(scorer)


def _are_linear(scorers: Sequence[Scorer], least: int) -> bool:
    """Whether all are linear, and one has at least so many items."""
    is_linear = all(isinstance(scorer.criterion, LinearCriterion) for scorer in scorers)
    return is_linear and any(scorer.stored.count >= least for scorer in scorers)


def _default_scorers(snapshot: CollectionSnapshot, least: int) -> Iterator[list[Scorer]]:
    """The linear ones of a search for a whole picture, and then for a part, if they are that large."""
    for part in (False, True) if len(snapshot) >= least else ():
        pipeline = snapshot.plan({"part": part, "trace": False}, warns=False)
        scorers = snapshot.metric_of(pipeline).scorers
        linear = [scorer for scorer in scorers if isinstance(scorer.criterion, LinearCriterion)]
        if _are_linear(linear, least):
            yield linear
