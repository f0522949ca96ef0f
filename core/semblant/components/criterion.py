from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from semblant import arrays
from semblant.arrays import Array, Arrays
from semblant.components.component import Component
from semblant.components.density import Density


@dataclass(frozen=True)
class Query:
    """One query: its model, fitted as a stored image's is, and the samples behind that."""

    model: Arrays
    get_samples: Callable[[], Array]

    @property
    def samples(self) -> Array:
        return self.get_samples()


@dataclass(frozen=True)
class Queries:
    """A batch of queries in one view. Models and samples are worked out only if they are used."""

    count: int
    density: Density
    calibration: Arrays
    get_models: Callable[[], Arrays]
    samples: Callable[[int], Array]
    """Gives the samples `(n, d)` of the query at an index."""

    @property
    def models(self) -> Arrays:
        """The queries' models, as a block."""
        return self.get_models()

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Query:
        return Query(arrays.row(self.models, index), lambda: self.samples(index))

    def __iter__(self) -> Iterator[Query]:
        return (self[index] for index in range(self.count))


class Criterion(Component):
    """A distance from a query to a stored model. Lower is closer; it need not be symmetric.

    Write `distance` for one pair. For speed, write `score` for a whole block instead, and move
    what depends only on the models into `prepare`, and only on the queries into `encode`.
    """

    kind: ClassVar[str] = "criterion"

    @classmethod
    def accepts(cls, density: type[Density]) -> bool:
        """Whether this criterion, registered with no family, can work with `density`."""
        return True

    @property
    def prior_weight(self) -> float:
        """How much of an item's -log prior is added to its distance."""
        return 0.0

    def distance(self, query: Query, model: Arrays) -> float:
        raise NotImplementedError("a criterion defines distance or score")

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        """A block of models in the form that `score` wants. The result is cached."""
        return models

    def encode(self, queries: Queries) -> Any:
        """A batch of queries in the form that `score` wants. It is made once for all blocks."""
        return queries

    def score(self, queries: Any, block: Arrays) -> Array:
        """The distances `(q, n)` from encoded queries to a prepared block."""
        models = [arrays.row(block, index) for index in range(arrays.length(block))]
        return np.array([[self.distance(query, model) for model in models] for query in queries])
