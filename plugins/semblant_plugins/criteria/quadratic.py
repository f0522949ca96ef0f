"""The quadratic distance (equations 8 and 9)."""

from semblant import Arrays, LinearCriterion, Queries
from semblant_plugins import normal


class GaussianQuadratic(LinearCriterion):
    """(1/N) Σ_j (x_j - μ)ᵀ Σ⁻¹ (x_j - μ): `ml` without log |Σ|, so a broad model suits any query."""

    heavy_tailed = True

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        mean = models["mean"] - calibration["centre"]
        return {"form": normal.coefficients(mean, normal.inverse(models["covariance"]))}

    def encode(self, queries: Queries) -> Arrays:
        mean = queries.models["mean"] - queries.calibration["centre"]
        return {"form": normal.moments(mean, queries.models["sample_covariance"])}
