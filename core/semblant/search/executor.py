"""Running a pipeline over an index: the first stage, each re-ranker, and then the promoter."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from semblant.components.placement import Placement
from semblant.components.reranker import Reranked
from semblant.scoring.examples import SearchQuery
from semblant.scoring.index import Index, Request, Selector
from semblant.scoring.top import Ranked, rounded
from semblant.search.candidates import CandidateBatch, QueryCandidates
from semblant.search.pipeline import Pipeline
from semblant.utils import arrays
from semblant.utils.arrays import Array, shaped
from semblant.utils.errors import blame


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
        is_new = (np.diff(self.tiers) != 0) | (np.diff(self.distances) != 0)
        return np.asarray(np.r_[0, is_new.cumsum()][: len(self.numbers)])

    def first(self, k: int, max_distance: float | None = None) -> "SearchResult":
        """The first k that are near enough, and all that tie with them."""
        kept = np.flatnonzero(self.distances <= (np.inf if max_distance is None else max_distance))
        places = self.places[kept]
        kept = kept[places <= places[:k].max(initial=0)]
        numbers, distances = self.numbers[kept], self.distances[kept]
        return replace(self, numbers=numbers, distances=distances, tiers=places[: len(kept)])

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
        order = np.lexsort((self.numbers, distances, tiers))
        order = order[np.isfinite(distances[order])]
        self.numbers, self.distances, self.tiers = (
            self.numbers[order],
            distances[order],
            tiers[order],
        )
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


class Executor:
    """Every search runs here: over a store or shards, and for hits, traces or an evaluation."""

    def __init__(self, index: Index, pipeline: Pipeline) -> None:
        self._index, self._pipeline, self._registry = index, pipeline, index.registry
        self._rerankers = list(map(index.registry.rerankers.build, pipeline.rerankers))

    def run(
        self,
        queries: Sequence[SearchQuery],
        k: int,
        selector: Selector = None,
        *,
        include_query: bool = False,
    ) -> list[SearchResult]:
        """At least each query's first `k` items. `SearchResult.first` cuts off the rest."""
        request = self._request(queries)
        # Enough are left for k, even if each re-ranker drops all that it sees.
        depth = k + sum(reranker.depth for reranker in self._rerankers)
        found = self._first_stage(request, depth, selector, include_query)
        results = [SearchResult(*ranked, np.zeros(len(ranked.numbers), int)) for ranked in found]
        self._rerank(request, results)
        self._promote(request, results, selector, include_query)
        return results

    def _request(self, queries: Sequence[SearchQuery]) -> Request:
        pipeline, spec = self._pipeline, self._pipeline.first_stage
        metric = self._index.metric(pipeline.views, None)
        texts = [[e.text for e in query.like if e.text is not None] for query in queries]
        reads_text = spec and self._registry.first_stages.build(spec).reads_text
        if reads_text and not any(scorer.view.reads_text for scorer in metric.scorers):
            # The words then only choose the candidates, which the other examples rank.
            pictures = ([e for e in query.like if e.text is None] for query in queries)
            queries = [
                replace(q, like=own or q.like) for q, own in zip(queries, pictures, strict=True)
            ]
        request = Request(
            queries, pipeline.first_views, pipeline.fusion, pipeline.feedback, spec, texts
        )
        metric.require_models(request.examples if metric.scorers else ())
        return request

    def _first_stage(
        self, request: Request, depth: int, selector: Selector, include_query: bool
    ) -> list[Ranked]:
        left_out = [
            [e.item.number for e in (query.unlike if include_query else query.examples) if e.item]
            for query in request.queries
        ]

        def closest(request: Request, count: int) -> list[Ranked]:
            found = self._index.search(request, count + max(map(len, left_out)), selector)
            return [r.without(own).first(count) for r, own in zip(found, left_out, strict=True)]

        fuser = self._index.metric(request.views, request.fusion).fuser
        if fuser is None or (shortlist := fuser.fusion.shortlist) is None:
            return closest(request, depth)
        # A rule that needs ranks gets the union of the views' shortlists, scored in every view.
        alone = [replace(request, views=[replace(view, weight=1)]) for view in request.views]
        lists = zip(*(closest(one, max(shortlist, depth)) for one in alone), strict=True)
        unions = [arrays.union(*(r.numbers for r in own)) for own in lists]
        in_views = zip(*(self._combined(one, unions) for one in alone), strict=True)
        return [
            Ranked.of(numbers, rounded(fuser.merge(np.array(own))))
            for numbers, own in zip(unions, in_views, strict=True)
        ]

    def _combined(self, request: Request, numbers: Sequence[Array]) -> list[Array]:
        """Each query's distances to its items in one view, normalised and with its feedback."""
        metric = self._index.metric(request.views, request.fusion)
        feedback = self._registry.feedback.build(request.feedback)
        return [
            rounded(
                metric.combiner(feedback, query)(metric.measure(query.examples).fused([scores]))
            )
            for query, scores in zip(
                request.queries, self._index.score(request, numbers), strict=True
            )
        ]

    def _rerank(self, request: Request, results: Sequence[SearchResult]) -> None:
        fused_weight = sum(view.weight for view in request.views)
        for reranker in self._rerankers:
            depth = reranker.depth
            heads = [Ranked(result.numbers[:depth], result.distances[:depth]) for result in results]
            batch = CandidateBatch(self._index, self._pipeline, request, heads, fused_weight)
            for row, result in enumerate(results):
                if len(result.numbers):
                    with blame(reranker):
                        candidates = QueryCandidates(batch, row, result.placements)
                        result.apply(reranker.rerank(candidates), depth)
            fused_weight += batch.weighted(reranker.view).weight if reranker.view else 0

    def _promote(
        self,
        request: Request,
        results: Sequence[SearchResult],
        selector: Selector,
        include_query: bool,
    ) -> None:
        if (own := self._pipeline.tracing) is None or not (
            spec := self._registry.defaults.promoter
        ):
            return
        promoter, executor = self._registry.promoters.build(spec), Executor(self._index, own)

        def search(query: SearchQuery) -> SearchResult:
            return executor.run([query], 1, selector, include_query=include_query)[0]

        for query, result in zip(request.queries, results, strict=True):
            with blame(promoter):
                promoter.promote(query, result, functools.partial(search, query))
            if np.isnan(result.distances).any():
                self._score_promoted(replace(request, queries=[query], first_stage=None), result)

    def _score_promoted(self, request: Request, result: SearchResult) -> None:
        """Give the items that were promoted from past the ranking's end the distances they had there.

        One that has none, as under a fusion of ranks, counts as far as the last item.
        """
        unscored = np.flatnonzero(np.isnan(result.distances))
        numbers, known = result.numbers[unscored], np.delete(result.distances, unscored)
        result.distances[unscored] = known.max() if len(known) else 1
        fuser = self._index.metric(request.views, request.fusion).fuser
        if fuser is None or fuser.fusion.shortlist is None:
            [scored] = self._index.search(request, len(numbers), np.sort(numbers))
            for number, distance in zip(*scored, strict=True):
                result.distances[result.numbers == number] = distance + result.offset
