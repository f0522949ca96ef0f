"""How well points in the plane follow distances, whatever laid them out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform

from semblant.utils.arrays import Array


@dataclass(frozen=True)
class Fit:
    stress: float
    """Kruskal's stress-1 after a monotone regression, in which tied pairs may take any order."""
    metric_stress: float
    """The same where the distances may only be multiplied by a constant."""
    scale: float
    """What the points are best multiplied by, to be in the distances' unit."""

    @classmethod
    def of(cls, distances: Array, points: Array) -> Self:
        delta = squareform(distances, checks=False)
        delta, d = delta[~np.isnan(delta)], pdist(points)[~np.isnan(delta)]
        if not (length := np.linalg.norm(d)):
            return cls(float(len(np.unique(delta)) > 1), float(delta.any()), 1.0)
        ordered = d[np.lexsort((d, delta))]
        ordinal = ordered - isotonic_regression(ordered).x
        ratio = d - delta * (delta @ d) / (delta @ delta or 1)
        stresses = (float(np.linalg.norm(errors) / length) for errors in (ordinal, ratio))
        return cls(next(stresses), next(stresses), float(delta @ d / length**2))


def on_principal_axes(points: Array) -> Array:
    """Centred, widest from left to right, and mirrored by a rule, so that like maps lie alike."""
    centred = points - points.mean(axis=0)
    turned = centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    return np.asarray(turned * np.where((turned**3).sum(axis=0) < 0, -1, 1))
