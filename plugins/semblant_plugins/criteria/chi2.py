"""The χ² statistic (equation 6)."""

import numpy as np

from semblant import Arrays, LinearCriterion, Queries


class HistogramChi2(LinearCriterion):
    """Σ (q - p)² / p, where p is the stored image's density."""

    heavy_tailed = True

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        return {"q² / p": models["p"].map(np.reciprocal), "constant": models["p"].sum()}

    def encode(self, queries: Queries) -> Arrays:
        q = queries.models["p"].dense()
        return {"q² / p": q**2, "constant": -2 * q.sum(axis=1)}
