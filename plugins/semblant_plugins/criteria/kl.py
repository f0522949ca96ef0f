"""The Kullback-Leibler divergence (section 3.3): KL(q ‖ p) = E_q[log q] - E_q[log p]."""

from dataclasses import dataclass, replace

import numpy as np

from semblant import Array, Arrays, Criterion, LinearCriterion, Queries, Sparse, SpecError
from semblant_plugins import normal
from semblant_plugins.densities import mixture


@dataclass(frozen=True)
class _Kl(LinearCriterion):
    symmetric: bool = False
    """KL(q ‖ p) + KL(p ‖ q)."""
    smoothed: bool = True
    """Whether q is smoothed as p is, which puts a copy at 0. If not, it ranks as `ml` does."""

    heavy_tailed = True

    def __post_init__(self) -> None:
        if self.symmetric and not self.smoothed:
            raise SpecError("a symmetric kl with an unsmoothed query is infinite; drop one setting")


class HistogramKl(_Kl):
    """Σ q log(q / p).

    Every smoothed histogram is one floor f, plus its own few cells. What f adds depends on just
    one side, and goes into its constant, so only the cells that both fill are multiplied.
    """

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        own, lift = replace(models["p"], floor=None), _lift(models["p"])
        if self.symmetric:
            return {
                "q log p": lift,
                "p log q": own,
                "constant": own.add_up(own.values * lift.values),
            }
        return {"q log p": lift, "constant": -lift.dot(models["p"].floor[None])[0] * self.smoothed}

    def encode(self, queries: Queries) -> Arrays:
        if self.symmetric:
            q = self.prepare(queries.models, queries.calibration)
            return {
                "q log p": -q["p log q"].dense(),
                "p log q": -q["q log p"].dense(),
                "constant": q["constant"],
            }
        own = replace(queries.models["p" if self.smoothed else "shares"], floor=None)
        floor = queries.models["p"].floor[own.cells]
        filled = own.values + floor * self.smoothed
        return {"q log p": -own.dense(), "constant": own.add_up(filled * np.log(filled / floor))}

    def among(self, block: Arrays) -> Array | None:
        if not self.symmetric:
            return None
        return _both_ways(block["constant"] - block["q log p"].dot(block["p log q"]))


class GaussianKl(_Kl):
    """In closed form: the cross-entropy, which is `ml`, less the query's entropy."""

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        mean, covariance = models["mean"] - calibration["centre"], models["covariance"]
        if not self.symmetric:
            return {"q log p": normal.negative_log_terms(mean, covariance)}
        return {"q log p": _excess(mean, covariance), "p log q": normal.moments(mean, covariance)}

    def encode(self, queries: Queries) -> Arrays:
        mean = queries.models["mean"] - queries.calibration["centre"]
        covariance = queries.models["covariance" if self.smoothed else "sample_covariance"]
        moments = normal.moments(mean, covariance)
        if not self.symmetric:
            return {"q log p": moments, "constant": -normal.entropy(covariance)}
        return {"q log p": moments, "p log q": _excess(mean, covariance)}

    def among(self, block: Arrays) -> Array | None:
        return _both_ways(block["p log q"] @ block["q log p"].T) if self.symmetric else None


@dataclass(frozen=True)
class MixtureKl(Criterion):
    """The variational approximation of Hershey and Olsen (2007), as mixtures have no closed form.

    With L(q, p) = Σ_a w_a log Σ_b v_b exp(E_{q_a}[log p_b]), it is L(q, q) - L(q, p).
    """

    symmetric: bool = False

    lowest = 0.0
    heavy_tailed = True
    shortlist = 2000

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        terms = mixture.log_terms(models, calibration["centre"])
        dimensions = models["means"].shape[2]
        means = (models["means"] - calibration["centre"]).reshape(-1, dimensions)
        moments = normal.moments(means, models["variances"].reshape(-1, dimensions))
        moments = moments.reshape(terms.shape)
        own = np.logaddexp.reduce(moments @ terms.mT, axis=2)
        weights = models["weights"]
        return {
            "terms": terms,
            "moments": moments,
            "weights": weights,
            "own": np.vecdot(weights, own),
        }

    def encode(self, queries: Queries) -> Arrays:
        return self.prepare(queries.models, queries.calibration)

    def score(self, queries: Arrays, block: Arrays) -> Array:
        divergence = _variational(queries, block)
        if self.symmetric:
            divergence += _variational(block, queries).T
        return np.asarray(np.maximum(divergence, 0))


def _variational(q: Arrays, p: Arrays) -> Array:
    count, components, width = q["moments"].shape
    cross = np.empty((count, len(p["terms"])))
    step = max(1, 512 // components)
    for start in range(0, count, step):
        rows = slice(start, start + step)
        logs = mixture.log_sums(p["terms"], q["moments"][rows].reshape(-1, width))
        cross[rows] = np.vecdot(logs.reshape(len(logs), -1, components), q["weights"][rows]).T
    return np.asarray(q["own"][:, None] - cross)


def _both_ways(one_way: Array) -> Array:
    return np.asarray(np.maximum(one_way + one_way.T, 0))


def _lift(p: Sparse) -> Sparse:
    """log(p / f), which is 0 outside p's own cells."""
    assert p.floor is not None
    return replace(p, values=np.log1p(p.values / p.floor[p.cells]), floor=None)


def _excess(mean: Array, covariance: Array) -> Array:
    """A Gaussian's negative log density less its entropy, in which log |Σ| cancels."""
    terms = normal.coefficients(mean, normal.inverse(covariance))
    terms[:, 0] -= mean.shape[1]
    return np.asarray(terms / 2)
