"""Running a pipeline over an index: the first stage, then each re-ranker."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array, shaped
from semblant.base.errors import blame
from semblant.components.placement import Placement
from semblant.components.reranker import Reranked, Reranker
from semblant.index.combiner import Combiner
from semblant.index.examples import SearchQuery
from semblant.index.measure import rounded
from semblant.index.protocol import Index, Request, Selector
from semblant.index.top import Ranked
from semblant.search.candidates import QueryCandidates, Stage
from semblant.search.pipeline import Pipeline
from semblant.storage.workspace import Workspace


@dataclass
class Result:
    """One query's ranking, and what re-rankers have found out, by item number."""

    ranked: Ranked
    contains: set[int] | None = None
    """None unless a re-ranker can tell."""
    boxes: dict[int, Array] = field(default_factory=dict)
    placements: dict[int, Placement] = field(default_factory=dict)


class Executor:
    def __init__(self, workspace: Workspace, index: Index, pipeline: Pipeline) -> None:
        self._workspace, self._index, self._pipeline = workspace, index, pipeline
        self._rerankers = list(map(workspace.registry.rerankers.build, pipeline.rerankers))
        self._feedback = workspace.registry.feedback.build(pipeline.feedback)

    def run(
        self, queries: Sequence[SearchQuery], k: int, selector: Selector, *, include_query: bool
    ) -> list[Result]:
        """Each query's first `k` items, and all that tie with them."""
        results = self._stages(queries, k, selector, include_query)
        if tracing := self._pipeline.tracing:
            tracer = Executor(self._workspace, self._index, tracing)
            for query, result in zip(queries, results, strict=True):
                if query.is_traceable:
                    _put_first(tracer.trace(query, selector, include_query=include_query), result)
        return [replace(result, ranked=result.ranked.first(k)) for result in results]

    def trace(
        self, query: SearchQuery, selector: Selector, *, include_query: bool
    ) -> dict[int, Placement]:
        """By item number, the placements that have a verdict: the sources first, each kind in order."""
        [result] = self._stages([query], 1, selector, include_query)
        placed = [n for n in result.ranked.numbers.tolist() if n in result.placements]
        return {
            number: result.placements[number]
            for verdict in ("source", "related")
            for number in placed
            if result.placements[number].verdict == verdict
        }

    def _stages(
        self, queries: Sequence[SearchQuery], k: int, selector: Selector, include_query: bool
    ) -> list[Result]:
        pipeline = self._pipeline
        request = Request(
            queries, pipeline.first_stage, pipeline.fusion, pipeline.feedback, pipeline.exact
        )
        self._index.metric(pipeline.views, None).require_models(request.examples)
        left_out = [
            [e.item.number for e in (query.unlike if include_query else query.examples) if e.item]
            for query in queries
        ]
        # Enough are left for k, even if each re-ranker drops all that it sees.
        depth = k + sum(reranker.depth for reranker in self._rerankers)
        results = list(map(Result, self._first_stage(request, depth, selector, left_out)))
        fused_weight = sum(view.weight for view in request.views)
        for reranker in self._rerankers:
            heads = [result.ranked.head(reranker.depth) for result in results]
            stage = Stage(self._workspace, self._index, pipeline, request, heads, fused_weight)
            for row, result in enumerate(results):
                if len(result.ranked.numbers):
                    with blame(reranker):
                        candidates = QueryCandidates(stage, row, result.placements)
                        _apply(reranker.rerank(candidates), reranker, result)
            fused_weight += stage.weighted(reranker.view).weight if reranker.view else 0
        return results

    def _first_stage(
        self, request: Request, depth: int, selector: Selector, left_out: Sequence[Sequence[int]]
    ) -> list[Ranked]:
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
            Ranked.of(numbers, rounded(fuser.merge(np.array(own)))).first(depth)
            for numbers, own in zip(unions, in_views, strict=True)
        ]

    def _combined(self, request: Request, numbers: Sequence[Array]) -> list[Array]:
        """Each query's distances to its items in one view, normalised and with its feedback."""
        metric = self._index.metric(request.views, request.fusion)
        combined = []
        for query, scores in zip(request.queries, self._index.score(request, numbers), strict=True):
            normalised = metric.measure(query.examples).fused([scores])
            combined.append(rounded(Combiner.of(self._feedback, query, metric)(normalised)))
        return combined


def _apply(returned: Array | Reranked, reranker: Reranker, result: Result) -> None:
    found = returned if isinstance(returned, Reranked) else Reranked(returned)
    numbers, distances = result.ranked
    head, rest = numbers[: reranker.depth], distances[reranker.depth :] + found.offset
    new = shaped(found.distances, head.shape, known=True).astype(float)
    if len(rest) and (farthest := new[np.isfinite(new)].max(initial=-np.inf)) > rest[0]:
        rest += farthest - rest[0] + 1e-9 * abs(farthest)
    result.ranked = Ranked.of(numbers, rounded(np.r_[new, rest]))
    if found.contains is not None:
        confirmed = head[shaped(found.contains, head.shape).astype(bool)]
        result.contains = (result.contains or set()) | set(confirmed.tolist())
    if found.boxes is not None:
        boxes = zip(head.tolist(), found.boxes, strict=True)
        result.boxes |= {n: shaped(box, (4,), known=True) for n, box in boxes if box is not None}
    if found.placements is not None:
        for number, placement in zip(head.tolist(), found.placements, strict=True):
            result.placements.pop(number, None)
            result.placements |= {number: placement} if placement else {}


def _put_first(traced: dict[int, Placement], result: Result) -> None:
    """But a source of a mere piece of the query stays behind the hits that contain all of it."""
    result.placements |= traced
    sources = [n for n, placement in traced.items() if placement.verdict == "source"]
    pieces = [n for n in sources if result.contains and _share_of_query(traced[n]) < 0.5]
    wholes = [n for n in sources if n not in pieces]
    if result.contains is not None:
        result.contains |= set(wholes)
    result.ranked = _promoted(result.ranked, wholes, behind=())
    result.ranked = _promoted(result.ranked, pieces, behind=[*(result.contains or ())])


def _promoted(ranked: Ranked, sources: Sequence[int], *, behind: Sequence[int]) -> Ranked:
    """Sources keep their own distances if those lead, and otherwise come just ahead of the rest."""
    if not sources:
        return ranked
    rest, own = ranked.without(sources), dict(zip(*ranked, strict=True))
    passed = rest.without(behind).distances
    ceiling = passed[0] if len(passed) else ranked.distances.max(initial=1)
    ahead = ceiling - 1e-9 * abs(ceiling) * np.arange(len(sources), 0, -1)
    distances = np.minimum(ahead, [own.get(number, np.inf) for number in sources])
    return Ranked.of(np.r_[sources, rest.numbers], np.r_[distances, rest.distances])


def _share_of_query(placement: Placement) -> float:
    x, y = placement.in_query.T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)
