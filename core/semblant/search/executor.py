"""Running a pipeline: the first stage, each re-ranker, and then the promoter."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from semblant.components.reranker import Placement, Reranked, Reranker
from semblant.scoring.examples import SearchQuery
from semblant.scoring.metric import Prior, combined, rounded
from semblant.scoring.retrieval import Ranked
from semblant.search.candidates import CandidateBatch, QueryCandidates
from semblant.search.pipeline import Pipeline, RetrievalRequest
from semblant.utils import arrays
from semblant.utils.arrays import Array, shaped
from semblant.utils.errors import blame

if TYPE_CHECKING:
    from semblant.search.snapshot import CollectionSnapshot, Selector


@dataclass
class SearchResult:
    """One query's items in their order, and what the stages have found out, by item number."""

    numbers: Array
    distances: Array
    """They need not ascend, as a promoted item keeps its own."""
    tiers: Array
    """Ascending. Items are in order of tier, and only then of distance."""
    contains: set[int] | None = None
    """None unless a re-ranker can tell."""
    boxes: dict[int, Array] = field(default_factory=dict)
    placements: dict[int, Placement] = field(default_factory=dict)
    offset: float = 0.0
    """What re-rankers have added to the distances of the items past their depths."""

    @property
    def places(self) -> Array:
        """Ascending, and equal for items that tie."""
        tiers, distances, is_new = self.tiers, self.distances, np.zeros(len(self.numbers), bool)
        is_new[1:] = (tiers[1:] != tiers[:-1]) | (distances[1:] != distances[:-1])
        return is_new.cumsum()

    def first(self, k: int, max_distance: float | None = None) -> SearchResult:
        """The first k and all that tie with them, up to the last item that is near enough."""
        near = np.flatnonzero(self.distances <= (np.inf if max_distance is None else max_distance))
        places = self.places[: near.max(initial=-1) + 1]
        end = np.count_nonzero(places <= places[:k].max(initial=0))
        numbers, distances = self.numbers[:end], self.distances[:end]
        return replace(self, numbers=numbers, distances=distances, tiers=places[:end])

    def promote(self, promoted: Sequence[int], behind: Collection[int] = ()) -> None:
        """Move items, in this order, ahead of all but those `behind`. Any that lead already stay."""
        places, end = self.places, len(self.numbers)
        passed = places[~np.isin(self.numbers, [*promoted, *behind])]
        at = int(places.searchsorted(passed[0])) if len(passed) else end
        moved = np.array([n for n in promoted if n not in self.numbers[:at]], dtype=int)
        own = dict(zip(self.numbers.tolist(), self.distances.tolist(), strict=True))
        rest = at + np.flatnonzero(~np.isin(self.numbers[at:], moved))
        self.numbers = np.r_[self.numbers[:at], moved, self.numbers[rest]]
        distances = [own.get(number, np.nan) for number in moved.tolist()]
        self.distances = np.r_[self.distances[:at], distances, self.distances[rest]]
        self.tiers = np.r_[
            places[:at], end + np.arange(len(moved)), end + len(moved) + places[rest]
        ]

    def apply(self, returned: Array | Reranked, depth: int) -> None:
        """Take in what a re-ranker gave for the first `depth` items. The others stay behind them."""
        found = returned if isinstance(returned, Reranked) else Reranked(returned)
        head, rest = self.numbers[:depth], self.distances[depth:] + found.offset
        new = shaped(found.distances, head.shape, known=True).astype(float)
        farthest = new[np.isfinite(new)].max(initial=-np.inf)
        overlap = max(farthest - rest[0], 0) if len(rest) else 0
        self.offset += found.offset + overlap
        distances = rounded(np.r_[new, rest + overlap])
        tiers = np.r_[np.zeros(len(head), dtype=int), self.tiers[depth:] + (overlap > 0)]
        order = arrays.ranking(distances, self.numbers)
        order = order[tiers[order].argsort(stable=True)]
        order = order[np.isfinite(distances[order])]
        self.numbers = self.numbers[order]
        self.distances, self.tiers = distances[order], tiers[order]
        if found.contains is not None:
            confirmed = head[shaped(found.contains, head.shape).astype(bool)]
            self.contains = (self.contains or set()) | set(confirmed.tolist())
        if found.boxes is not None:
            boxes = zip(head.tolist(), found.boxes, strict=True)
            self.boxes |= {n: shaped(box, (4,), known=True) for n, box in boxes if box is not None}
        if found.placements is not None:
            for number, placement in zip(head.tolist(), found.placements, strict=True):
                self.placements.pop(number, None)
                self.placements |= {number: placement} if placement else {}


@dataclass(frozen=True)
class Executor:
    """Every search runs here: over a store or shards, and for hits, traces or an evaluation."""

    snapshot: CollectionSnapshot
    pipeline: Pipeline
    selector: Selector
    prior: Prior | None
    include_query: bool

    def run(self, queries: Sequence[SearchQuery], k: int) -> list[SearchResult]:
        request = self._request(queries)
        rerankers = list(map(self.snapshot.registry.rerankers.build, self.pipeline.rerankers))
        # Enough are left for k, even if each re-ranker drops all that it sees.
        found = self._retrieve(request, k + sum(reranker.depth for reranker in rerankers))
        results = [SearchResult(*ranked, np.zeros(len(ranked.numbers), int)) for ranked in found]
        self._rerank(request, rerankers, results)
        self._promote(request, results)
        return results

    def _request(self, queries: Sequence[SearchQuery]) -> RetrievalRequest:
        pipeline, spec = self.pipeline, self.pipeline.first_stage
        metric = self.snapshot.metric_of(pipeline)
        texts = [[e.text for e in q.terms or q.like if e.text is not None] for q in queries]
        reads_text = spec and self.snapshot.registry.first_stages.build(spec).reads_text
        if reads_text and not any(scorer.view.reads_text for scorer in metric.scorers):
            # The words then only choose the candidates, which the other examples rank.
            queries = [
                replace(query, like=[e for e in query.like if e.text is None] or query.like)
                for query in queries
            ]
        stages = spec, pipeline.first_views, pipeline.fusion, pipeline.feedback
        request = RetrievalRequest(queries, texts, *stages, self.prior)
        metric.require_models(request.examples if metric.scorers else ())
        return request

    def _retrieve(self, request: RetrievalRequest, depth: int) -> list[Ranked]:
        left_out = [
            [e.item.number for e in (q.unlike if self.include_query else q.examples) if e.item]
            for q in request.queries
        ]

        def closest(request: RetrievalRequest, count: int) -> list[Ranked]:
            found = self.snapshot.retrieve(request, count + max(map(len, left_out)), self.selector)
            return [r.without(own).first(count) for r, own in zip(found, left_out, strict=True)]

        metric = self.snapshot.metric_of(request)
        if metric.fusion is None or (shortlist := metric.fusion.shortlist) is None:
            return closest(request, depth)
        # A fusion of ranks gets the union of the views' shortlists, scored in every view.
        alone = [replace(request, views=[replace(view, weight=1)]) for view in request.views]
        lists = zip(*(closest(one, max(shortlist, depth)) for one in alone), strict=True)
        unions = [arrays.union(*(r.numbers for r in own)) for own in lists]
        by_view = zip(*(self._in_one_view(one, unions) for one in alone), strict=True)
        return [
            Ranked.of(numbers, rounded(metric.weighted_fusion.merge(np.array(own))))
            for numbers, own in zip(unions, by_view, strict=True)
        ]

    def _in_one_view(self, request: RetrievalRequest, numbers: Sequence[Array]) -> Iterator[Array]:
        """Each query's distances to its items, normalised and with its feedback."""
        metric = self.snapshot.metric_of(request)
        feedback = self.snapshot.registry.feedback.build(request.feedback)
        for query, own in zip(request.queries, self.snapshot.score(request, numbers), strict=True):
            normalised = metric.fused(metric.encode(query.examples), [own])
            yield rounded(combined(feedback, normalised, metric.for_feedback(query)))

    def _rerank(
        self, request: RetrievalRequest, rerankers: list[Reranker], results: list[SearchResult]
    ) -> None:
        fused_weight = sum(view.weight for view in request.views)
        for reranker in rerankers:
            depth = reranker.depth
            heads = [Ranked(result.numbers[:depth], result.distances[:depth]) for result in results]
            batch = CandidateBatch(self.snapshot, self.pipeline, request, heads, fused_weight)
            for row, result in enumerate(results):
                if len(result.numbers):
                    with blame(reranker):
                        candidates = QueryCandidates(batch, row, result.placements)
                        result.apply(reranker.rerank(candidates), depth)
            fused_weight += batch.weighted(reranker.view).weight if reranker.view else 0

    def _promote(self, request: RetrievalRequest, results: list[SearchResult]) -> None:
        registry, tracing = self.snapshot.registry, self.pipeline.tracing
        if tracing is None or not (spec := self.pipeline.promoter or registry.defaults.promoter):
            return
        promoter = registry.promoters.build(spec)

        def search(query: SearchQuery) -> SearchResult:
            return replace(self, pipeline=tracing).run([query], 1)[0]

        for query, result in zip(request.queries, results, strict=True):
            with blame(promoter):
                promoter.promote(query, result, functools.partial(search, query))
            if np.isnan(result.distances).any():
                self._score_promoted(replace(request, queries=[query], first_stage=None), result)

    def _score_promoted(self, request: RetrievalRequest, result: SearchResult) -> None:
        """Score the items that were promoted from past the ranking's end.

        One that cannot be, as under a fusion of ranks, counts as far as the last item.
        """
        unscored = np.flatnonzero(np.isnan(result.distances))
        numbers, known = result.numbers[unscored], np.delete(result.distances, unscored)
        result.distances[unscored] = known.max() if len(known) else 1
        fusion = self.snapshot.metric_of(request).fusion
        if fusion is None or fusion.shortlist is None:
            [scored] = self.snapshot.retrieve(request, len(numbers), np.sort(numbers))
            for number, distance in zip(*scored, strict=True):
                result.distances[result.numbers == number] = distance + result.offset
