from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, FusedView, Fusion


@dataclass(frozen=True)
class Saturating(Fusion):
    """The weighted mean, after a heavy-tailed distance x has become (1 + knee) x / (x + knee).

    That flattens all but close matches. So the views that find a close match decide, whichever
    they are for this query.
    """

    # The share of a typical distance at which the curve is half way up.
    knee: Annotated[float, Between(1e-3, 1e3)] = 0.1

    @property
    def far(self) -> float:
        return 1 + self.knee

    def normalise(self, distances: Array, view: FusedView) -> Array:
        x = super().normalise(distances, view)
        if view.heavy_tailed:
            np.maximum(x, 0, out=x)
            # Infinity, which a prior of 0 gives, stays what it is.
            np.divide(self.far * x, x + self.knee, out=x, where=x < np.inf)
        return x
