from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Domain, Extractor, Pixels


@dataclass(frozen=True)
class Opponent(Extractor):
    """Red against green, and yellow against blue, at every `step` pixels."""

    step: Annotated[int, Between(1, 64)] = 2

    @property
    def domain(self) -> Domain:
        return Domain(dimensions=2, low=-255, high=256)

    def extract(self, image: Pixels) -> Array:
        red, green, blue = image.rgb[:: self.step, :: self.step].reshape(-1, 3).T.astype(float)
        return np.column_stack([red - green, (red + green) / 2 - blue])
