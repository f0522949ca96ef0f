from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Arrays, Between, Density
from semblant_plugins import normal
from semblant_plugins.densities import em
from semblant_plugins.densities.outliers import inliers

_NUMBERS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Mixture(Density):
    """Several diagonal Gaussians, fitted by EM to at most `limit` of an image's samples.

    Variances are shrunk towards the collection's typical one. A model has `weights` (k),
    `means` (k, d) and `variances` (k, d).
    """

    components: Annotated[int, Between(1, 256)] = 16
    shrinkage: Annotated[float, Between(0, 1)] = 0.02
    rounds: Annotated[int, Between(1, 1000)] = 15
    limit: Annotated[int, Between(16, 100_000)] = 2048

    family = "mixture"
    finds_wholes = False
    part_weight = 1.0

    def fit(self, samples: Array) -> Arrays:
        return self._fitted(len(samples), em.thinned(samples, self.limit), 0.0)

    def calibrate(self, statistics: Arrays) -> Arrays:
        kept = inliers(statistics["means"], np.sqrt(statistics["variances"]))
        statistics = {name: column[kept] for name, column in statistics.items()}
        weights, means = statistics["weights"].astype(float)[..., None], statistics["means"]
        typical = (weights * statistics["variances"]).sum(axis=1).mean(axis=0)
        floor = normal.floor(typical + means.var(axis=(0, 1), dtype=float))
        centre = (weights * means).sum(axis=1).mean(axis=0)
        return {"centre": centre, "typical": typical, "floor": np.array(floor)}

    def smooth(self, statistics: Arrays, calibration: Arrays) -> Arrays:
        added = self.shrinkage * calibration["typical"] + calibration["floor"]
        return {
            "weights": statistics["weights"].astype(float),
            "means": statistics["means"].astype(float),
            "variances": (1 - self.shrinkage) * statistics["variances"].astype(float) + added,
        }

    def log_density(self, models: Arrays, samples: Array) -> Array:
        origin = samples.mean(axis=0, dtype=float)
        points = normal.moments(samples - origin, np.zeros((1, len(origin))))
        return log_sums(log_terms(models, origin), points)

    def draw(self, model: Arrays, count: int, random: "np.random.Generator") -> Array:
        chosen = random.choice(self.components, count, p=model["weights"] / model["weights"].sum())
        return np.asarray(
            random.normal(model["means"][chosen], np.sqrt(model["variances"][chosen]))
        )

    def pool(self, statistics: Arrays) -> Arrays:
        """EM again, on the members' components, drawn in proportion to the samples behind each."""
        counts = statistics["count"].astype(float)
        totals = (counts[:, None] * statistics["weights"]).cumsum()
        chosen = np.searchsorted(totals, totals[-1] * (np.arange(self.limit) + 0.5) / self.limit)
        means, variances = (
            statistics[name].reshape(len(totals), -1)[chosen] for name in ("means", "variances")
        )
        return self._fitted(counts.sum(), means, variances)

    def embed(self, models: Arrays, calibration: Arrays) -> Array:
        """Components have no order, so this is the mean and spread over them of what each holds."""
        unit = calibration["typical"] + calibration["floor"]
        means = np.arcsinh((models["means"] - calibration["centre"]) / np.sqrt(unit))
        held, weights = (
            np.concatenate([means, np.log(models["variances"] / unit) / 2], axis=2),
            models["weights"],
        )
        mean = np.vecmat(weights, held)
        return np.hstack([mean, np.sqrt(np.vecmat(weights, (held - mean[:, None]) ** 2))])

    def _fitted(self, count: float, points: Array, spread: Array | float) -> Arrays:
        weights, means, variances = em.fit(points, spread, self.components, self.rounds)
        statistics = {"count": count, "weights": weights, "means": means, "variances": variances}
        return {name: np.asarray(value, dtype=np.float32) for name, value in statistics.items()}


def log_terms(models: Arrays, origin: Array) -> Array:
    """The coefficients of log(weight × component) in `normal.moments`, as `(n, k, terms)`."""
    count, components, dimensions = models["means"].shape
    means, variances = (models[name].reshape(-1, dimensions) for name in ("means", "variances"))
    terms = -normal.negative_log_terms(means - origin, variances)
    terms[:, 0] += np.log(models["weights"].ravel())
    return terms.reshape(count, components, -1)


def log_sums(terms: Array, moments: Array) -> Array:
    """log Σ_k exp(terms[i, k] · moments[j]), as `(n, m)`, in pieces that stay in the cache."""
    count, components, width = terms.shape
    sums = np.empty((count, len(moments)))
    step = max(1, _NUMBERS_AT_ONCE // (components * len(moments)))
    for start in range(0, count, step):
        logs = terms[start : start + step].reshape(-1, width) @ moments.T
        logs = logs.reshape(-1, components, len(moments))
        peak = logs.max(axis=1)
        logs -= peak[:, None]
        np.exp(np.maximum(logs, -50, out=logs), out=logs)  # Underflow is slow.
        sums[start : start + step] = peak + np.log(logs.sum(axis=1))
    return sums
