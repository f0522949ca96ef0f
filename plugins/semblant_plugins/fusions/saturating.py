from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, FusedView, Fusion

_TAIL = 0.1
# In cosines. Words that match nothing vary little, and a smaller unit would make hits of that noise.
_LEAST_TEXT_UNIT = 0.2


@dataclass(frozen=True)
class Saturating(Fusion):
    """The weighted mean, after a heavy-tailed distance x has become (1 + knee) x / (x + knee).

    That flattens all but close matches. So the views that find a close match decide, whichever
    they are for this query.
    """

    # The share of a typical distance at which the curve is half way up.
    knee: Annotated[float, Between(1e-3, 1e3)] = 0.1
    # The name of one more view to treat as heavy-tailed.
    flattened: str | None = None

    @property
    def far(self) -> float:
        return 1 + self.knee

    def normalise(self, distances: Array, view: FusedView) -> Array:
        x = super().normalise(distances, view)
        words = x[is_text := view.is_text[:, 0]]
        if view.heavy_tailed or view.name == self.flattened:
            np.maximum(x, 0, out=x)
            # Infinity, which a prior of 0 gives, stays what it is.
            np.divide(self.far * x, x + self.knee, out=x, where=x < np.inf)
        if len(words):
            x[is_text] = _for_words(words, view.unit[is_text])
        return x


def _for_words(x: Array, unit: Array) -> Array:
    x = 1 - (1 - x) * np.minimum(unit / _LEAST_TEXT_UNIT, 1)
    # A hit can stand out so far as to pass 0, so near it the distance decays, keeping the order.
    decayed = _TAIL * np.exp(np.minimum(x / _TAIL, 1) - 1)
    return np.asarray(np.where(x < _TAIL, decayed, x))
