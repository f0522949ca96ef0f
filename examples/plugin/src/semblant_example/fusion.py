from collections.abc import Sequence

import numpy as np

from semblant import Array, Fusion


class Geometric(Fusion):
    """The weighted geometric mean, in which one close match outweighs several poor ones."""

    def fuse(self, distances: Sequence[Array], weights: Sequence[float]) -> Array:
        powers = np.divide(weights, sum(weights))
        factors = [x.clip(0) ** power for x, power in zip(distances, powers, strict=True)]
        return np.asarray(np.prod(factors, axis=0))
