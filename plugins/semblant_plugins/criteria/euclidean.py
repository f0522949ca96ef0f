"""The Euclidean distance (section 3.6), squared as in the paper: |q|² + |p|² - 2 q·p."""

from typing import ClassVar

import numpy as np

from semblant import Arrays, LinearCriterion, Queries


class PointEuclidean(LinearCriterion):
    """The squared distance between the points."""

    vector: ClassVar[str] = "point"

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        p = models[self.vector] - calibration["centre"]
        return {"q·p": p, "constant": np.vecdot(p, p)}

    def encode(self, queries: Queries) -> Arrays:
        q = queries.models[self.vector] - queries.calibration["centre"]
        return {"q·p": -2 * q, "constant": np.vecdot(q, q)}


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
