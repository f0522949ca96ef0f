"""Ranking in stages: quick views see every item, and slow work is kept for the best of those."""

from collections.abc import Sequence

import numpy as np

from semblant.arrays import Array
from semblant.ranking import diffusion, feedback
from semblant.ranking.examples import Inquiry
from semblant.ranking.first_stage import FirstStage
from semblant.ranking.measure import Measure, rounded
from semblant.ranking.ranker import Ranker
from semblant.ranking.scorer import Scorer
from semblant.ranking.top import Ranked

# Queries whose shortlists hold no more items than this between them share one matrix.
_SHARED_ITEMS = 1500


class Batch:
    """Some queries on their way through a ranker."""

    def __init__(
        self, ranker: Ranker, inquiries: Sequence[Inquiry], *, include_query: bool
    ) -> None:
        self._inquiries = inquiries
        examples = [example for inquiry in inquiries for example in inquiry.examples]
        ranker.require_models(examples)
        self._ranker, slow = ranker, ranker.slow
        self._quick = ranker.only([s for s in ranker.scorers if s not in slow])
        self._measure = self._quick.measure(examples)
        ends = np.cumsum([len(inquiry.examples) for inquiry in inquiries]).tolist()
        self._rows = list(map(slice, [0, *ends], ends))
        self._own = [
            [
                e.item.number
                for e in (inquiry.unlike if include_query else inquiry.examples)
                if e.item
            ]
            for inquiry in inquiries
        ]
        has_scale = ranker.fusion is not None and not ranker.part
        self._between = [self._quick.between(i.examples) if has_scale else None for i in inquiries]
        combinations = [
            feedback.by_likelihood(len(inquiry.like))
            if between is None or len(between) == 1
            else feedback.by_posterior(len(inquiry.like), between)
            for inquiry, between in zip(inquiries, self._between, strict=True)
        ]
        self._first = FirstStage(self._measure, combinations, self._rows, exact=ranker.exact)
        self.certain: list[set[int] | None] = [None] * len(inquiries)
        """For each query, the items that very likely hold it, if a view can tell."""

    def shortlists(self, depth: int, scope: Array | None) -> list[Ranked]:
        """By the quick views: all the items that can end among a query's first `depth`."""
        wanted = self._ranker.depth(depth)
        needed = wanted + max(map(len, self._own))
        return [
            Ranked(*(column[~np.isin(ranked.numbers, own)] for column in ranked)).first(wanted)
            if own
            else ranked.first(wanted)
            for ranked, own in zip(self._first.closest(needed, scope), self._own, strict=True)
        ]

    def rank(self, depth: int, scope: Array | None) -> list[Ranked]:
        """The first `depth` items for each query, and all that tie with them."""
        sifted = self._through(self._ranker.sifting, self.shortlists(depth, scope))
        return self.finish(sifted, depth)

    def finish(self, sifted: list[Ranked], depth: int) -> list[Ranked]:
        """The last stages of `rank`, which read only the first few items."""
        found = self._through(self._ranker.verifying, sifted)
        if self._ranker.rerank:
            found = self._reranked(found)
        return [ranked.first(depth) for ranked in found]

    def added_by(self, scorer: Scorer, query: int, seen: Array) -> Array:
        """What a slow view adds to the distance of each of these items."""
        inquiry, certain = self._inquiries[query], scorer.criterion.certain
        if certain is not None:  # It asks whether an item holds this very part.
            inquiry = Inquiry([e for e in inquiry.like if e.is_part] or inquiry.like)
        measure = self._ranker.only([scorer]).measure(inquiry.examples)
        own = measure.to_items(seen)
        if certain is not None:
            self.certain[query] = set(seen[(own[0] < certain).any(axis=0)].tolist())
        return feedback.by_likelihood(len(inquiry.like))(measure.fused(own))

    def _through(self, scorers: Sequence[Scorer], found: list[Ranked]) -> list[Ranked]:
        for scorer in scorers:
            seen = slice(scorer.criterion.shortlist)
            found = [
                refined(ranked, self.added_by(scorer, query, ranked.numbers[seen]))
                for query, ranked in enumerate(found)
            ]
        return found

    def _reranked(self, found: list[Ranked]) -> list[Ranked]:
        heads = [ranked.numbers[: diffusion.SHORTLIST] for ranked in found]
        everything = np.unique(np.concatenate(heads))
        shared = (
            self._graph(everything, self._measure) if len(everything) <= _SHARED_ITEMS else None
        )
        reranked = []
        for n, (inquiry, head, ranked) in enumerate(
            zip(self._inquiries, heads, found, strict=True)
        ):
            distances, between = ranked.distances.copy(), self._between[n]
            if len(head) >= diffusion.FEWEST and between is not None:
                if shared is None:
                    to_examples, among = self._graph(head, self._quick.measure(inquiry.examples))
                else:
                    places = np.searchsorted(everything, head)
                    to_examples = shared[0][self._rows[n], places]
                    among = shared[1][places][:, places]
                distances[: len(head)] = diffusion.reranked(
                    distances[: len(head)], to_examples, among, between, len(inquiry.like)
                )
            reranked.append(Ranked.of(ranked.numbers, rounded(distances)))
        return reranked

    def _graph(self, numbers: Array, measure: Measure) -> tuple[Array, Array]:
        assert measure.fusion is not None
        among = measure.fusion.add(measure.fusion.among(measure.scorers, numbers))
        return measure.fused(measure.to_items(numbers)), among


def refined(ranked: Ranked, added: Array) -> Ranked:
    """With a slow view's distances to the first items. The others get the worst that it gave."""
    padded = np.full(len(ranked.numbers), np.nan)
    padded[: len(added)] = added
    padded[np.isnan(padded)] = padded[np.isfinite(padded)].max(initial=0)
    return Ranked.of(ranked.numbers, rounded(ranked.distances + padded))
