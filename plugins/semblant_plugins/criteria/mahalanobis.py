"""The Mahalanobis distance (equation 9)."""

from dataclasses import dataclass

import numpy as np

from semblant import Arrays, LinearCriterion, Queries
from semblant_plugins import normal


@dataclass(frozen=True)
class GaussianMahalanobis(LinearCriterion):
    """(x̂ - μ)ᵀ Σ⁻¹ (x̂ - μ), with the stored image's Σ or the collection's `pooled` one."""

    pooled: bool = False

    heavy_tailed = True

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        covariance = models["covariance"]
        precision = normal.inverse(calibration["pooled"][None] if self.pooled else covariance)
        mean = models["mean"] - calibration["centre"]
        return {"form": normal.coefficients(mean, np.broadcast_to(precision, covariance.shape))}

    def encode(self, queries: Queries) -> Arrays:
        mean = queries.models["mean"] - queries.calibration["centre"]
        return {"form": normal.moments(mean, np.zeros_like(queries.models["covariance"]))}
