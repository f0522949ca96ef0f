from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Examples, Feedback


@dataclass(frozen=True)
class Contrast(Feedback):
    """The mean distance from the liked examples, plus `repulsion` times the closeness to an unlike one.

    It needs no distances between the examples, which words do not have.
    """

    repulsion: Annotated[float, Between(0, 100)] = 0.5

    needs_scale = True

    def combine(self, distances: Array, examples: Examples) -> Array:
        like = distances[examples.is_liked].mean(axis=0)
        if examples.is_liked.all():
            return np.asarray(like)
        closeness = 1 - np.fmin.reduce(distances[~examples.is_liked])
        lack = like + self.repulsion * np.nan_to_num(closeness, nan=0, neginf=0)
        return np.asarray(lack.clip(0))
