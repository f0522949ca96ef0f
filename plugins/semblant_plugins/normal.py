"""Algebra on stacks of Gaussians. A stack of covariances is `(n, d, d)`, or `(n, d)` if diagonal.

E_q[(x - μ)ᵀ Σ⁻¹ (x - μ)] is the dot product of q's `moments` with the `coefficients` of μ and
Σ⁻¹, which makes a whole block of it one matrix product. Its terms cancel, so means are first
moved near the origin.
"""

import functools

import numpy as np

from semblant import Array

LOG_2PI = float(np.log(2 * np.pi))


@functools.cache
def _upper(dimensions: int) -> tuple[Array, Array]:
    return np.triu_indices(dimensions)


def packed(matrices: Array) -> Array:
    """The upper triangles of symmetric matrices."""
    return matrices[..., *_upper(matrices.shape[-1])]


def unpacked(triangles: Array, dimensions: int) -> Array:
    rows, columns = _upper(dimensions)
    places = np.empty((dimensions, dimensions), dtype=int)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return triangles.take(places, axis=-1)


def inverse(covariance: Array) -> Array:
    return 1 / covariance if covariance.ndim == 2 else np.linalg.inv(covariance)


def log_det(covariance: Array) -> Array:
    if covariance.ndim == 2:
        return np.asarray(np.log(covariance).sum(axis=1))
    return np.asarray(np.linalg.slogdet(covariance).logabsdet)


def times(matrices: Array, vectors: Array) -> Array:
    return np.asarray(matrices * vectors if matrices.ndim == 2 else np.matvec(matrices, vectors))


def whitened(vectors: Array, covariance: Array) -> tuple[Array, Array]:
    """L⁻¹ v, where L Lᵀ = Σ, and log |Σ|, from one factorisation."""
    if covariance.ndim == 2:
        return vectors / np.sqrt(covariance), log_det(covariance)
    lower, solved = np.linalg.cholesky(covariance), np.zeros_like(vectors)
    for i in range(vectors.shape[1]):
        solved[:, i] = (vectors[:, i] - np.vecdot(lower[:, i], solved)) / lower[:, i, i]
    return solved, 2 * np.log(np.linalg.diagonal(lower)).sum(axis=1)


def moments(mean: Array, covariance: Array) -> Array:
    """E[1], E[x] and E[x xᵀ], in a row for each Gaussian."""
    if covariance.ndim == 2:
        second = covariance + mean**2
    else:
        second = packed(covariance + mean[:, :, None] * mean[:, None, :])
    return np.column_stack([np.ones(len(mean)), mean, second])


def coefficients(mean: Array, precision: Array) -> Array:
    """Those of 1, x and x xᵀ in (x - μ)ᵀ Σ⁻¹ (x - μ), in a row for each Gaussian."""
    linear = times(precision, mean)
    # An entry above the diagonal stands for its mirror image too.
    second = precision if precision.ndim == 2 else packed(precision * (2 - np.eye(mean.shape[1])))
    return np.column_stack([np.vecdot(mean, linear), -2 * linear, second])


def negative_log_terms(mean: Array, covariance: Array) -> Array:
    """The coefficients of -log N(x; μ, Σ) (equation 7)."""
    terms = coefficients(mean, inverse(covariance))
    terms[:, 0] += log_det(covariance) + mean.shape[1] * LOG_2PI
    return np.asarray(terms / 2)


def entropy(covariance: Array) -> Array:
    return np.asarray((log_det(covariance) + covariance.shape[1] * (1 + LOG_2PI)) / 2)


def floor(variance: Array) -> float:
    """A variance too small to matter beside a collection's, and yet above zero."""
    return 1e-6 * float(variance.mean()) + 1e-12
