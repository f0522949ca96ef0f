"""Queries in, hits out."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np

from semblant.base import arrays
from semblant.base.arguments import texts_of
from semblant.base.errors import InputError
from semblant.base.reports import Progress
from semblant.index.examples import SearchQuery
from semblant.index.protocol import Index
from semblant.search import boxes, explanation
from semblant.search.executor import Executor, Result
from semblant.search.hits import Hit, HitFiles, Hits, Rankings
from semblant.search.options import SearchOptions, check
from semblant.search.pipeline import Pipeline
from semblant.search.searcher import Searcher
from semblant.storage.scope import narrowed

DEFAULT_K = 10

log = logging.getLogger(__name__)


def plan(searcher: Searcher, queries: Sequence[SearchQuery], options: SearchOptions) -> Pipeline:
    check(options)
    pipeline = searcher.plan(options, queries)
    if options.get("priors") is not None:
        scorers = searcher.index().metric(pipeline.views, None).scorers
        if not any(scorer.criterion.prior_weight for scorer in scorers):
            better = searcher.registry.defaults.prior_criterion
            raise InputError(f"{scorers[0].spec} takes no priors; use the criterion {better}")
    return pipeline


def search(
    searcher: Searcher, queries: Sequence[SearchQuery], options: SearchOptions, progress: Progress
) -> Rankings:
    if not all(query.like for query in queries):
        raise InputError("there is nothing to search for; give an image, words or a vector")
    check(options)
    within = narrowed(options.get("within"), options.get("where"))
    if not (count := searcher.snapshot.manifest.count):
        log.warning("the collection is empty; fill it with `semblant index FOLDER`")
        return Rankings(Hits([], query) for query in queries)
    pipeline, prior = plan(searcher, queries, options), searcher.prior(options)
    selector, rankings = searcher.selector(within), Rankings()
    k = min((options.get("k") or DEFAULT_K) + (options.get("offset") or 0), count)
    files = HitFiles()
    include_query, closest = options.get("include_query", False), np.inf
    for start in range(0, len(queries), searcher.batch_size):
        batch = queries[start : start + searcher.batch_size]
        index = searcher.index(batch, prior)
        executor = Executor(searcher.workspace, index, pipeline)
        found = executor.run(batch, k, selector, include_query=include_query)
        answered = list(zip(batch, found, strict=True))
        rankings += _hits(searcher, index, pipeline, answered, k, options, files)
        closest = min(closest, *(r.ranked.distances.min(initial=np.inf) for r in found))
        progress("Searching", len(rankings), len(queries))
    if closest < np.inf and not any(rankings) and not options.get("offset"):
        _explain_emptiness(searcher, pipeline, closest)
    return rankings


def _hits(
    searcher: Searcher,
    index: Index,
    pipeline: Pipeline,
    found: Sequence[tuple[SearchQuery, Result]],
    k: int,
    options: SearchOptions,
    files: HitFiles,
) -> Iterator[Hits]:
    snapshot, offset = index.snapshot, options.get("offset") or 0
    fields = [*map(snapshot.fields.require, texts_of(options.get("fields"), "fields"))]
    limit, explain = options.get("max_distance"), options.get("explain")
    views = [*(pipeline.views if explain else ()), *filter(None, [pipeline.locator])]
    numbers = arrays.union(*(result.ranked.numbers for _, result in found))
    index.read(numbers, [view.view for view in views])
    known = {item.number: item for item in index.snapshot.items.get(numbers)}
    shown = snapshot.fields.get(numbers, fields) if fields else {}
    for query, result in found:
        pairs = zip(result.ranked.distances.tolist(), result.ranked.numbers.tolist(), strict=True)
        near = [(distance, known[n]) for distance, n in pairs if limit is None or distance <= limit]
        best = sorted(near, key=lambda pair: (pair[0], pair[1].id))[offset:k]
        items, places, shares = [item for _, item in best], result.boxes, {}
        verdicts = {n: placement.verdict for n, placement in result.placements.items()}
        if pipeline.locator:
            sources = (n for n, verdict in verdicts.items() if verdict == "source")
            places |= {n: boxes.around(result.placements[n].in_item) for n in sources}
        if pipeline.locator and (unplaced := [i for i in items if i.number not in places]):
            places |= boxes.locate(
                index.snapshot, searcher.registry, pipeline.locator, query, unplaced
            )
        if explain and items:
            shares = explanation.of(index.metric(pipeline.views, pipeline.fusion), query, items)
        hits = (
            Hit(
                rank,
                item.id,
                index.snapshot.items.file(item),
                distance,
                boxes.in_pixels(places[item.number], item) if item.number in places else None,
                None if result.contains is None else item.number in result.contains,
                shares.get(item.number),
                verdicts.get(item.number),
                snapshot.items.address(item),
                shown.get(item.number),
            )
            for rank, (distance, item) in enumerate(best, start=offset + 1)
        )
        for item in items:
            files.add(item, snapshot.items)
        is_verified = result.contains is not None
        yield Hits(
            hits,
            query,
            is_verified=is_verified,
            pipeline=pipeline,
            files=files,
            caveats=searcher.caveats,
        )
        for example in query.examples:
            example.release()


def _explain_emptiness(searcher: Searcher, pipeline: Pipeline, closest: float) -> None:
    """A limit that suits the common scale, where 1 is typical, can mean nothing on another."""
    if pipeline.fusion is None or searcher.registry.fusions.build(pipeline.fusion).far is None:
        log.warning(
            "the closest item is at %.4g, past the greatest distance; a search for a part, or in "
            "one view, has its own scale, not the one from 0 to 1 of fused whole images",
            closest,
        )
