"""Maximum likelihood (equations 4, 5 and 8): -(1/N) Σ_j log p(x_j), in nats."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Arrays, Between, Criterion, Density, Queries
from semblant_plugins import normal
from semblant_plugins.densities.em import thinned


@dataclass(frozen=True)
class Ml(Criterion):
    """Minus the mean log-likelihood of at most `limit` of the query's samples."""

    limit: Annotated[int, Between(1, 100_000)] = 256

    @classmethod
    def accepts(cls, density: type[Density]) -> bool:
        return density.can("log_density")

    def encode(self, queries: Queries) -> tuple[Callable[[Arrays, Array], Array], list[Array]]:
        samples = [thinned(queries.samples(n), self.limit) for n in range(len(queries))]
        return queries.density.log_density, samples

    def score(
        self, queries: tuple[Callable[[Arrays, Array], Array], list[Array]], block: Arrays
    ) -> Array:
        log_density, samples = queries
        return np.array([-log_density(block, x).mean(axis=1) for x in samples])


class HistogramMl(Criterion):
    """Minus the mean log-likelihood of the query's samples: -Σ q log p."""

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        return {"log_p": models["p"].map(np.log)}

    def encode(self, queries: Queries) -> Array:
        return np.asarray(queries.models["shares"].dense())

    def score(self, queries: Array, block: Arrays) -> Array:
        return np.asarray(-block["log_p"].dot(queries))


class GaussianMl(Criterion):
    """Minus the mean log-likelihood of the query's samples: (log |Σ| + quadratic + d log 2π) / 2."""

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        mean = models["mean"] - calibration["centre"]
        return {"surprise": normal.surprise(mean, models["covariance"])}

    def encode(self, queries: Queries) -> Array:
        mean = queries.models["mean"] - queries.calibration["centre"]
        return normal.moments(mean, queries.models["sample_covariance"])

    def score(self, queries: Array, block: Arrays) -> Array:
        return np.asarray(queries @ block["surprise"].T)
