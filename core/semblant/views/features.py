"""Models of any density as the one vector for each item that a learner takes."""

from collections.abc import Sequence

import numpy as np

from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import blame
from semblant.views.view import View


def embedded(view: View, statistics: Arrays, calibration: Arrays) -> Array:
    models = view.smooth(statistics, calibration)
    with blame(view.density):
        vectors = np.asarray(view.density.embed(models, calibration), dtype=float)
        if vectors.ndim != 2 or not np.isfinite(vectors).all():
            raise ValueError(f"it embedded models with NaN, or in the shape {vectors.shape}")
        return vectors


def scaled(parts: Sequence[Array], scaling: Arrays) -> Array:
    return np.asarray((np.hstack(parts) - scaling["centre"]) / scaling["scale"])
