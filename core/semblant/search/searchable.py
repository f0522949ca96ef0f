"""`search`, `search_each` and `plan`, which a collection and its shards have alike.

`_search`, at the end, is one search from its queries to its hits.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Unpack

import numpy as np

from semblant.base.arguments import as_rows, as_samples, listed
from semblant.base.arrays import Array
from semblant.base.errors import InputError
from semblant.base.names import Id
from semblant.base.reports import Progress, quiet
from semblant.bundled import SearchableMembers
from semblant.images.arguments import Images, Regions
from semblant.images.reader import ImageLike
from semblant.index import examples
from semblant.index.examples import SearchQuery
from semblant.plugins.methods import Extensible
from semblant.search.executor import Executor
from semblant.search.hits import HitFiles, Hits, Rankings
from semblant.search.options import SearchOptions, check, is_for_part
from semblant.search.pipeline import Pipeline
from semblant.search.results import hits_of
from semblant.search.searcher import Searcher
from semblant.storage.scope import narrowed

DEFAULT_K = 10

log = logging.getLogger(__name__)


class Searchable(SearchableMembers, Extensible, ABC):
    def search(
        self,
        images: Images = (),
        *,
        text: str | None = None,
        vector: Array | None = None,
        samples: Array | None = None,
        region: Regions = None,
        unlike: Images = (),
        unlike_region: Regions = None,
        after: Hits | None = None,
        **options: Unpack[SearchOptions],
    ) -> Hits:
        """The items closest to one query: images, ids, words or your own features, alone or together.

        `region` is a box, or one for each image. Hits are to be `unlike` some other images. `after`
        refines an earlier search, whose posterior is this one's prior.
        """
        images, unlike = listed(images), listed(unlike)
        earlier = [] if after is None else [Id(e.item.id) for e in after.inquiry.examples if e.item]
        own = [np.asarray(vector)[None]] if vector is not None else []
        own += [samples] if samples is not None else []
        with self._searcher([*images, *unlike, *earlier]) as searcher:
            like = searcher.examples(images, region, part=is_for_part(options))
            like += [examples.of_text(text, searcher.reader)] if text is not None else []
            like += examples.of_features(list(map(as_samples, own)), searcher.reader)
            query = SearchQuery(like, searcher.examples(unlike, unlike_region))
            if after is not None:
                query = after.inquiry.followed_by(query)
            return _search(searcher, [query], options, quiet)[0]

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
        images, unlike = listed(images), listed(unlike)
        own = [*map(as_samples, samples), *([] if vectors is None else as_rows(vectors)[:, None])]
        with self._searcher([*images, *unlike]) as searcher:
            like = searcher.examples(images, region, part=is_for_part(options))
            like += examples.of_features(own, searcher.reader)
            others = searcher.examples(unlike)
            return _search(searcher, [SearchQuery([e], others) for e in like], options, progress)

    def plan(
        self,
        images: Images = (),
        *,
        text: str | None = None,
        region: Regions = None,
        unlike: Images = (),
        unlike_region: Regions = None,
        **options: Unpack[SearchOptions],
    ) -> Pipeline:
        """What `search` would do with these arguments. With no query, it is for one outside image."""
        images, unlike = listed(images), listed(unlike)
        with self._searcher([*images, *unlike]) as searcher:
            like = searcher.examples(images, region, part=is_for_part(options))
            like += [examples.of_text(text, searcher.reader)] if text is not None else []
            query = SearchQuery(like, searcher.examples(unlike, unlike_region))
            return _plan(searcher, [query], options)

    def snapshot(self, images: Sequence[ImageLike] = ()) -> AbstractContextManager[Searcher]:
        """The collection as it is now, whatever writers do until the block ends.

        Of the items in shards, it has only those that `images` name.
        """
        return self._searcher(images)

    @abstractmethod
    def _searcher(self, images: Sequence[ImageLike]) -> AbstractContextManager[Searcher]:
        """A snapshot that has those of `images` that are items."""


def _search(
    searcher: Searcher, queries: Sequence[SearchQuery], options: SearchOptions, progress: Progress
) -> Rankings:
    if not all(query.like for query in queries):
        raise InputError("there is nothing to search for; give an image, words or a vector")
    if not len(searcher):
        check(options)
        narrowed(options.get("within"), options.get("where"))  # A mistake in it is reported anyway.
        log.warning("the collection is empty; fill it with `semblant index FOLDER`")
        return Rankings(Hits([], query) for query in queries)
    pipeline, prior = _plan(searcher, queries, options), searcher.prior(options)
    selector = searcher.selector(options.get("within"), options.get("where"))
    k = min((options.get("k") or DEFAULT_K) + (options.get("offset") or 0), len(searcher))
    rankings, files, closest = Rankings(), HitFiles(), np.inf
    for start in range(0, len(queries), searcher.batch_size):
        batch = queries[start : start + searcher.batch_size]
        index = searcher.index(batch, prior)
        results = Executor(index, pipeline).run(
            batch, k, selector, include_query=options.get("include_query", False)
        )
        found = hits_of(index, pipeline, batch, results, k, options)
        for query, result, pairs in zip(batch, results, found, strict=True):
            for _, item in pairs:
                files.add(item, index.snapshot.items)
            hits = Hits(
                (hit for hit, _ in pairs),
                query,
                is_verified=result.contains is not None,
                pipeline=pipeline,
                files=files,
                caveats=searcher.caveats,
            )
            rankings.append(hits)
            closest = result.distances.min(initial=closest)
            for example in query.examples:
                example.release()
        progress("Searching", len(rankings), len(queries))
    if closest < np.inf and not any(rankings) and not options.get("offset"):
        _explain_emptiness(searcher, pipeline, closest)
    return rankings


def _plan(searcher: Searcher, queries: Sequence[SearchQuery], options: SearchOptions) -> Pipeline:
    check(options)
    pipeline = searcher.plan(options, queries)
    if options.get("priors") is not None:
        scorers = searcher.index().metric(pipeline.views, None).scorers
        if not any(scorer.criterion.prior_weight for scorer in scorers):
            used = scorers[0].spec if scorers else "a search with no view"
            better = searcher.registry.defaults.prior_criterion
            raise InputError(f"{used} takes no priors; use the criterion {better}")
    return pipeline


def _explain_emptiness(searcher: Searcher, pipeline: Pipeline, closest: float) -> None:
    """A limit that suits the common scale, where 1 is typical, can mean nothing on another."""
    if pipeline.fusion is None or searcher.registry.fusions.build(pipeline.fusion).far is None:
        log.warning(
            "the closest item is at %.4g, past the greatest distance; a search for a part, or in "
            "one view, has its own scale, not the one from 0 to 1 of fused whole images",
            closest,
        )
