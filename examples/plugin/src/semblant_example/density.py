from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Arrays, Between, Density


@dataclass(frozen=True)
class Laplace(Density):
    """A `median` and a `scale` for each feature. Scales are shrunk towards the collection's."""

    shrinkage: Annotated[float, Between(1e-6, 1)] = 0.1

    whole_criterion = "kl"

    def fit(self, samples: Array) -> Arrays:
        median = np.median(samples.astype(float), axis=0)
        return {"median": median, "scale": np.abs(samples - median).mean(axis=0)}

    def calibrate(self, statistics: Arrays) -> Arrays:
        # Above 0, even if every image is flat.
        return {"scale": statistics["scale"].mean(axis=0) + 1e-6}

    def smooth(self, statistics: Arrays, calibration: Arrays) -> Arrays:
        scale = (1 - self.shrinkage) * statistics["scale"] + self.shrinkage * calibration["scale"]
        return {"median": statistics["median"], "scale": scale}

    def log_density(self, models: Arrays, samples: Array) -> Array:
        median, scale = models["median"][:, None], models["scale"][:, None]
        return np.asarray(-(np.abs(samples - median) / scale + np.log(2 * scale)).sum(axis=2))

    def draw(self, model: Arrays, count: int, random: np.random.Generator) -> Array:
        return random.laplace(model["median"], model["scale"], (count, len(model["median"])))
