"""The Bhattacharyya distance (equation 3): -log ∫ √(q p).

The paper minimises the overlap itself, which is a misprint: that would find the least alike.
"""

import numpy as np

from semblant import Array, Arrays, Criterion, Queries
from semblant_plugins import normal


class HistogramBhattacharyya(Criterion):
    """-log Σ √(q p), added up over the histograms if each feature has its own."""

    bounds_error = True
    lowest = 0.0
    heavy_tailed = True

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        return {"root_p": models["p"].map(np.sqrt)}

    def encode(self, queries: Queries) -> list[Array]:
        q = queries.models["p"].dense()
        histograms = round(q[0].sum())
        owner = np.arange(q.shape[1]) * histograms // q.shape[1]
        return [np.sqrt(q) * (owner == n) for n in range(histograms)]

    def score(self, queries: list[Array], block: Arrays) -> Array:
        return np.asarray(np.maximum(-sum(np.log(block["root_p"].dot(q)) for q in queries), 0))


class GaussianBhattacharyya(Criterion):
    """δᵀ Σ⁻¹ δ / 8 + log(|Σ| / √(|Σ_q| |Σ_p|)) / 2, for the means' gap δ and Σ = (Σ_q + Σ_p) / 2."""

    bounds_error = True
    lowest = 0.0
    heavy_tailed = True

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        covariance = models["covariance"]
        return {
            "mean": models["mean"],
            "covariance": covariance,
            "log_det": normal.log_det(covariance),
        }

    def encode(self, queries: Queries) -> Arrays:
        return self.prepare(queries.models, queries.calibration)

    def score(self, queries: Arrays, block: Arrays) -> Array:
        rows = []
        for mean, covariance, log_det in zip(*queries.values(), strict=True):
            gaps, between = normal.whitened(
                block["mean"] - mean, (block["covariance"] + covariance) / 2
            )
            rows.append(np.vecdot(gaps, gaps) / 8 + between / 2 - (log_det + block["log_det"]) / 4)
        return np.asarray(np.maximum(rows, 0))
