from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from semblant.components.component import Component
from semblant.components.density import Density
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays, Sparse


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
    has_samples: Callable[[int], bool] = lambda index: True
    """Whether those samples are its own. If not, they are drawn from its model."""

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
    lowest: ClassVar[float] = -np.inf
    """0 if no distance is below 0. Otherwise fusion takes off each query's distance to its own model."""
    heavy_tailed: ClassVar[bool] = False
    """Whether unlike images can be many times as far as usual, so that fusion must rein it in."""
    shortlist: ClassVar[int | None] = None
    """If it is slow: how many of the best items by quicker views it sees."""
    certain: ClassVar[float | None] = None
    """The distance below which an item very likely holds the query itself, if there is one."""
    is_likelihood: ClassVar[bool] = False
    """Whether it needs a likelihood. A search by it then leaves out default views that have none."""
    is_index: ClassVar[bool] = False
    """Whether `prepare` builds an index of its block. A large view's are kept on disk."""
    bounds_error: ClassVar[bool] = False
    """Whether exp(-distance) is the Bhattacharyya coefficient, which bounds the Bayes error."""

    @classmethod
    def accepts(cls, density: type[Density]) -> bool:
        """Whether this criterion, registered with no family, can work with `density`."""
        return True

    @property
    def prior_weight(self) -> float:
        """How much of an item's -log prior is added to its distance."""
        return 0.0

    @property
    def can_locate(self) -> bool:
        return type(self).locate is not Criterion.locate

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

    def among(self, block: Arrays) -> Array | None:
        """The distances `(n, n)` within a prepared block, if that is quicker than by `score`."""
        return None

    def locate(self, queries: Any, block: Arrays) -> Array:
        """Where each query lies in each model, `(q, n, 4)`: x, y, width and height, from 0 to 1."""
        raise NotImplementedError


class LinearCriterion(Criterion):
    """A distance that is a sum of dot products. Core can then search millions of models quickly.

    `prepare` gives named rows, dense or `Sparse`, and `encode` gives dense rows under the same
    names; zeros in those are skipped. Either may add a `constant` for each of its rows.
    """

    lowest: ClassVar[float] = 0.0
    auxiliary: ClassVar[tuple[str, ...]] = ()
    """Names of prepared arrays that are no terms of the sum, for a `score` that refines it."""

    def score(self, queries: Arrays, block: Arrays) -> Array:
        distances = sum(
            terms.dot(queries[name]) if isinstance(terms, Sparse) else queries[name] @ terms.T
            for name, terms in block.items()
            if name not in ("constant", *self.auxiliary)
        )
        distances += np.reshape(queries.get("constant", 0), (-1, 1)) + block.get("constant", 0)
        return np.asarray(np.maximum(distances, self.lowest))
