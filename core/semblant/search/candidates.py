"""What a re-ranker is handed. Whatever it asks for is fetched once for a whole batch of queries."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from semblant.scoring.examples import Example, SearchQuery
from semblant.scoring.metric import combined, rounded
from semblant.search.pipeline import Pipeline, RetrievalRequest, WeightedView
from semblant.utils import arrays, parts
from semblant.utils.arrays import Array, Arrays, shaped
from semblant.utils.errors import ImageError, blame

if TYPE_CHECKING:
    from semblant import CollectionSnapshot, Criterion, Pixels, Placement, Ranked, Samples, Scorer
    from semblant.storage.items import Item

# Queries that have no more candidates than this between them share one matrix of distances.
_SHARED_ITEMS = 1500


@dataclass
class CandidateBatch:
    """One re-ranker's turn with a batch of queries."""

    snapshot: CollectionSnapshot
    pipeline: Pipeline
    request: RetrievalRequest
    heads: Sequence[Ranked]
    """Each query's candidates."""
    fused_weight: float
    """That of all the views in their distances so far."""
    _scores: dict[WeightedView, list[Array]] = field(default_factory=dict)

    @cached_property
    def numbers(self) -> Array:
        return arrays.union(*(head.numbers for head in self.heads))

    def weighted(self, view: str, criterion: str | None = None) -> WeightedView:
        """A view as the pipeline has it, or else with its defaults."""
        stored = self.snapshot.stored_view(view)
        found = next((known for known in self.pipeline.views if known.view == stored.name), None)
        if found is None:
            built = self.snapshot.view(stored)
            default = built.default_criterion(part=False)
            found = WeightedView(stored.name, default, built.weight(part=False))
        return replace(found, criterion=criterion or found.criterion)

    def scorer(self, view: str) -> Scorer:
        return self.snapshot.scorer(view, self.weighted(view).criterion)

    def scores(self, view: WeightedView) -> list[Array]:
        if view not in self._scores:
            numbers = [head.numbers for head in self.heads]
            self._scores[view] = self.snapshot.score(replace(self.request, views=[view]), numbers)
        return self._scores[view]

    def graph(self, row: int) -> tuple[Array, Array]:
        """The distances from a query's examples to its candidates, and among those."""
        numbers, queries = self.heads[row].numbers, self.request.queries
        if self._shared_graph is None:
            return self._graph(queries[row].examples, numbers)
        to_examples, among = self._shared_graph
        first = sum(len(query.examples) for query in queries[:row])
        rows = slice(first, first + len(queries[row].examples))
        places = self.numbers.searchsorted(numbers)
        return to_examples[rows, places], among[places][:, places]

    @cached_property
    def _shared_graph(self) -> tuple[Array, Array] | None:
        self.snapshot.fetch(self.numbers, [view.view for view in self.request.views])
        is_small = len(self.numbers) <= _SHARED_ITEMS
        return self._graph(self.request.examples, self.numbers) if is_small else None

    def _graph(self, given: Sequence[Example], numbers: Array) -> tuple[Array, Array]:
        metric = self.snapshot.metric_of(self.request)
        encoded = metric.encode(given)
        return metric.fused(encoded, metric.by_view(encoded, numbers)), metric.among(numbers)


class QueryCandidates:
    """The `Candidates` of one query."""

    def __init__(
        self, batch: CandidateBatch, row: int, placements: Mapping[int, Placement]
    ) -> None:
        self._batch, self._row, self._numbers = batch, row, batch.heads[row].numbers
        self._given = batch.request.queries[row].examples
        self.distances = batch.heads[row].distances.copy()
        self.examples = batch.snapshot.metric_of(batch.request).for_feedback(
            batch.request.queries[row]
        )
        self.views: Sequence[str] = [view.view for view in batch.request.views]
        self.placements: Sequence[Placement | None] = [*map(placements.get, self._numbers.tolist())]
        self._scores: dict[tuple[WeightedView, tuple[Example, ...]], Array] = {}

    @property
    def ids(self) -> list[str]:
        return [item.id for item in self._items]

    @property
    def to_examples(self) -> Array:
        return self._graph[0]

    @property
    def among(self) -> Array:
        return self._graph[1]

    def criterion(self, view: str) -> Criterion:
        return self.scorer(view).criterion

    def scorer(self, view: str) -> Scorer:
        return self._batch.scorer(view)

    def scores(
        self, view: str, criterion: str | None = None, examples: Array | None = None
    ) -> Array:
        batch, weighted = self._batch, self._batch.weighted(view, criterion)
        if examples is None or examples.all():
            return batch.scores(weighted)[self._row]
        chosen = tuple(itertools.compress(self._given, examples))
        if (weighted, chosen) not in self._scores:
            request = replace(batch.request, queries=[SearchQuery(chosen)], views=[weighted])
            [self._scores[weighted, chosen]] = batch.snapshot.score(request, [self._numbers])
        return self._scores[weighted, chosen]

    def with_view(self, view: str, examples: Array | None = None) -> Array:
        batch, added = self._batch, self._batch.weighted(view)
        metric = batch.snapshot.metric_of(replace(batch.request, views=[added]))
        feedback = batch.snapshot.registry.feedback.build(batch.request.feedback)
        chosen = np.ones(len(self._given), dtype=bool) if examples is None else examples
        encoded = metric.encode(list(itertools.compress(self._given, chosen)))
        [normalised] = metric.normalised(encoded, [self.scores(view, examples=chosen)])
        distances = combined(feedback, normalised, self.examples.only(chosen))
        with blame(fusion := metric.weighted_fusion.fusion):
            weights = batch.fused_weight, added.weight
            return shaped(fusion.extend(self.distances, distances, weights), distances.shape)

    def models(self, view: str) -> tuple[Array, Arrays]:
        scorer = self._batch.scorer(view)
        self._batch.snapshot.fetch(self._batch.numbers, [scorer.stored.name])
        found, statistics = scorer.table.get(self._numbers)
        return np.isin(self._numbers, found), scorer.models(statistics) if len(found) else {}

    def example_models(self, view: str) -> tuple[Array, Arrays]:
        scorer = self._batch.scorer(view)
        able, statistics = scorer.statistics(self._given)
        has_model = np.isin(range(len(self._given)), able)
        return has_model, scorer.models(statistics) if len(able) else {}

    def example_samples(self, view: str, index: int) -> Samples | None:
        scorer, example = self._batch.scorer(view), self._given[index]
        return scorer.samples([example])[0] if scorer.has_samples(example) else None

    def picture(self, index: int) -> Pixels | None:
        snapshot, item = self._batch.snapshot, self._items[index]
        [example] = snapshot.examples_of([item])
        ways = [example, replace(example, image=snapshot.items.preview(item))]
        return next(
            filter(None, map(_picture, ways[::-1] if parts.place(item.path) else ways)), None
        )

    def example_picture(self, index: int, side: int | None = None) -> Pixels | None:
        return _picture(self._given[index], side)

    def reordered(self, scores: Array, near: float = 0.4) -> Array:
        free = self.distances > self.distances[0]
        if near and self.examples.far is not None:
            free &= ~(self.to_examples[self.examples.is_liked] < near).any(axis=0)
        distances, scores = self.distances.copy(), rounded(shaped(scores, free.shape))[free]
        # Candidates whose scores tie, as copies' do, get one distance.
        distances[free] = distances[free][np.sort(scores).searchsorted(scores)]
        return distances

    @cached_property
    def _graph(self) -> tuple[Array, Array]:
        return self._batch.graph(self._row)

    @cached_property
    def _items(self) -> list[Item]:
        self._batch.snapshot.fetch(self._batch.numbers)
        return self._batch.snapshot.items.get(self._numbers)


def _picture(example: Example, side: int | None = None) -> Pixels | None:
    with contextlib.suppress(ImageError):
        if example.image is not None:
            return example.pixels_at(side)
    return None
