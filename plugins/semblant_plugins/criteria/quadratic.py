"""The quadratic distance (equations 8 and 9)."""

import numpy as np

from semblant import Array, Arrays, Criterion, Queries
from semblant_plugins import normal


class GaussianQuadratic(Criterion):
    """(1/N) Σ_j (x_j - μ)ᵀ Σ⁻¹ (x_j - μ): `ml` without log |Σ|, so a broad model suits any query."""

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        mean = models["mean"] - calibration["centre"]
        return {"coefficients": normal.coefficients(mean, normal.inverse(models["covariance"]))}

    def encode(self, queries: Queries) -> Array:
        mean = queries.models["mean"] - queries.calibration["centre"]
        return normal.moments(mean, queries.models["sample_covariance"])

    def score(self, queries: Array, block: Arrays) -> Array:
        return np.asarray(queries @ block["coefficients"].T)
