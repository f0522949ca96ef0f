"""`search`, `search_each`, `plan` and `trace`, which a collection and its shards have alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Unpack

import numpy as np

from semblant.base.arguments import as_rows, as_samples, listed
from semblant.base.arrays import Array
from semblant.base.names import Id
from semblant.base.reports import Progress, quiet
from semblant.bundled import SearchableMembers
from semblant.images.arguments import Images, Regions
from semblant.images.reader import ImageLike
from semblant.index import examples
from semblant.index.examples import SearchQuery
from semblant.plugins.methods import Extensible
from semblant.search import results, tracing
from semblant.search.hits import Hits, Rankings
from semblant.search.matches import Matches
from semblant.search.options import SearchOptions, is_for_part
from semblant.search.pipeline import Pipeline
from semblant.search.searcher import Searcher
from semblant.storage.scope import Named, narrowed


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
            return results.search(searcher, [query], options, quiet)[0]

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
            return results.search(
                searcher, [SearchQuery([e], others) for e in like], options, progress
            )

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
            return results.plan(searcher, [query], options)

    def trace(
        self,
        images: Images,
        *,
        within: Named | None = None,
        where: str | None = None,
        progress: Progress = quiet,
    ) -> Matches:
        """Where each image came from: the items that it shows, or that it was cut from."""
        images = listed(images)
        with self._searcher(images) as searcher:
            return tracing.trace(
                searcher, searcher.examples(images), narrowed(within, where), progress
            )

    @abstractmethod
    def _searcher(self, images: Sequence[ImageLike]) -> AbstractContextManager[Searcher]:
        """A snapshot that has those of `images` that are items."""
