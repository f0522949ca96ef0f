from dataclasses import dataclass
from typing import Annotated

import numpy as np

import semblant


@dataclass(frozen=True)
class Gradients(semblant.Extractor):
    """How fast the brightness changes, down and across, at every `step` pixels."""

    step: Annotated[int, semblant.Between(1, 64)] = 2

    def extract(self, image: semblant.Pixels) -> semblant.Array:
        # Padded, as an image may be a single pixel.
        gradients = np.stack(np.gradient(np.pad(image.grey, 1, mode="edge")), axis=-1)
        return np.abs(gradients[:: self.step, :: self.step]).reshape(-1, 2)


class Manhattan(semblant.Criterion):
    """The sum of the absolute differences between two points."""

    lowest = 0.0

    def distance(self, query: semblant.Query, model: semblant.Arrays) -> float:
        return float(np.abs(query.model["point"] - model["point"]).sum())
