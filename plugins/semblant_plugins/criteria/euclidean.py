"""The Euclidean distance (section 3.6), squared as in the paper: |q|² + |p|² - 2 q·p."""

from typing import ClassVar

import numpy as np

from semblant import Array, Arrays, Criterion, Queries


class PointEuclidean(Criterion):
    """The squared distance between the points."""

    vector: ClassVar[str] = "point"

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        vectors = models[self.vector] - calibration["centre"]
        return {"vectors": vectors, "squares": np.vecdot(vectors, vectors)}

    def encode(self, queries: Queries) -> Arrays:
        return self.prepare(queries.models, queries.calibration)

    def score(self, queries: Arrays, block: Arrays) -> Array:
        return _expanded(queries, block, queries["vectors"] @ block["vectors"].T)


class GaussianEuclidean(PointEuclidean):
    """The squared distance between the means: `mahalanobis` with Σ = I."""

    vector = "mean"


class HistogramEuclidean(Criterion):
    """The squared distance between the unsmoothed histograms."""

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        return {"shares": models["shares"], "squares": models["shares"].map(np.square).sum()}

    def encode(self, queries: Queries) -> Arrays:
        shares = queries.models["shares"].dense()
        return {"shares": shares, "squares": np.vecdot(shares, shares)}

    def score(self, queries: Arrays, block: Arrays) -> Array:
        return _expanded(queries, block, block["shares"].dot(queries["shares"]))


def _expanded(queries: Arrays, block: Arrays, products: Array) -> Array:
    return np.asarray(np.maximum(queries["squares"][:, None] + block["squares"] - 2 * products, 0))
