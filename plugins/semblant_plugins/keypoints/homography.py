"""Homographies between two pictures' pixels, with the top left corner of each at 0, 0."""

from collections.abc import Sequence

import numpy as np

from semblant import Array

# Perspective has two more parameters, so it needs more points, and must fit this much better.
_FEWEST_FOR_PERSPECTIVE, _GAIN = 10, 1.05
_MOST_FORESHORTENING, _MOST_STRETCH = 4.0, 3.0


def fit(item: Array, query: Array, size: Array, tolerance: float) -> Array | None:
    """From points `(n, 2)` of an item of that `size` to the query's: affine, or else by MAGSAC++."""
    import cv2

    if len(item) < 4:
        return None
    item, query = item.astype(np.float32), query.astype(np.float32)
    affine = cv2.estimateAffine2D(item, query, ransacReprojThreshold=tolerance, maxIters=300)[0]
    if affine is None:
        return None
    tried = {1.0: np.vstack([affine, [0, 0, 1]])}
    if len(item) >= _FEWEST_FOR_PERSPECTIVE:
        # MAGSAC++ takes no mirror image.
        flip = np.array([np.sign(np.linalg.det(affine[:, :2])), 1], dtype=np.float32)
        full = cv2.findHomography(item * flip, query, cv2.USAC_MAGSAC, tolerance, maxIters=300)[0]
        tried |= {_GAIN: full * [*flip, 1]} if full is not None else {}
    fits = [
        ((tolerance - errors(found, item, query)).clip(0).sum() / gain, found)
        for gain, found in tried.items()
        if is_plausible(found, size)
    ]
    return max(fits, key=lambda pair: pair[0])[1] if fits else None


def is_plausible(homography: Array, size: Array) -> bool:
    """Whether a camera or an editor could do this to a picture of that size."""
    depths = np.c_[np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size, np.ones(4)] @ homography[2]
    if not (
        np.isfinite(homography).all() and 0 < depths.max() < _MOST_FORESHORTENING * depths.min()
    ):
        return False
    longest, shortest = np.linalg.svd(jacobians(homography, size[None] / 2)[0], compute_uv=False)
    return bool(longest < _MOST_STRETCH * shortest)


def mapped(homography: Array, points: Array) -> Array:
    projected = points @ homography[:, :2].T + homography[:, 2]
    return np.asarray(projected[:, :2] / projected[:, 2:])


def errors(homography: Array, item: Array, query: Array) -> Array:
    return np.asarray(np.linalg.norm(mapped(homography, item) - query, axis=1))


def jacobians(homography: Array, points: Array) -> Array:
    """How it stretches and turns the neighbourhood of each point: `(n, 2, 2)`."""
    depths = points @ homography[2, :2] + homography[2, 2]
    bent = mapped(homography, points)[:, :, None] * homography[2, :2]
    return np.asarray((homography[:2, :2] - bent) / depths[:, None, None])


def rescaled(
    homography: Array, item: Array | Sequence[float], query: Array | Sequence[float]
) -> Array:
    """The same mapping, after each picture's width and height are multiplied by these factors."""
    return np.asarray(np.diag([*query, 1.0]) @ homography / [*item, 1.0])
