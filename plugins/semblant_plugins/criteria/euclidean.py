"""The Euclidean distance (section 3.6), squared as in the paper: |q|² + |p|² - 2 q·p."""

from typing import ClassVar

import numpy as np

from semblant import Array, Arrays, LinearCriterion, Queries

# A distance below this share of |q|² has lost five or more of its digits to cancellation.
_CANCELLED = 1e-5


class PointEuclidean(LinearCriterion):
    """The squared distance between the points."""

    vector: ClassVar[str] = "point"
    auxiliary = ("uncentred",)

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        p = models[self.vector] - calibration["centre"]
        return {"q·p": p, "constant": np.vecdot(p, p), "uncentred": models[self.vector]}

    def encode(self, queries: Queries) -> Arrays:
        q = self.prepare(queries.models, queries.calibration)
        return {**q, "q·p": -2 * q["q·p"]}

    def score(self, queries: Arrays, block: Arrays) -> Array:
        """Pairs that are close together and far from the centre are subtracted directly."""
        distances = super().score(queries, block)
        cancelled = distances < _CANCELLED * queries["constant"][:, None]
        for row in np.flatnonzero(cancelled.any(axis=1)):
            gaps = block["uncentred"][cancelled[row]] - queries["uncentred"][row].astype(float)
            distances[row, cancelled[row]] = np.vecdot(gaps, gaps)
        return distances


class GaussianEuclidean(PointEuclidean):
    """The squared distance between the means: `mahalanobis` with Σ = I."""

    vector = "mean"


class HistogramEuclidean(LinearCriterion):
    """The squared distance between the unsmoothed histograms."""

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        return {"q·p": models["shares"], "constant": models["shares"].map(np.square).sum()}

    def encode(self, queries: Queries) -> Arrays:
        q = queries.models["shares"].dense()
        return {"q·p": -2 * q, "constant": np.vecdot(q, q)}
