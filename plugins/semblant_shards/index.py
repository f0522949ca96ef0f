"""A set of shards as an `Index`: long lists are scored there, and only the best rows come here.

An item's distance in a view depends only on it, the query and the shared state. So the closest of
all items are among each shard's closest.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from semblant.scoring.examples import Example, SearchQuery
from semblant.scoring.index import Index, Request, Selector
from semblant.scoring.top import Ranked
from semblant.search.snapshot import CollectionSnapshot
from semblant.utils import arrays
from semblant.utils.arrays import Array
from semblant_shards.overlay import Overlay
from semblant_shards.replicas import Replicas
from semblant_shards.rows import Rows

T = TypeVar("T")


class ShardedIndex(Index):
    """For one batch of queries. Its own snapshot is the shared state, with the rows that it reads."""

    def __init__(self, replicas: Replicas, shared: CollectionSnapshot, examples: Rows) -> None:
        self._overlay = Overlay(shared, replicas.split.images)
        self._overlay.include([examples])
        super().__init__(shared.workspace, self._overlay)
        self._replicas = replicas
        self._offered: defaultdict[int, list[Array]] = defaultdict(list)
        self._fetched: defaultdict[str | None, list[int]] = defaultdict(list)

    def search(self, request: Request, count: int, selector: Selector) -> list[Ranked]:
        task = partial(_search, count=count, selector=selector)
        found = self._send(request, dict.fromkeys(range(self._replicas.split.shards), task))
        for shard, rankings in found.items():
            self._offered[shard] += [ranked.numbers for ranked in rankings]
        return list(map(_merged, zip(*(found[shard] for shard in sorted(found)), strict=True)))

    def score(self, request: Request, numbers: Sequence[Array]) -> list[Array]:
        holders = list(map(self._holders, numbers))
        tasks = {
            shard: partial(
                _score,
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
        message = self._portable(request), self._replicas.split.images
        return self._replicas.run({n: partial(task, *message) for n, task in tasks.items()})

    def _portable(self, request: Request) -> Request:
        """With statistics for pixels. Samples are large, so only a criterion that reads them gets them."""
        examples, bare = request.examples, {e: _without_pixels(e) for e in request.examples}
        for scorer in self.metric(request.views, None).scorers:
            queries = scorer.scoring(examples)
            for row, place in enumerate(queries.able.tolist()):
                statistics = arrays.take(queries.statistics, slice(row, row + 1))
                bare[examples[place]].fitted[scorer.stored.key] = statistics
            if len(queries.able) and queries.reads_samples():
                sampled = [
                    example for example in examples if scorer.view_models.has_samples(example)
                ]
                for example, samples in zip(
                    sampled, scorer.view_models.samples(sampled), strict=True
                ):
                    bare[example].samples[scorer.view.extractor] = samples
        sent = [
            SearchQuery([bare[e] for e in q.like], [bare[e] for e in q.unlike])
            for q in request.queries
        ]
        return dataclasses.replace(request, queries=sent)


def _without_pixels(example: Example) -> Example:
    image = None if example.image is None else b""  # A criterion may ask whether there was one.
    return dataclasses.replace(example, image=image, preview=None, fitted={}, samples={})


def _search(
    request: Request, images: int, shard: CollectionSnapshot, count: int, selector: Selector
) -> list[Ranked]:
    shard.manifest.count = images  # For the uniform prior.
    return shard.index().search(request, count, selector)


def _score(
    request: Request, images: int, shard: CollectionSnapshot, numbers: Sequence[Array]
) -> list[Array]:
    shard.manifest.count = images
    return shard.index().score(request, numbers)


def _merged(rankings: Sequence[Ranked]) -> Ranked:
    """Each item once, though every shard has those of the reference sample."""
    numbers, distances = map(np.concatenate, zip(*rankings, strict=True))
    numbers, firsts = np.unique(numbers, return_index=True)
    return Ranked.of(numbers, distances[firsts])


def _rows(numbers: Array, views: set[int], shard: CollectionSnapshot) -> Rows:
    return Rows.of(shard, numbers, views)
