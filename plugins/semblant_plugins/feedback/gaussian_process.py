from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Examples, Feedback


@dataclass(frozen=True)
class GaussianProcess(Feedback):
    """The posterior mean of relevance, as a Gaussian process whose covariance is closeness.

    A liked example is an observation of 1, and an unlike one of 0. Taking them round by round,
    each posterior the next prior, gives the same as taking them all at once.
    """

    # Without it, examples that nearly repeat or contradict each other get huge opposite weights.
    noise: Annotated[float, Between(1e-6, 1e3)] = 0.4
    # The mean can pass 1 but a distance cannot pass 0, so below this it decays, keeping the order.
    tail: Annotated[float, Between(1e-6, 1)] = 0.1

    needs_scale = True

    def combine(self, distances: Array, examples: Examples) -> Array:
        far, liked = examples.far, examples.is_liked
        assert far is not None

        def closeness(distances: Array) -> Array:
            return np.asarray(np.nan_to_num(1 - distances / far, nan=0, neginf=0))

        values, vectors = np.linalg.eigh(closeness(examples.between))
        weights = vectors @ (vectors[liked].sum(axis=0) / (values.clip(0) + self.noise))
        lack = 1 - (1 + self.noise) * weights @ closeness(distances)
        decayed = self.tail * np.exp(np.minimum(lack / self.tail, 1) - 1)
        lack = np.where(lack < self.tail, decayed, lack)
        return np.where(np.isfinite(distances[liked]).any(axis=0), far * lack, np.inf)
