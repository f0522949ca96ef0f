import functools
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from semblant import Array, Between, Pixels, SpecError
from semblant_plugins.extractors.windows import Sliding, centres, padded

_SIDE = 8


@dataclass(frozen=True)
class Dct(Sliding):
    """Colour and texture together: the lowest DCT coefficients of sliding 8 x 8 blocks.

    Of all `coefficients`, U and V each give `chroma`, and Y the rest, in JPEG's zigzag order.
    """

    coefficients: Annotated[int, Between(1, 192)] = 21
    chroma: Annotated[int, Between(0, 64)] = 3
    stride: Annotated[int, Between(1, 64)] = 3

    def __post_init__(self) -> None:
        if not 1 <= self.coefficients - 2 * self.chroma <= _SIDE**2:
            raise SpecError(
                f"dct with {self.coefficients} coefficients and chroma={self.chroma} leaves "
                f"{self.coefficients - 2 * self.chroma} for Y; leave it 1 to 64"
            )

    def slide(self, image: Pixels) -> tuple[Array, Array]:
        channels = [(image.grey, self.coefficients - 2 * self.chroma)]
        if self.chroma:
            channels += [(image.yuv[..., n].astype(np.float32), self.chroma) for n in (1, 2)]
        features = []
        for channel, count in channels:
            blocks = sliding_window_view(padded(channel - 128, _SIDE), (_SIDE, _SIDE))
            blocks = blocks[:: self.stride, :: self.stride]
            features.append(blocks.reshape(-1, _SIDE**2) @ _basis()[:count].T)
        rows, columns = blocks.shape[:2]
        return (np.hstack(features), centres(rows, columns, _SIDE / 2, self.stride))


@functools.cache
def _basis() -> Array:
    """The orthonormal two-dimensional DCT-II, a flattened block for each row, in zigzag order."""
    steps = np.arange(_SIDE)
    cosines = np.cos(np.pi * np.outer(steps, steps + 0.5) / _SIDE)
    cosines /= np.linalg.norm(cosines, axis=1, keepdims=True)
    zigzag = sorted(np.ndindex(_SIDE, _SIDE), key=lambda f: (sum(f), f[0] if sum(f) % 2 else f[1]))
    return np.array([np.outer(cosines[v], cosines[u]).ravel() for v, u in zigzag], dtype=np.float32)
