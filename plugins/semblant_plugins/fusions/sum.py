from collections.abc import Sequence

import numpy as np

from semblant import Array, FusedView, Fusion


class Sum(Fusion):
    """The weighted sum, unscaled: log-likelihoods add up if the views are independent evidence."""

    @property
    def far(self) -> None:
        return None

    def normalise(self, distances: Array, view: FusedView) -> Array:
        excess = distances - view.zero.astype(distances.dtype)
        if view.is_text.any():  # Words have no likelihood, and so need a scale.
            excess /= np.where(view.is_text, view.unit, 1)
        return np.asarray(excess)

    def fuse(self, distances: Sequence[Array], weights: Sequence[float]) -> Array:
        return np.asarray(sum(weight * x for weight, x in zip(weights, distances, strict=True)))

    def extend(self, fused: Array, added: Array, weights: tuple[float, float]) -> Array:
        return np.asarray(fused + weights[1] * added)
