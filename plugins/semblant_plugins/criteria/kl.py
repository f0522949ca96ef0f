"""The Kullback-Leibler divergence (section 3.3): KL(q ‖ p) = E_q[log q] - E_q[log p]."""

from dataclasses import dataclass

import numpy as np

from semblant import Array, Arrays, Criterion, Queries, SpecError
from semblant_plugins import normal
from semblant_plugins.densities import mixture


@dataclass(frozen=True)
class _Kl(Criterion):
    symmetric: bool = False
    """KL(q ‖ p) + KL(p ‖ q)."""
    smoothed: bool = True
    """Whether q is smoothed as p is, which puts a copy at 0. If not, it ranks as `ml` does."""

    def __post_init__(self) -> None:
        if self.symmetric and not self.smoothed:
            raise SpecError("a symmetric kl with an unsmoothed query is infinite; drop one setting")


class HistogramKl(_Kl):
    """Σ q log(q / p)."""

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        p = models["p"]
        reverse = {"p": p, "p_log_p": p.map(_x_log_x).sum()} if self.symmetric else {}
        return {"log_p": p.map(np.log)} | reverse

    def encode(self, queries: Queries) -> Arrays:
        q = queries.models["p" if self.smoothed else "shares"]
        reverse = {"log_q": q.map(np.log).dense()} if self.symmetric else {}
        return {"q": q.dense(), "q_log_q": q.map(_x_log_x).sum()} | reverse

    def score(self, queries: Arrays, block: Arrays) -> Array:
        divergence = queries["q_log_q"][:, None] - block["log_p"].dot(queries["q"])
        if self.symmetric:
            divergence += block["p_log_p"] - block["p"].dot(queries["log_q"])
        return np.asarray(np.maximum(divergence, 0))


class GaussianKl(_Kl):
    """In closed form: the cross-entropy, which is `ml`, less the query's entropy."""

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        mean, covariance = models["mean"] - calibration["centre"], models["covariance"]
        terms = [normal.surprise(mean, covariance)]
        if self.symmetric:
            terms[0][:, 0] -= normal.entropy(covariance)
            terms.append(normal.moments(mean, covariance))
        return {"terms": np.hstack(terms)}

    def encode(self, queries: Queries) -> tuple[Array, Array]:
        mean = queries.models["mean"] - queries.calibration["centre"]
        covariance = queries.models["covariance" if self.smoothed else "sample_covariance"]
        terms = [normal.moments(mean, covariance)]
        if self.symmetric:
            terms.append(normal.surprise(mean, covariance))
        return np.hstack(terms), normal.entropy(covariance)

    def score(self, queries: tuple[Array, Array], block: Arrays) -> Array:
        terms, entropy = queries
        return np.asarray(np.maximum(terms @ block["terms"].T - entropy[:, None], 0))


@dataclass(frozen=True)
class MixtureKl(Criterion):
    """The variational approximation of Hershey and Olsen (2007), as mixtures have no closed form.

    With L(q, p) = Σ_a w_a log Σ_b v_b exp(E_{q_a}[log p_b]), it is L(q, q) - L(q, p).
    """

    symmetric: bool = False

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


def _x_log_x(x: Array) -> Array:
    return np.asarray(x * np.log(np.where(x > 0, x, 1)))
