"""Several views' models as one row of features for each item."""

from collections.abc import Sequence

import numpy as np

from semblant.scoring.view_models import ViewModels
from semblant.utils.arrays import Array, Arrays
from semblant.views.features import embedded, scaled


def features_of(views: Sequence[ViewModels], numbers: Array) -> tuple[Array, Arrays, Array]:
    """A mask of the items that every view holds, the scaling, and those items' features.

    Each view's vectors are centred, and their mean square length is its share of the views' weights.
    """
    held = np.all([np.isin(numbers, m.table.get(numbers, ())[0]) for m in views], axis=0)
    if not held.any():
        return held, {}, np.empty((0, 0))
    parts = [embedded(m.view, m.table.get(numbers[held])[1], m.calibration) for m in views]
    weights = np.array([m.stored.weight or m.view.weight(part=False) for m in views])
    scales = [
        np.full(part.shape[1], np.sqrt(part.var(axis=0).sum() / share) or 1)
        for part, share in zip(parts, weights / weights.sum(), strict=True)
    ]
    scaling = {"centre": np.hstack(parts).mean(axis=0), "scale": np.concatenate(scales)}
    return held, scaling, scaled(parts, scaling)
