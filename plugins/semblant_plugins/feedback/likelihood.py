from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Examples, Feedback


@dataclass(frozen=True)
class Likelihood(Feedback):
    """The mean distance from the liked examples, as independent likelihoods multiply.

    An item that suits an unlike example better is put back, by up to `repulsion` times that mean.
    """

    # It is bounded, or pictures that suit no example would overtake those that suit both.
    repulsion: Annotated[float, Between(0, 100)] = 1.0

    def combine(self, distances: Array, examples: Examples) -> Array:
        like = distances[examples.is_liked].mean(axis=0)
        if examples.is_liked.all():
            return np.asarray(like)
        unlike = np.fmin.reduce(distances[~examples.is_liked]).clip(0)
        ratio = np.divide(unlike, like, out=np.ones_like(like), where=unlike < like)
        return np.asarray(like * (1 + self.repulsion * (1 - ratio) ** 2))
