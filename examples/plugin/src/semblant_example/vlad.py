from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.cluster.vq import kmeans, vq

from semblant import Array, Arrays, Between, Density, Samples


@dataclass(frozen=True)
class Vlad(Density):
    """VLAD (Jégou et al., 2010): the samples' summed residuals from each word of a codebook.

    With a `grid`, each cell of the picture has sums of its own.
    """

    words: Annotated[int, Between(1, 4096)] = 32
    grid: Annotated[int, Between(1, 8)] = 1

    family = "point"
    whole_criterion = "cosine"
    finds_parts = False

    def train(self, samples: Array, seed: int) -> Arrays:
        count = min(self.words, len(samples))
        return {"words": kmeans(samples.astype(float), count, iter=1, rng=seed)[0]}

    def calibrate(self, statistics: Arrays) -> Arrays:
        return {"centre": statistics["point"].mean(axis=0)}  # The family's criteria read it.

    def fit_trained(self, samples: Samples, trained: Arrays) -> Arrays:
        words = trained["words"]
        nearest = vq(samples.values.astype(float), words)[0]
        cells = np.zeros((len(nearest), 2), dtype=int)
        if self.grid > 1:
            cells = (samples.relative_positions * self.grid).astype(int).clip(0, self.grid - 1)
        sums = np.zeros((self.grid, self.grid, *words.shape))
        np.add.at(sums, (*cells.T, nearest), samples.values - words[nearest])
        # The root keeps a few frequent words from deciding everything.
        return {"point": (np.sign(sums) * np.sqrt(np.abs(sums))).ravel().astype(np.float32)}
