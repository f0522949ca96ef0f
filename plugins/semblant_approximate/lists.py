"""What the inverted files share: their lists' centres, and how far a query reads."""

import numpy as np

from semblant import Array

SETTLED = 0.04
"""A query reads as much again, time after time, until that takes under this share of the best places."""

_ROUNDS = 6
_AT_ONCE = 2048


def centres(points: Array, count: int) -> Array:
    """By k-means, less any that is left empty.

    It runs on NumPy's BLAS, as faiss brings one that is slow on newer processors.
    """
    found = points[np.random.default_rng(0).permutation(len(points))[:count]]
    for _ in range(_ROUNDS):
        found = means(points, nearest(found, points))
    return found


def means(rows: Array, members: Array) -> Array:
    """For each list that has any, in order, the mean of its rows."""
    order = members.argsort(stable=True)
    groups = np.split(order, np.flatnonzero(np.diff(members[order])) + 1)
    return np.array([rows[group].mean(axis=0, dtype=float) for group in groups], np.float32)


def nearest(centres: Array, points: Array) -> Array:
    """Each point's list."""
    halves, found = np.vecdot(centres, centres) / 2, []
    for few in np.array_split(points, len(points) // _AT_ONCE + 1):
        products = few @ centres.T
        found.append(np.subtract(products, halves, out=products).argmax(axis=1))
    return np.concatenate(found)
