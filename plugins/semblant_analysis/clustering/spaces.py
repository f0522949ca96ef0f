"""Where things to be clustered lie: in a view, or in a study's consensus. Each has a position."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from semblant.components.clusterer import Objects
from semblant.scoring import examples
from semblant.scoring.examples import Example
from semblant.scoring.features import features_of
from semblant.scoring.metric import QUERY_BATCH, Metric
from semblant.search.snapshot import CollectionSnapshot
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant_studies.consensus import Consensus
from semblant_studies.study import Study


class Space(ABC):
    count: int

    @abstractmethod
    def towards(self, targets: Array) -> Callable[[Array], Array]:
        """A function from positions to their distances from `targets`; NaN is unknown."""

    @abstractmethod
    def features(self, positions: Array) -> Array: ...

    def objects(self, positions: Array) -> Objects:
        def distances() -> Array:
            return symmetric(self.towards(positions)(positions))

        return Objects(len(positions), distances, lambda: self.features(positions))


class ViewSpace(Space):
    def __init__(self, snapshot: CollectionSnapshot, metric: Metric, numbers: Array) -> None:
        self.count = len(numbers)
        self._snapshot, self._metric, self._numbers = snapshot, metric, numbers

    def towards(self, targets: Array) -> Callable[[Array], Array]:
        measure = self._metric.towards(self._examples(targets))

        def distances(positions: Array) -> Array:
            matrix = np.empty((len(positions), len(targets)))
            for start in range(0, len(positions), QUERY_BATCH):
                batch = slice(start, start + QUERY_BATCH)
                matrix[batch] = measure(self._examples(positions[batch]))
            matrix[np.isinf(matrix)] = np.nan
            return matrix

        return distances

    def features(self, positions: Array) -> Array:
        views = [scorer.view_models for scorer in self._metric.scorers]
        held, _, features = features_of(views, self._numbers[positions])
        if not held.all():
            raise InputError("some images lack a model in one of these views; run `semblant index`")
        return features

    def _examples(self, positions: Array) -> list[Example]:
        items = self._snapshot.items
        return [
            examples.of_item(i, items, self._snapshot.reader)
            for i in items.get(self._numbers[positions])
        ]


class ConsensusSpace(Space):
    def __init__(self, study: Study) -> None:
        self.count = len(study.items)
        self._consensus = Consensus(study)

    def towards(self, targets: Array) -> Callable[[Array], Array]:
        return lambda positions: self._consensus.between(positions, targets)

    def features(self, positions: Array) -> Array:
        raise InputError(
            "a consensus has distances and no features; use a view, or another clusterer"
        )


def symmetric(distances: Array) -> Array:
    """In place: the mean of both directions, less that of the two self-distances.

    A divergence is only made symmetric, and `ml` becomes one.
    """
    distances -= np.nan_to_num(distances.diagonal())[:, None]
    distances += distances.T
    distances /= 2
    np.fill_diagonal(distances, 0)
    return np.asarray(np.maximum(distances, 0, out=distances))
