"""Keeping gross outliers, such as a sensor's error value, out of a calibration."""

import numpy as np

from semblant import Array

# So far out that ordinary collections keep every item.
_GROSS = 1000


def inliers(*features: Array) -> Array:
    """Which items are not many times as far from the median as nine in ten of them."""
    rows = np.hstack([part.reshape(len(part), -1) for part in features], dtype=float)
    distances = np.linalg.norm(rows - np.median(rows, axis=0), axis=1)
    usual = np.quantile(distances, 0.9, method="higher")
    return np.asarray((distances <= _GROSS * usual) | (usual == 0))
