"""Queries in, hits out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TypedDict

import numpy as np

from semblant.base.arguments import check_whole, texts_of
from semblant.base.arrays import Array
from semblant.base.errors import InputError, choices
from semblant.base.reports import Progress
from semblant.index.examples import SearchQuery
from semblant.index.metric import QUERY_BATCH, Metric
from semblant.index.top import Ranked
from semblant.search import boxes, explanation
from semblant.search.hits import Hit, Hits, Rankings
from semblant.search.priors import Priors
from semblant.search.searcher import Searcher
from semblant.search.stages import Batch
from semblant.storage.items import Item
from semblant.storage.labels import Labels
from semblant.storage.scope import Within

DEFAULT_K = 10


class SearchOptions(TypedDict, total=False):
    """What `search` and `search_each` both take."""

    k: int
    """How many hits, by default 10. Ties go by id."""
    max_distance: float | None
    views: str | Sequence[str]
    criterion: str | None
    within: Within | None
    include_query: bool
    part: bool
    """The query is a part of the pictures sought. A region implies it."""
    locate: bool
    """Give each hit's box. It implies `part`."""
    explain: bool
    rerank: bool | None
    """By default, whole images are re-ranked if several views are fused."""
    exact: bool
    """Score every item, with no shortlist from an approximate index or from quicker views."""
    priors: Priors | None
    """For `bayes`, by image or by class."""
    labels: Labels | None
    """The classes of `priors`, if they are not the folders."""


def ranker_for(
    searcher: Searcher, queries: Sequence[SearchQuery], options: SearchOptions
) -> Metric:
    if unknown := options.keys() - SearchOptions.__optional_keys__:
        name = min(unknown)
        raise TypeError(
            f"a search takes no {name!r}; {choices(name, SearchOptions.__optional_keys__)}"
        )
    if not all(query.like for query in queries):
        raise InputError("there is nothing to search for; give an image, words or a vector")
    check_whole(options.get("k"), "k")
    limit: object = options.get("max_distance")
    if limit is not None and not (isinstance(limit, Real) and limit == limit):
        raise InputError(f"the greatest distance is {limit!r}; give a number")
    if options.get("labels") is not None and options.get("priors") is None:
        raise InputError("in a search, labels only name the classes of priors; give --prior too")
    return searcher.metric(
        texts_of(options.get("views"), "views"),
        options.get("criterion"),
        queries=queries,
        part=is_for_part(options) or any(e.is_part for i in queries for e in i.like),
        rerank=options.get("rerank"),
        exact=options.get("exact", False),
        priors=options.get("priors"),
        labels=options.get("labels"),
    )


def search(
    searcher: Searcher, queries: Sequence[SearchQuery], options: SearchOptions, progress: Progress
) -> Rankings:
    metric = ranker_for(searcher, queries, options)
    answers = Answers(searcher, metric, options)
    scope = searcher.scope(options.get("within"))
    rankings = Rankings()
    for start in range(0, len(queries), QUERY_BATCH):
        rankings += answers.to(queries[start : start + QUERY_BATCH], scope)
        progress("Searching", len(rankings), len(queries))
    return rankings


def is_for_part(options: SearchOptions) -> bool:
    return options.get("part", False) or options.get("locate", False)


@dataclass(frozen=True)
class Answers:
    searcher: Searcher
    metric: Metric
    options: SearchOptions

    @property
    def k(self) -> int:
        return min(self.options.get("k") or DEFAULT_K, self.searcher.snapshot.manifest.count)

    def batch(self, queries: Sequence[SearchQuery]) -> Batch:
        include_query = self.options.get("include_query", False)
        return Batch(self.metric, queries, include_query=include_query)

    def to(self, queries: Sequence[SearchQuery], scope: Array | None) -> Iterator[Hits]:
        batch = self.batch(queries)
        return self._all_hits(queries, batch, batch.rank(self.k, scope))

    def from_sifted(self, queries: Sequence[SearchQuery], sifted: list[Ranked]) -> Iterator[Hits]:
        """For a search whose first stages ran elsewhere."""
        batch = self.batch(queries)
        return self._all_hits(queries, batch, batch.finish(sifted, self.k))

    def _all_hits(
        self, queries: Sequence[SearchQuery], batch: Batch, found: list[Ranked]
    ) -> Iterator[Hits]:
        numbers = np.unique(np.concatenate([ranked.numbers for ranked in found]))
        known = {item.number: item for item in self.searcher.snapshot.items.get(numbers)}
        for query, ranked, certain in zip(queries, found, batch.certain, strict=True):
            yield self._hits(query, ranked, known, certain)
            for example in query.examples:
                example.release()

    def _hits(
        self, query: SearchQuery, ranked: Ranked, known: dict[int, Item], certain: set[int] | None
    ) -> Hits:
        limit = self.options.get("max_distance")
        locate, explain = self.options.get("locate"), self.options.get("explain")
        pairs = zip(
            ranked.distances.tolist(), (known[n] for n in ranked.numbers.tolist()), strict=True
        )
        best = sorted(
            (p for p in pairs if limit is None or p[0] <= limit), key=lambda p: (p[0], p[1].id)
        )[: self.k]
        items = [item for _, item in best]
        places = boxes.of(self.searcher, query, items) if locate and items else {}
        views = explanation.of(self.metric, query, items) if explain and items else {}
        hits = (
            Hit(
                rank,
                item.id,
                self.searcher.snapshot.items.file(item),
                distance,
                places.get(item.number),
                None if certain is None else item.number in certain,
                views.get(item.number),
            )
            for rank, (distance, item) in enumerate(best, start=1)
        )
        return Hits(hits, query, is_verified=certain is not None)
