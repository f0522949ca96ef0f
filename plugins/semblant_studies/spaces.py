"""The distances among some items: in a metric's views, or in a study's consensus."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from semblant import CollectionSnapshot, Example, Metric, Objects, Scorer
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError
from semblant_studies.consensus import Consensus
from semblant_studies.study import Study


class Space(ABC):
    """Items, known by their positions from 0 to `count`."""

    count: int

    @staticmethod
    def of_items(snapshot: CollectionSnapshot, metric: Metric, numbers: Array) -> "Space":
        return _ViewSpace(len(numbers), snapshot, metric, numbers)

    @staticmethod
    def of_study(study: Study) -> "Space":
        return _ConsensusSpace(len(study.items), Consensus(study))

    @abstractmethod
    def towards(self, targets: Array) -> Callable[[Array], Array]:
        """A function from positions to their distances to `targets`. NaN is unknown."""

    @abstractmethod
    def features(self, positions: Array) -> Array: ...

    def objects(self, positions: Array | None = None) -> Objects:
        """Some of the items, or all, as a clusterer takes them."""
        chosen = np.arange(self.count) if positions is None else positions
        return Objects(
            len(chosen),
            lambda: self.symmetric(self.towards(chosen)(chosen)),
            lambda: self.features(chosen),
        )

    @staticmethod
    def symmetric(distances: Array) -> Array:
        """In place: the mean of both directions, less that of the two self-distances.

        A divergence is only made symmetric, and a negative log-likelihood becomes one.
        """
        distances -= np.nan_to_num(distances.diagonal())[:, None]
        distances += distances.T
        distances /= 2
        np.fill_diagonal(distances, 0)
        return np.asarray(np.maximum(distances, 0, out=distances))


@dataclass
class _ViewSpace(Space):
    count: int
    snapshot: CollectionSnapshot
    metric: Metric
    numbers: Array

    def towards(self, targets: Array) -> Callable[[Array], Array]:
        to_targets, size = self.metric.towards(self._examples(targets)), self.snapshot.batch_size

        def distances(positions: Array) -> Array:
            matrix = np.empty((len(positions), len(targets)))
            for start in range(0, len(positions), size):
                batch = slice(start, start + size)
                matrix[batch] = to_targets(self._examples(positions[batch]))
            matrix[np.isinf(matrix)] = np.nan
            return matrix

        return distances

    def features(self, positions: Array) -> Array:
        scorers, numbers = self.metric.scorers, self.numbers[positions]
        if not in_every_view(scorers, numbers).all():
            raise InputError("some images lack a model in one of these views; run `semblant index`")
        return standardised_features(scorers, numbers)[0]

    def _examples(self, positions: Array) -> list[Example]:
        return self.snapshot.examples_of(self.snapshot.items.get(self.numbers[positions]))


@dataclass
class _ConsensusSpace(Space):
    count: int
    consensus: Consensus

    def towards(self, targets: Array) -> Callable[[Array], Array]:
        return lambda positions: self.consensus.between(positions, targets)

    def features(self, positions: Array) -> Array:
        raise InputError(
            "a consensus has distances and no features; use a view, or another clusterer"
        )


def in_every_view(scorers: Sequence[Scorer], numbers: Array) -> Array:
    """A mask of the items that have a model in all the views."""
    held = [np.isin(numbers, scorer.table.get(numbers, ())[0]) for scorer in scorers]
    return np.asarray(np.all(held, axis=0))


def standardised_features(scorers: Sequence[Scorer], numbers: Array) -> tuple[Array, Arrays]:
    """A row for each item, and the `centre` and `scale` that were used.

    Each view's vectors are centred, and their mean square length is its share of the weights.
    """
    parts = [scorer.embedded(scorer.table.get(numbers)[1]) for scorer in scorers]
    weights = np.array([s.stored.weight or s.view.weight(part=False) for s in scorers])
    scales = [
        np.full(part.shape[1], np.sqrt(part.var(axis=0).sum() / share) or 1)
        for part, share in zip(parts, weights / weights.sum(), strict=True)
    ]
    rows, scale = np.hstack(parts), np.concatenate(scales)
    centre = rows.mean(axis=0)
    return (rows - centre) / scale, {"centre": centre, "scale": scale}
