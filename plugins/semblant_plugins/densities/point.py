from dataclasses import dataclass

import numpy as np

from semblant import Array, Arrays, Density
from semblant_plugins.densities.outliers import inliers


@dataclass(frozen=True)
class Point(Density):
    """One vector, `point`: the samples' mean, followed with `spread` by their deviations."""

    spread: bool = False

    family = "point"
    whole_criterion = "cosine"
    part_criterion = "cosine"
    finds_parts = False

    def fit(self, samples: Array) -> Arrays:
        parts = [samples.mean(axis=0, dtype=float)]
        if self.spread:
            parts.append(samples.std(axis=0, dtype=float))
        return {"point": np.concatenate(parts).astype(np.float32)}

    def calibrate(self, statistics: Arrays) -> Arrays:
        points = statistics["point"]
        return {"centre": points[inliers(points)].mean(axis=0, dtype=float)}
