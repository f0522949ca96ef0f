from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from semblant import Array, Arrays, Between, Density, Domain, SpecError
from semblant_plugins import normal
from semblant_plugins.densities.outliers import inliers

MAX_FULL_DIMENSIONS = 192
# Covariances are stored as float32; this share of the diagonal keeps them positive definite.
_ROUNDING = 4e-6


@dataclass(frozen=True)
class Gaussian(Density):
    """A mean and a covariance, which is shrunk towards the collection's mean covariance.

    A model has `mean`, `covariance` and the unshrunk `sample_covariance`. The calibration has the
    collection's `centre` and `pooled` covariance.
    """

    shrinkage: Annotated[float, Between(0, 1)] = 0.3
    diagonal: bool = False

    family = "gaussian"
    part_weight = 0.06
    whole_criterion = "kl(symmetric=True)"

    def adapt(self, domain: Domain | None) -> Self:
        self._check(domain.dimensions if domain else 0)
        return self

    def fit(self, samples: Array) -> Arrays:
        count, dimensions = samples.shape
        self._check(dimensions)
        features = np.array(samples.T, dtype=float, order="C")
        mean = features.mean(axis=1)
        features -= mean[:, None]
        scatter = (
            np.vecdot(features, features) if self.diagonal else normal.packed(features @ features.T)
        )
        return _stored(count, mean, scatter / count)

    def calibrate(self, statistics: Arrays) -> Arrays:
        kept = inliers(statistics["mean"], np.sqrt(np.abs(statistics["covariance"])))
        mean = statistics["mean"][kept].astype(float)
        pooled = self._covariance(statistics)[kept].mean(axis=0)
        floor = normal.floor(mean.var(axis=0) + (pooled if self.diagonal else pooled.diagonal()))
        pooled = self._steadied(pooled[None], floor)[0]
        return {"centre": mean.mean(axis=0), "pooled": pooled, "floor": np.array(floor)}

    def smooth(self, statistics: Arrays, calibration: Arrays) -> Arrays:
        sample = self._steadied(self._covariance(statistics), calibration["floor"])
        return {
            "mean": statistics["mean"].astype(float),
            "covariance": (1 - self.shrinkage) * sample + self.shrinkage * calibration["pooled"],
            "sample_covariance": sample,
        }

    def log_density(self, models: Arrays, samples: Array) -> Array:
        origin, covariance = samples.mean(axis=0, dtype=float), models["covariance"]
        points = normal.moments(samples - origin, np.zeros_like(covariance[:1]))
        return np.asarray(
            -normal.negative_log_terms(models["mean"] - origin, covariance) @ points.T
        )

    def draw(self, model: Arrays, count: int, random: "np.random.Generator") -> Array:
        covariance = np.diag(model["covariance"]) if self.diagonal else model["covariance"]
        return random.multivariate_normal(model["mean"], covariance, count, method="cholesky")

    def pool(self, statistics: Arrays) -> Arrays:
        counts = statistics["count"].astype(float)
        weights = counts / counts.sum()
        mean = weights @ statistics["mean"]
        about_mean = normal.moments(statistics["mean"] - mean, self._covariance(statistics))
        return _stored(counts.sum(), mean, (weights @ about_mean)[1 + len(mean) :])

    def embed(self, models: Arrays, calibration: Arrays) -> Array:
        """The mean and the log of the covariance, in the units that make the pooled one white.

        Near the collection's centre, the squared distance between two is their symmetric `kl`.
        """
        mean, pooled = models["mean"] - calibration["centre"], calibration["pooled"]
        if self.diagonal:
            return np.hstack(
                [mean / np.sqrt(pooled), np.log(models["covariance"] / pooled) / np.sqrt(2)]
            )
        whiten = np.linalg.inv(np.linalg.cholesky(pooled))
        values, vectors = np.linalg.eigh(whiten @ models["covariance"] @ whiten.T)
        logarithm = vectors * np.log(values)[:, None] @ vectors.mT
        return np.hstack(
            [mean @ whiten.T, normal.packed(logarithm / np.sqrt(1 + np.eye(len(pooled))))]
        )

    def _check(self, dimensions: int) -> None:
        if dimensions > MAX_FULL_DIMENSIONS and not self.diagonal:
            raise SpecError(
                f"a full covariance of {dimensions} features is past the limit of "
                f"{MAX_FULL_DIMENSIONS}; use gaussian(diagonal=True)"
            )

    def _covariance(self, statistics: Arrays) -> Array:
        stored: Array = statistics["covariance"].astype(float)
        return stored if self.diagonal else normal.unpacked(stored, statistics["mean"].shape[1])

    def _steadied(self, covariance: Array, floor: float) -> Array:
        """Invertible even for a flat image, or for a feature that never varies."""
        diagonal = covariance if self.diagonal else np.einsum("nii->ni", covariance)
        diagonal += _ROUNDING * diagonal + floor
        return covariance


def _stored(count: float, mean: Array, covariance: Array) -> Arrays:
    statistics = {"count": count, "mean": mean, "covariance": covariance}
    return {name: np.asarray(value, dtype=np.float32) for name, value in statistics.items()}
