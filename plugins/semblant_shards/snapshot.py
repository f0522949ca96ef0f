"""A set of shards as one snapshot: items are scored there, and only the best ones' rows come here.

An item's distance in a view depends only on it, the query and the state that all shards share. So
the closest of all items are among each shard's closest.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from semblant import (
    Array,
    CollectionSnapshot,
    Criterion,
    Example,
    Excerpt,
    Id,
    ImageLike,
    InputError,
    Named,
    Queries,
    Ranked,
    RetrievalRequest,
    SearchOptions,
    SearchQuery,
    Selector,
    Subset,
)
from semblant.utils import arrays
from semblant.utils.errors import blame
from semblant.utils.names import may_be_path
from semblant.utils.paths import spellings
from semblant_shards import tasks
from semblant_shards.replicas import Replicas


class ShardsSnapshot(CollectionSnapshot):
    """The shared state, with the items that a search needs laid over it."""

    # The rows of this many shortlists are in memory at once.
    batch_size = 16
    _shared: CollectionSnapshot
    _replicas: Replicas
    _offered: defaultdict[int, list[Array]]
    _fetched: defaultdict[str | None, list[int]]

    @classmethod
    def of(cls, shared: CollectionSnapshot, replicas: Replicas) -> Self:
        snapshot = cls.draft_of(shared)
        snapshot.manifest.count = replicas.split.images
        snapshot._shared, snapshot._replicas = shared, replicas
        snapshot._offered, snapshot._fetched = defaultdict(list), defaultdict(list)
        return snapshot

    def expanded(self, images: Sequence[ImageLike]) -> list[ImageLike]:
        self._include_named(images)
        files, given = super().expanded(images), set(map(id, images))
        self._include_named([file for file in files if id(file) not in given])
        return files

    def prior(self, options: SearchOptions) -> None:
        if options.get("priors") is not None:
            raise InputError(
                "priors are shared out among all the items, which no shard has; "
                "leave them out, or search the store that was split"
            )

    def selector(self, within: Named | None, where: str | None = None) -> Selector:
        self.scope(None, where)  # A mistake in the filter is then reported from here.
        chosen = None if within is None else self._within(within)
        return chosen if where is None else partial(tasks.filtered, chosen, where)

    def for_batch(self, queries: Sequence[SearchQuery]) -> Self:
        items = {e.item.number: e.item for query in queries for e in query.examples if e.item}
        # The examples of an earlier round were named to another snapshot.
        self._include_named([Id(i.id) for n, i in items.items() if not self.items.get([n])])
        snapshot = self.of(self._shared, self._replicas)
        snapshot.caveats = self.caveats
        snapshot.include([Excerpt.of(self, [*items])])
        return snapshot

    def retrieve(self, request: RetrievalRequest, count: int, selector: Selector) -> list[Ranked]:
        sent = self._sent(request)
        task = partial(CollectionSnapshot.retrieve, request=sent, count=count, selector=selector)
        found = self._replicas.run_on_all(task)
        for shard, rankings in enumerate(found):
            self._offered[shard] += [ranked.numbers for ranked in rankings]
        return list(map(Ranked.merged, zip(*found, strict=True)))

    def score(self, request: RetrievalRequest, numbers: Sequence[Array]) -> list[Array]:
        task = partial(CollectionSnapshot.score, request=self._sent(request))
        pairs = [(own, self._holders(own)) for own in numbers]
        asked = {
            shard: partial(task, numbers=[own[holders == shard] for own, holders in pairs])
            for shard in {shard for _, holders in pairs for shard in holders.tolist()}
        }
        sizes = zip(request.queries, numbers, strict=True)
        scores = [np.empty((len(query.examples), len(own))) for query, own in sizes]
        for shard, parts in self._replicas.run(asked).items():
            for whole, (_, holders), part in zip(scores, pairs, parts, strict=True):
                whole[:, holders == shard] = part
        return scores

    def fetch(self, numbers: Array, views: Collection[str] = ()) -> None:
        wanted = [None, *views]  # None stands for the items themselves.
        lacking = np.unique(np.hstack([np.setdiff1d(numbers, self._fetched[v]) for v in wanted]))
        holders = self._holders(lacking)
        asked = {
            shard: partial(Excerpt.of, numbers=lacking[holders == shard], views=views)
            for shard in set(holders.tolist())
        }
        self.include([*self._replicas.run(asked).values()] if asked else [])
        for view in wanted:
            self._fetched[view] += lacking.tolist()

    def include(self, parts: Sequence[Excerpt]) -> None:
        """The views' counts are left alone, so that no search cache is built for these rows."""
        Excerpt.put(self.over(self.kv), parts)

    def _include_named(self, images: Sequence[ImageLike]) -> None:
        """Paths are resolved here, since a worker's current folder and links are its own."""
        if names := [os.fspath(image) for image in images if isinstance(image, str | os.PathLike)]:
            ids = {*names, *(name.removeprefix("id:") for name in names)}
            paths = [path for name in filter(may_be_path, names) for path in spellings(name)]
            self.include(self._replicas.run_on_all(partial(tasks.named, ids, paths)))

    def _within(self, within: Named) -> Selector:
        subset, run = Subset.of(within, self.registry), self._replicas.run_on_all
        if subset.names is None:
            # Each shard lists a folder for itself, so that its items' numbers are never sent.
            for inside in (subset.on_disk, subset.by_prefix):
                if any(run(partial(tasks.has_any, inside))):
                    return partial(tasks.as_array, inside)
        else:
            self.include(run(partial(tasks.named, subset.names, (), views=())))
            if unknown := [name for name in subset.names if self.items.with_id(name) is None]:
                self.include(run(partial(tasks.best_matches, unknown)))
        # All that could match are here now, so the choice and its errors are those of one store.
        return self.scope(within if isinstance(within, str | os.PathLike) else subset.names)

    def _holders(self, numbers: Array) -> Array:
        """For each item, a shard that offered it."""
        offers = [np.concatenate(self._offered[shard]) for shard in sorted(self._offered)]
        return np.asarray(np.argmax([np.isin(numbers, own) for own in offers], axis=0))

    def _sent(self, request: RetrievalRequest) -> RetrievalRequest:
        """With statistics for pixels. Samples are large, so only a criterion that reads them gets them."""
        bare = {example: _without_pixels(example) for example in request.examples}
        for view in self.metric_of(request).encode(request.examples):
            scorer = view.scorer
            for row, example in enumerate(view.examples):
                statistics = arrays.take(view.statistics, slice(row, row + 1))
                bare[example].cache.statistics[scorer.stored.key] = statistics
            sampled = list(filter(scorer.has_samples, view.examples))
            if sampled and _reads_samples(scorer.criterion, view.queries()):
                for example, samples in zip(sampled, scorer.samples(sampled), strict=True):
                    bare[example].cache.samples[scorer.view.extractor] = samples
        queries = [
            SearchQuery([bare[e] for e in query.like], [bare[e] for e in query.unlike])
            for query in request.queries
        ]
        return replace(request, queries=queries, prior=partial(tasks.uniform_prior, len(self)))


def _without_pixels(example: Example) -> Example:
    image = None if example.image is None else b""  # A criterion may ask whether there was one.
    return replace(example, image=image, preview=None)


def _reads_samples(criterion: Criterion, queries: Queries) -> bool:
    """Whether its `encode` reads the queries' samples, or keeps them for `score`."""
    read = []

    def samples(index: int) -> Array:
        read.append(index)
        return queries.samples(index)

    with blame(criterion):
        return not _is_plain_data(criterion.encode(replace(queries, samples=samples))) or bool(read)


def _is_plain_data(value: object) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return all(map(_is_plain_data, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, np.ndarray | np.generic | arrays.Sparse | arrays.Ragged | int | float)
