"""Classical scaling (Torgerson, 1952), which the other methods start from."""

import numpy as np
from scipy.linalg import eigh

from semblant import Array


def classical(distances: Array, seed: int) -> Array:
    """Points `(n, 2)` with a spread of about 1. The mean stands in for an unknown distance."""
    count = len(distances)
    squares = np.nan_to_num(distances, nan=float(np.nanmean(distances))) ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    values, vectors = eigh(squares / -2, subset_by_index=(count - 2, count - 1))
    points = vectors[:, ::-1] * np.sqrt(values[::-1].clip(0))
    # Points that start in one place, or on one line, would never part.
    noise = np.random.default_rng(seed).normal(0, 1e-3, points.shape)
    return np.asarray(points / (points.std() or 1) + noise)
