"""Expectation-maximisation for a mixture of diagonal Gaussians, as two matrix products a round."""

import numpy as np

from semblant import Array

# As a share of each feature's variance in the image. It stops a component collapsing on a point.
_VARIANCE_FLOOR = 1e-4
_KMEANS_ROUNDS = 2


def thinned(samples: Array, limit: int) -> Array:
    """At most `limit` samples, one from each stretch, so that they cover the image evenly."""
    if len(samples) <= limit:
        return samples
    # The golden ratio picks within each stretch: a fixed place could fall in step with the rows.
    places = np.arange(limit) + np.arange(limit) * 0.6180339887 % 1
    return np.asarray(samples[(places * len(samples) / limit).astype(int)])


def fit(
    points: Array, spread: Array | float, components: int, rounds: int
) -> tuple[Array, Array, Array]:
    """Weights, means and variances. Each point may itself be a Gaussian, of variance `spread`."""
    centre, deviation = points.mean(axis=0, dtype=float), points.std(axis=0, dtype=float)
    scale = np.where(deviation > 0, deviation, 1)
    x = ((points - centre) / scale).astype(np.float32)
    dimensions = x.shape[1]
    moments = np.column_stack([np.ones(len(x)), x, x**2 + spread / scale**2]).astype(np.float32)
    responsibilities = _first_guess((points - centre).astype(np.float32), components)
    for remaining in reversed(range(rounds)):
        totals = responsibilities @ moments
        counts = totals[:, :1] + 1e-6
        means = totals[:, 1 : 1 + dimensions] / counts
        variances = np.maximum(totals[:, 1 + dimensions :] / counts - means**2, 0) + _VARIANCE_FLOOR
        if remaining:
            constant = (
                np.log(counts)
                - (np.log(variances) + means**2 / variances).sum(1, keepdims=True) / 2
            )
            logs = np.hstack([constant, means / variances, -0.5 / variances]) @ moments.T
            logs -= logs.max(axis=0)
            responsibilities = np.exp(np.maximum(logs, -30, out=logs), out=logs)
            responsibilities /= responsibilities.sum(axis=0)
    # A feature that never varies has no scale for the floor to be a share of.
    variances = (variances - _VARIANCE_FLOOR * (deviation == 0)).clip(0)
    return counts[:, 0] / counts.sum(), centre + means * scale, variances * scale**2


def _first_guess(x: Array, components: int) -> Array:
    """Hard responsibilities `(k, n)`, from k-means++ with a fixed seed."""
    random, lengths = np.random.default_rng(0), np.vecdot(x, x)
    means = np.empty((components, x.shape[1]), dtype=np.float32)
    nearest = np.ones(len(x))
    for k in range(components):
        totals = nearest.cumsum()
        means[k] = x[np.searchsorted(totals, random.random() * totals[-1])]
        distances = np.maximum(lengths - 2 * x @ means[k] + means[k] @ means[k], 0)
        nearest = np.minimum(nearest, distances) if k else distances.astype(float)
    for _ in range(_KMEANS_ROUNDS):
        closest = (np.vecdot(means, means) - 2 * x @ means.T).argmin(axis=1)
        members: Array = (closest == np.arange(components)[:, None]).astype(np.float32)
        sizes = members.sum(axis=1, keepdims=True)
        means = np.where(sizes > 0, members @ x / np.maximum(sizes, 1), means)
    return members
