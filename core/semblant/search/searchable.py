"""`search` and `search_each`, which a collection and its shards have alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Unpack

import numpy as np

from semblant.base.arguments import as_rows, as_samples, listed
from semblant.base.arrays import Array
from semblant.base.names import Id
from semblant.base.reports import Progress, quiet
from semblant.images.arguments import Images, Regions
from semblant.images.reader import ImageLike
from semblant.index import examples
from semblant.index.examples import SearchQuery
from semblant.search.hits import Hits, Rankings
from semblant.search.results import SearchOptions, is_for_part
from semblant.search.searcher import Searcher


class Searchable(ABC):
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
            return self._search(searcher, [query], options, quiet)[0]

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
            return self._search(
                searcher, [SearchQuery([e], others) for e in like], options, progress
            )

    @abstractmethod
    def _searcher(self, images: Sequence[ImageLike]) -> AbstractContextManager[Searcher]:
        """A snapshot that has those of `images` that are items."""

    @abstractmethod
    def _search(
        self, searcher: Any, queries: list[SearchQuery], options: SearchOptions, progress: Progress
    ) -> Rankings:
        """Given what `_reading` gave."""
