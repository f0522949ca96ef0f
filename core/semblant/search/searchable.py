"""`search`, `search_each` and `plan`, which a collection and its shards have alike.

`_search` is one search from its queries to its hits.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from semblant.bundled import SearchableMembers
from semblant.images.arguments import Images, Regions
from semblant.images.reader import Box
from semblant.plugins.methods import Extensible
from semblant.scoring import examples
from semblant.scoring.examples import Example, SearchQuery
from semblant.scoring.metric import Prior
from semblant.search.executor import SearchResult
from semblant.search.hits import Hit, HitFiles, Hits, Rankings
from semblant.search.options import FOR_VIEWS, SearchOptions, check, is_for_part, stated
from semblant.search.pipeline import Pipeline
from semblant.search.snapshot import CollectionSnapshot
from semblant.utils import arrays
from semblant.utils.arguments import as_rows, as_samples, listed, texts_of
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, blame
from semblant.utils.reports import Progress, quiet, without_settings

DEFAULT_K = 10

log = logging.getLogger(__name__)


class Searchable(SearchableMembers, Extensible, ABC):
    def search(
        self,
        images: Images = (),
        *,
        text: str | Sequence[str] | None = None,
        vector: Array | None = None,
        samples: Array | None = None,
        region: Regions = None,
        unlike: Images = (),
        unlike_region: Regions = None,
        unlike_text: str | Sequence[str] | None = None,
        after: Hits | None = None,
        **options: Unpack[SearchOptions],
    ) -> Hits:
        """The items closest to one query: images, ids, words or your own features, alone or together.

        `region` is a box, or one for each image. Hits are to be `unlike` other images or words.
        `after` refines an earlier search, whose posterior is this one's prior.
        """
        own = [np.asarray(vector)[None]] if vector is not None else []
        own += [samples] if samples is not None else []
        with self.snapshot() as snapshot:
            like = _pictured(snapshot, images, region, options)
            like += _worded(snapshot, text)
            like += examples.of_features(list(map(as_samples, own)), snapshot.reader)
            others = snapshot.examples(listed(unlike), unlike_region)
            query = SearchQuery(like, others + _worded(snapshot, unlike_text))
            if after is not None:
                query = after.inquiry.followed_by(query)
            return _search(snapshot, [query], options, quiet)[0]

    def search_each(
        self,
        images: Images = (),
        *,
        vectors: Array | None = None,
        samples: Iterable[Array] = (),
        region: Regions = None,
        unlike: Images = (),
        progress: Progress = quiet,
        **options: Unpack[SearchOptions],
    ) -> Rankings:
        """As `search`, with each image, or vector, or set of samples, as a query of its own."""
        own = [*map(as_samples, samples), *([] if vectors is None else as_rows(vectors)[:, None])]
        with self.snapshot() as snapshot:
            like = _pictured(snapshot, images, region, options)
            like += examples.of_features(own, snapshot.reader)
            others = snapshot.examples(listed(unlike))
            return _search(snapshot, [SearchQuery([e], others) for e in like], options, progress)

    def plan(
        self,
        images: Images = (),
        *,
        text: str | Sequence[str] | None = None,
        region: Regions = None,
        unlike: Images = (),
        unlike_region: Regions = None,
        unlike_text: str | Sequence[str] | None = None,
        **options: Unpack[SearchOptions],
    ) -> Pipeline:
        """What `search` would do with these arguments. With no query, it is for one outside image."""
        with self.snapshot() as snapshot:
            like = _pictured(snapshot, images, region, options)
            like += _worded(snapshot, text)
            others = snapshot.examples(listed(unlike), unlike_region)
            query = SearchQuery(like, others + _worded(snapshot, unlike_text))
            return _plan(snapshot, _with_terms(snapshot, [query], options), options)

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[CollectionSnapshot]:
        """The collection as it is now, whatever writers do until the block ends."""


def _pictured(
    snapshot: CollectionSnapshot, images: Images, region: Regions, options: SearchOptions
) -> list[Example]:
    has_terms = stated(options, [*snapshot.registry.defaults.term_options])
    is_part = is_for_part({**options, "locate": False} if has_terms else options)
    return snapshot.examples(listed(images), region, part=is_part)


def _with_terms(
    snapshot: CollectionSnapshot, queries: Sequence[SearchQuery], options: Mapping[str, Any]
) -> Sequence[SearchQuery]:
    """With the words of the option that a plugin has added for its first stage, if one is given."""
    if not (stages := stated(options, [*snapshot.registry.defaults.term_options])):
        return queries
    if stages[1:]:
        raise InputError(f"{' and '.join(stages)} each choose the candidates; give only one")
    terms = _worded(snapshot, options[stages[0]])
    return [replace(query, terms=terms, stage=stages[0]) for query in queries]


def _worded(snapshot: CollectionSnapshot, texts: str | Sequence[str] | None) -> list[Example]:
    return [examples.of_text(text, snapshot.reader) for text in listed(texts)]


def _search(
    snapshot: CollectionSnapshot,
    queries: Sequence[SearchQuery],
    options: SearchOptions,
    progress: Progress,
) -> Rankings:
    queries = _with_terms(snapshot, queries, options)
    if not all(query.like or (query.terms and not query.unlike) for query in queries):
        raise InputError("there is nothing to search for; give an image, words or a vector")
    if not len(snapshot):
        check(options, snapshot.registry.defaults.term_options)
        if (where := options.get("where")) is not None:
            from semblant.storage.fields import expression

            expression.parse(where)  # A mistake in it is reported anyway.
        log.warning("the collection is empty; fill it with `semblant index FOLDER`")
        return Rankings(Hits([], query, registry=snapshot.registry) for query in queries)
    pipeline, prior = _plan(snapshot, queries, options), snapshot.prior(options)
    selector = snapshot.selector(options.get("within"), options.get("where"))
    k = min((options.get("k") or DEFAULT_K) + (options.get("offset") or 0), len(snapshot))
    rankings, files, closest = Rankings(), HitFiles(), np.inf
    include_query = options.get("include_query", False)
    is_grouped = options.get("group", True) and snapshot.manifest.switches
    for start in range(0, len(queries), snapshot.batch_size):
        batch = queries[start : start + snapshot.batch_size]
        searched = snapshot.for_batch(batch)
        run = partial(
            searched.run, pipeline, scope=selector, prior=prior, include_query=include_query
        )
        results = run(batch, k)
        for _, group in snapshot.registry.implementations("group_hits") if is_grouped else ():
            results = [
                group(snapshot=searched, result=own, k=k, again=lambda n, q=q, r=run: r([q], n)[0])
                for q, own in zip(batch, results, strict=True)
            ]
        rankings += _hits(searched, pipeline, batch, results, k, options, files, prior)
        closest = min(result.distances.min(initial=closest) for result in results)
        progress("Searching", len(rankings), len(queries))
    if closest < np.inf and not any(rankings) and not options.get("offset"):
        _explain_emptiness(snapshot, pipeline, closest)
    return rankings


def _plan(
    snapshot: CollectionSnapshot, queries: Sequence[SearchQuery], options: SearchOptions
) -> Pipeline:
    check(options, snapshot.registry.defaults.term_options)
    stage = next((query.stage for query in queries), None)
    like = [example for query in queries for example in query.like]
    if stage and not like and (asked := [name for name in FOR_VIEWS if options.get(name)]):
        raise InputError(f"{asked[0]} means nothing for only words of --{stage}; give an image too")
    if stage and not (options.get("part") or any(example.is_part for example in like)):
        options = {**options, "locate": False}  # The boxes are then those of the words alone.
    pipeline = snapshot.plan(options, queries)
    if stage and without_settings(pipeline.first_stage or "") != stage:
        raise InputError(f"--{stage} needs the first stage {stage}; name no other, or leave it out")
    if options.get("priors") is not None:
        scorers = snapshot.metric_of(pipeline).scorers
        if not any(scorer.criterion.prior_weight for scorer in scorers):
            used = scorers[0].spec if scorers else "a search with no view"
            better = snapshot.registry.defaults.prior_criterion
            raise InputError(f"{used} takes no priors; use the criterion {better}")
    return pipeline


def _hits(
    snapshot: CollectionSnapshot,
    pipeline: Pipeline,
    queries: Sequence[SearchQuery],
    results: Sequence[SearchResult],
    k: int,
    options: SearchOptions,
    files: HitFiles,
    prior: Prior | None,
) -> Iterator[Hits]:
    """For each query, those of its first `k` that come after the offset. Ties go by id."""
    offset, explained = options.get("offset") or 0, pipeline.views if options.get("explain") else ()
    results = [result.first(k, options.get("max_distance")) for result in results]
    numbers = arrays.union(*(result.numbers for result in results))
    snapshot.fetch(numbers, [view.view for view in (*explained, pipeline.locator) if view])
    known = {item.number: item for item in snapshot.items.get(numbers)}
    fields = [*map(snapshot.fields.require, texts_of(options.get("fields"), "fields"))]
    shown = snapshot.fields.get(numbers, fields) if fields else {}
    for query, result in zip(queries, results, strict=True):
        found = [known[number] for number in result.numbers.tolist()]
        rows = zip(result.places.tolist(), found, result.distances.tolist(), strict=True)
        best = sorted(rows, key=lambda row: (row[0], row[1].id))[offset:k]
        items, located, shares = [item for _, item, _ in best], {}, {}
        if result.boxes or pipeline.locator:
            locate = snapshot.registry.provider("locate_hits", "boxes")
            located = locate(
                snapshot=snapshot, pipeline=pipeline, query=query, result=result, items=items
            )
        marks: dict[int, Sequence[Box]] = {}
        if query.terms and pipeline.first_stage and options.get("locate"):
            with blame(stage := snapshot.registry.first_stages.build(pipeline.first_stage)):
                words, own = [term.name for term in query.terms], [item.number for item in items]
                marks = stage.locate(snapshot, words, np.array(own, dtype=int))
        if explained and items:
            explain = snapshot.registry.provider("explain_hits", "explanations")
            shares = explain(metric=snapshot.metric_of(pipeline, prior), query=query, items=items)
        verdicts = {number: placed.verdict for number, placed in result.placements.items()}
        hits = (
            Hit(
                rank,
                item.id,
                snapshot.items.file(item),
                distance,
                located.get(item.number) or next(iter(marks.get(item.number, ())), None),
                None if result.contains is None else item.number in result.contains,
                shares.get(item.number),
                verdicts.get(item.number),
                snapshot.items.address(item),
                shown.get(item.number),
                boxes=tuple(marks.get(item.number, ())),
            )
            for rank, (_, item, distance) in enumerate(best, start=offset + 1)
        )
        for item in items:
            files.add(item, snapshot.items)
        for example in query.examples:
            example.release()
        yield Hits(
            hits,
            query,
            is_verified=result.contains is not None,
            pipeline=pipeline,
            files=files,
            caveats=snapshot.caveats,
            registry=snapshot.registry,
        )


def _explain_emptiness(snapshot: CollectionSnapshot, pipeline: Pipeline, closest: float) -> None:
    """A limit that suits the common scale, where 1 is typical, can mean nothing on another."""
    if pipeline.fusion is None or snapshot.registry.fusions.build(pipeline.fusion).far is None:
        log.warning(
            "the closest item is at %.4g, past the greatest distance; a search for a part, or in "
            "one view, has its own scale, not the one from 0 to 1 of fused whole images",
            closest,
        )
