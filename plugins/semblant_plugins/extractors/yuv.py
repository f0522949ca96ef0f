from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Domain, Pixels
from semblant_plugins.extractors.windows import Sliding, centres

_CHROMA = np.arange(256) - 128
# Grey goes to 136, the middle of one of 16 bins, so that noise does not split it between two.
_STRETCHED = (136 + np.sign(_CHROMA) * 128 * np.log1p(abs(_CHROMA) / 16) / np.log(9)).clip(0, 255)


@dataclass(frozen=True)
class Yuv(Sliding):
    """Each pixel's colour, as Y, U and V from 0 to 255.

    Most real colours are near grey. `stretched` spreads those out, on a logarithmic scale.
    """

    stride: Annotated[int, Between(1, 64)] = 1
    stretched: bool = False

    @property
    def domain(self) -> Domain:
        return Domain(dimensions=3, low=0, high=256)

    def slide(self, image: Pixels) -> tuple[Array, Array]:
        pixels = image.yuv[:: self.stride, :: self.stride]
        rows, columns, _ = pixels.shape
        channels = np.array(pixels.reshape(-1, 3).T, order="C")
        if self.stretched:
            channels[1:] = _STRETCHED.astype(np.uint8).take(channels[1:])
        return channels.T, centres(rows, columns, 0.5, self.stride)
