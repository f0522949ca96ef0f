"""Models of any density as the one vector for each item that a learner takes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from semblant.arrays import Array, Arrays
from semblant.errors import blame
from semblant.views import View

if TYPE_CHECKING:
    from semblant.ranking.modeller import Modeller


def embedded(view: View, statistics: Arrays, calibration: Arrays) -> Array:
    models = view.smooth(statistics, calibration)
    with blame(view.density):
        vectors = np.asarray(view.density.embed(models, calibration), dtype=float)
        if vectors.ndim != 2 or not np.isfinite(vectors).all():
            raise ValueError(f"it embedded models with NaN, or in the shape {vectors.shape}")
        return vectors


def features_of(modellers: Sequence["Modeller"], numbers: Array) -> tuple[Array, Arrays, Array]:
    """A mask of the items that every view holds, the scaling, and those items' features.

    Each view's vectors are centred, and their mean square length is its share of the views' weights.
    """
    held = np.all([np.isin(numbers, m.table.get(numbers, ())[0]) for m in modellers], axis=0)
    if not held.any():
        return held, {}, np.empty((0, 0))
    parts = [embedded(m.view, m.table.get(numbers[held])[1], m.calibration) for m in modellers]
    weights = np.array([m.stored.weight or m.view.weight(part=False) for m in modellers])
    scales = [
        np.full(part.shape[1], np.sqrt(part.var(axis=0).sum() / share) or 1)
        for part, share in zip(parts, weights / weights.sum(), strict=True)
    ]
    scaling = {"centre": np.hstack(parts).mean(axis=0), "scale": np.concatenate(scales)}
    return held, scaling, scaled(parts, scaling)


def scaled(parts: Sequence[Array], scaling: Arrays) -> Array:
    return np.asarray((np.hstack(parts) - scaling["centre"]) / scaling["scale"])
