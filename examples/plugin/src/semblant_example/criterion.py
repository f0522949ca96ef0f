import numpy as np

from semblant import Arrays, Criterion, Query


class LaplaceKl(Criterion):
    """The Kullback-Leibler divergence from the query's Laplace density to the stored one."""

    lowest = 0.0
    heavy_tailed = True

    def distance(self, query: Query, model: Arrays) -> float:
        a, b = query.model["scale"], model["scale"]
        gap = np.abs(query.model["median"] - model["median"])
        return float((np.log(b / a) + (a * np.exp(-gap / a) + gap) / b - 1).sum())
