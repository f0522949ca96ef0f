"""The Bayes classifier (equation 1): `ml` - log prior / N. Core adds the prior."""

from dataclasses import dataclass
from typing import Annotated

from semblant import Arrays, Between, Criterion, Queries
from semblant_plugins.criteria.cosine import PointCosine
from semblant_plugins.criteria.ml import GaussianMl, HistogramMl, Ml


@dataclass(frozen=True)
class _WithPrior(Criterion):
    # N, the number of independent samples that a query is worth. Its thousands of overlapping
    # windows are not independent, and counted in full would erase any prior.
    samples: Annotated[float, Between(1e-3, 1e9)] = 10.0

    @property
    def prior_weight(self) -> float:
        return 1 / self.samples


@dataclass(frozen=True)
class Bayes(Ml, _WithPrior):
    """`ml` with a prior, for a query that is worth `samples` independent samples."""


class HistogramBayes(HistogramMl, _WithPrior):
    """`ml` with a prior, for a query that is worth `samples` independent samples."""


class GaussianBayes(GaussianMl, _WithPrior):
    """`ml` with a prior, for a query that is worth `samples` independent samples."""


@dataclass(frozen=True)
class PointBayes(PointCosine, _WithPrior):
    """A prior, and the likelihood of a von Mises-Fisher density about each point's direction."""

    # With the default N, a prior ten times as high makes up for 0.05 of the cosine.
    concentration: Annotated[float, Between(1e-3, 1e6)] = 5.0

    is_likelihood = True

    def encode(self, queries: Queries) -> Arrays:
        return {name: self.concentration * term for name, term in super().encode(queries).items()}
