"""The χ² statistic (equation 6)."""

import numpy as np

from semblant import Array, Arrays, Criterion, Queries


class HistogramChi2(Criterion):
    """Σ (q - p)² / p, where p is the stored image's density."""

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        return {"reciprocal": models["p"].map(np.reciprocal), "total": models["p"].sum()}

    def encode(self, queries: Queries) -> tuple[Array, Array]:
        q = queries.models["p"].dense()
        return q**2, q.sum(axis=1, keepdims=True)

    def score(self, queries: tuple[Array, Array], block: Arrays) -> Array:
        squares, total = queries
        return np.asarray(
            np.maximum(block["reciprocal"].dot(squares) - 2 * total + block["total"], 0)
        )
