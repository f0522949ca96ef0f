"""Histogram intersection (Swain and Ballard, 1991), the baseline of section 5."""

import numpy as np

from semblant import Array, Arrays, Criterion, Queries


class HistogramIntersection(Criterion):
    """1 - Σ min(q, p) / Σ q, on the unsmoothed histograms."""

    lowest = 0.0

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        return {"shares": models["shares"]}

    def encode(self, queries: Queries) -> Array:
        return np.asarray(queries.models["shares"].dense())

    def score(self, queries: Array, block: Arrays) -> Array:
        p = block["shares"]
        return np.maximum(
            [1 - p.add_up(np.minimum(q[p.cells], p.values)) / q.sum() for q in queries], 0
        )
