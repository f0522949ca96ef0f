from dataclasses import dataclass
from typing import Annotated

from semblant import Between, Domain, Extractor, Pixels, Samples
from semblant_plugins.extractors.windows import centres


@dataclass(frozen=True)
class Yuv(Extractor):
    """Each pixel's colour, as Y, U and V from 0 to 255."""

    stride: Annotated[int, Between(1, 64)] = 1

    @property
    def domain(self) -> Domain:
        return Domain(dimensions=3, low=0, high=256)

    def extract(self, image: Pixels) -> Samples:
        pixels = image.yuv[:: self.stride, :: self.stride]
        rows, columns, _ = pixels.shape
        return Samples(pixels.reshape(-1, 3), centres(rows, columns, 0.5, self.stride))
