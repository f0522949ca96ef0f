"""Maximum likelihood (equations 4, 5 and 8): -(1/N) Σ_j log p(x_j), in nats."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Arrays, Between, Criterion, Density, LinearCriterion, Queries
from semblant_plugins import normal
from semblant_plugins.densities.em import thinned


@dataclass(frozen=True)
class Ml(Criterion):
    """Minus the mean log-likelihood of at most `limit` of the query's samples."""

    is_likelihood = True
    limit: Annotated[int, Between(1, 100_000)] = 256

    heavy_tailed = True
    shortlist = 2000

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


class _LinearMl(LinearCriterion):
    is_likelihood = True
    lowest = -np.inf
    heavy_tailed = True


class HistogramMl(_LinearMl):
    """Minus the mean log-likelihood of the query's samples: -Σ q log p."""

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        return {"q log p": models["p"].map(np.log)}

    def encode(self, queries: Queries) -> Arrays:
        return {"q log p": -queries.models["shares"].dense()}


class GaussianMl(_LinearMl):
    """Minus the mean log-likelihood of the query's samples: (log |Σ| + quadratic + d log 2π) / 2."""

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        mean = models["mean"] - calibration["centre"]
        return {"q log p": normal.negative_log_terms(mean, models["covariance"])}

    def encode(self, queries: Queries) -> Arrays:
        mean = queries.models["mean"] - queries.calibration["centre"]
        return {"q log p": normal.moments(mean, queries.models["sample_covariance"])}
