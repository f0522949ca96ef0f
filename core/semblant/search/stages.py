"""Ranking in stages: quick views see every item, and slow work is kept for the best of those."""

from collections.abc import Sequence

import numpy as np

from semblant.base.arrays import Array
from semblant.index import diffusion, feedback
from semblant.index.examples import SearchQuery
from semblant.index.first_stage import FirstStage
from semblant.index.measure import Measure, rounded
from semblant.index.metric import Metric
from semblant.index.scorer import Scorer
from semblant.index.top import Ranked

# Queries whose shortlists hold no more items than this between them share one matrix.
_SHARED_ITEMS = 1500


class Batch:
    """Some queries on their way through a ranker."""

    def __init__(
        self, metric: Metric, queries: Sequence[SearchQuery], *, include_query: bool
    ) -> None:
        self._queries = queries
        examples = [example for query in queries for example in query.examples]
        metric.require_models(examples)
        self._metric, slow = metric, metric.slow
        self._quick = metric.only([s for s in metric.scorers if s not in slow])
        self._measure = self._quick.measure(examples)
        ends = np.cumsum([len(query.examples) for query in queries]).tolist()
        self._rows = list(map(slice, [0, *ends], ends))
        self._own = [
            [e.item.number for e in (query.unlike if include_query else query.examples) if e.item]
            for query in queries
        ]
        has_scale = metric.fusion is not None and not metric.part
        self._between = [self._quick.between(i.examples) if has_scale else None for i in queries]
        combinations = [
            feedback.by_likelihood(len(query.like))
            if between is None or len(between) == 1
            else feedback.by_posterior(len(query.like), between)
            for query, between in zip(queries, self._between, strict=True)
        ]
        self._first = FirstStage(self._measure, combinations, self._rows, exact=metric.exact)
        self.certain: list[set[int] | None] = [None] * len(queries)
        """For each query, the items that very likely hold it, if a view can tell."""

    def shortlists(self, depth: int, scope: Array | None) -> list[Ranked]:
        """By the quick views: all the items that can end among a query's first `depth`."""
        wanted = self._metric.depth(depth)
        needed = wanted + max(map(len, self._own))
        return [
            Ranked(*(column[~np.isin(ranked.numbers, own)] for column in ranked)).first(wanted)
            if own
            else ranked.first(wanted)
            for ranked, own in zip(self._first.closest(needed, scope), self._own, strict=True)
        ]

    def rank(self, depth: int, scope: Array | None) -> list[Ranked]:
        """The first `depth` items for each query, and all that tie with them."""
        sifted = self._through(self._metric.sifting, self.shortlists(depth, scope))
        return self.finish(sifted, depth)

    def finish(self, sifted: list[Ranked], depth: int) -> list[Ranked]:
        """The last stages of `rank`, which read only the first few items."""
        found = self._through(self._metric.verifying, sifted)
        if self._metric.rerank:
            found = self._reranked(found)
        return [ranked.first(depth) for ranked in found]

    def added_by(self, scorer: Scorer, row: int, seen: Array) -> Array:
        """What a slow view adds to the distance of each of these items."""
        query, certain = self._queries[row], scorer.criterion.certain
        if certain is not None:  # It asks whether an item holds this very part.
            query = SearchQuery([e for e in query.like if e.is_part] or query.like)
        measure = self._metric.only([scorer]).measure(query.examples)
        own = measure.to_items(seen)
        if certain is not None:
            self.certain[row] = set(seen[(own[0] < certain).any(axis=0)].tolist())
        return feedback.by_likelihood(len(query.like))(measure.fused(own))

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
        for n, (query, head, ranked) in enumerate(zip(self._queries, heads, found, strict=True)):
            distances, between = ranked.distances.copy(), self._between[n]
            if len(head) >= diffusion.FEWEST and between is not None:
                if shared is None:
                    to_examples, among = self._graph(head, self._quick.measure(query.examples))
                else:
                    places = np.searchsorted(everything, head)
                    to_examples = shared[0][self._rows[n], places]
                    among = shared[1][places][:, places]
                distances[: len(head)] = diffusion.reranked(
                    distances[: len(head)], to_examples, among, between, len(query.like)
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
