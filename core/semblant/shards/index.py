"""A set of shards as an `Index`: long lists are scored there, and only the best rows come here.

An item's distance in a view depends only on it, the query and the shared state. So the closest of
all items are among each shard's closest.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from semblant.base.arrays import Array
from semblant.index.examples import Example, SamplesNeededError, SearchQuery
from semblant.index.local import LocalIndex
from semblant.index.modeller import Modeller
from semblant.index.protocol import Request, Selector
from semblant.index.top import Ranked
from semblant.search.searcher import Searcher
from semblant.shards.overlay import Overlay
from semblant.shards.replicas import Replicas
from semblant.shards.rows import Rows

T = TypeVar("T")


class ShardedIndex(LocalIndex):
    """For one batch of queries. Its own snapshot is the shared state, with the rows that it reads."""

    def __init__(
        self, replicas: Replicas, shared: Searcher, examples: Rows, sampled: set[tuple[str, str]]
    ) -> None:
        """`sampled` gathers the views and criteria that are found to read a query's samples."""
        self._overlay = Overlay(shared, replicas.split.images)
        self._overlay.include([examples])
        super().__init__(shared.workspace, self._overlay.snapshot)
        self._replicas, self._examples, self._sampled = replicas, examples, sampled
        self._offered: defaultdict[int, list[Array]] = defaultdict(list)
        self._fetched: defaultdict[str | None, list[int]] = defaultdict(list)

    def search(self, request: Request, count: int, selector: Selector) -> list[Ranked]:
        task = partial(_Message.search, count=count, selector=selector)
        found = self._send(request, dict.fromkeys(range(self._replicas.split.shards), task))
        for shard, rankings in found.items():
            self._offered[shard] += [ranked.numbers for ranked in rankings]
        return list(map(_merged, zip(*(found[shard] for shard in sorted(found)), strict=True)))

    def score(self, request: Request, numbers: Sequence[Array]) -> list[Array]:
        holders = list(map(self._holders, numbers))
        tasks = {
            shard: partial(
                _Message.score,
                numbers=[n[h == shard] for n, h in zip(numbers, holders, strict=True)],
            )
            for shard in np.unique(np.concatenate(holders)).tolist()
        }
        sizes = zip(request.queries, numbers, strict=True)
        scores = [np.empty((len(query.examples), len(own))) for query, own in sizes]
        for shard, parts in self._send(request, tasks).items():
            for whole, holder, part in zip(scores, holders, parts, strict=True):
                whole[:, holder == shard] = part
        return scores

    def read(self, numbers: Array, views: Collection[str]) -> None:
        wanted = [None, *views]  # None stands for the items themselves.
        lacking = np.unique(
            np.concatenate([np.setdiff1d(numbers, self._fetched[v]) for v in wanted])
        )
        keys = {view.key for view in self.snapshot.manifest.visible_views if view.name in views}
        holders = self._holders(lacking)
        tasks = {n: partial(_rows, lacking[holders == n], keys) for n in set(holders.tolist())}
        self._overlay.include([*self._replicas.run(tasks).values()] if tasks else [])
        for view in wanted:
            self._fetched[view] += lacking.tolist()

    def _holders(self, numbers: Array) -> Array:
        """For each item, a shard that offered it."""
        offers = [np.concatenate(self._offered[shard]) for shard in sorted(self._offered)]
        return np.asarray(np.argmax([np.isin(numbers, own) for own in offers], axis=0))

    def _send(self, request: Request, tasks: Mapping[int, Callable[..., T]]) -> dict[int, T]:
        """Pixels stay here. Samples are large, so they go only once a criterion has asked for them."""
        while True:
            message = _Message(self._portable(request), self._examples, self._replicas.split.images)
            try:
                return self._replicas.run({n: partial(task, message) for n, task in tasks.items()})
            except SamplesNeededError as error:
                self._sampled.add(error.args)

    def _portable(self, request: Request) -> Request:
        examples, sent = request.examples, set()
        for scorer in self.metric(request.views, None).scorers:
            scorer.modeller.statistics(examples)
            if (scorer.stored.name, scorer.spec) in self._sampled:
                scorer.modeller.samples([e for e in examples if scorer.modeller.has_samples(e)])
                sent.add(scorer.view.extractor)
        bare = {example: example.without_pixels(sent) for example in examples}

        def portable(examples: Sequence[Example]) -> list[Example]:
            return [bare[example] for example in examples]

        queries = [SearchQuery(portable(q.like), portable(q.unlike)) for q in request.queries]
        return dataclasses.replace(request, queries=queries)


@dataclass(frozen=True)
class _Message:
    """All that a shard needs to score its items."""

    request: Request
    examples: Rows
    """Those that are items."""
    images: int

    def search(self, shard: Searcher, count: int, selector: Selector) -> list[Ranked]:
        return self._index(shard).search(self.request, count, selector)

    def score(self, shard: Searcher, numbers: Sequence[Array]) -> list[Array]:
        return self._index(shard).score(self.request, numbers)

    def _index(self, shard: Searcher) -> LocalIndex:
        shard.snapshot.manifest.count = self.images
        index, overlay = LocalIndex(shard.workspace, shard.snapshot), Overlay(shard, self.images)
        overlay.include([self.examples])
        # Only the examples are looked up in the overlay. The search cache is of the shard as it is.
        for scorer in index.metric(self.request.views, None).scorers:
            scorer.modeller = Modeller(overlay.snapshot, scorer.stored, shard.registry)
        return index


def _merged(rankings: Sequence[Ranked]) -> Ranked:
    """Each item once, though every shard has those of the reference sample."""
    numbers, distances = map(np.concatenate, zip(*rankings, strict=True))
    numbers, firsts = np.unique(numbers, return_index=True)
    return Ranked.of(numbers, distances[firsts])


def _rows(numbers: Array, views: set[int], shard: Searcher) -> Rows:
    return Rows.of(shard.snapshot, numbers, views)
