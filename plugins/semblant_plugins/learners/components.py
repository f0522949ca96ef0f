"""Principal components, with which every learner starts."""

import numpy as np

from semblant import Array, Arrays


def fit(features: Array, count: int) -> Arrays:
    """At most `count` axes, scaled so that the projected items have a mean square length of 1."""
    mean = features.mean(axis=0)
    _, deviations, axes = np.linalg.svd(
        (features - mean) / np.sqrt(len(features)), full_matrices=False
    )
    count = max(1, min(count, int((deviations > 1e-6 * deviations[0]).sum())))
    axes = axes[:count]
    # An axis has no sign of its own, and builds of LAPACK choose differently.
    axes *= np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])[:, None]
    return {"mean": mean, "axes": axes.T / (np.linalg.norm(deviations[:count]) or 1)}


def project(state: Arrays, features: Array) -> Array:
    return np.asarray((features - state["mean"]) @ state["axes"])
