"""Gabor texture features (Manjunath and Ma, 1996)."""

import functools
import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Pixels
from semblant_plugins.extractors.windows import Sliding, centres

# The centre frequencies of the coarsest and the finest filters, in cycles a pixel.
_LOWEST, _HIGHEST = 0.05, 0.4
# The FFT wraps round, so the image is mirrored this far past its edges.
_MARGIN = 16


@dataclass(frozen=True)
class Gabor(Sliding):
    """Texture: the magnitude of the response to a filter at each scale and orientation."""

    scales: Annotated[int, Between(2, 8)] = 4
    orientations: Annotated[int, Between(2, 16)] = 6
    stride: Annotated[int, Between(1, 16)] = 4

    finds_parts = False

    def slide(self, image: Pixels) -> tuple[Array, Array]:
        stride, grey = self.stride, image.grey - image.grey.mean()
        skipped = math.ceil(_MARGIN / stride)
        before = skipped * stride
        margins = [(before, before + -size % (8 * stride)) for size in grey.shape]
        spectrum = np.fft.fft2(np.pad(grey, margins, mode="symmetric"))
        height, width = spectrum.shape
        rows, columns = (math.ceil(size / stride) for size in grey.shape)
        magnitudes = []
        for gain in _filters(self.scales, self.orientations, height, width):
            # Folding a spectrum subsamples its image, so only the samples kept are computed.
            folded = (
                (spectrum * gain).reshape(stride, height // stride, stride, -1).mean(axis=(0, 2))
            )
            magnitudes.append(np.abs(np.fft.ifft2(folded)[skipped:, skipped:][:rows, :columns]))
        values = np.stack(magnitudes).reshape(len(magnitudes), -1).T
        return (values, centres(rows, columns, 0.5, stride))


@functools.lru_cache(maxsize=2)
def _filters(scales: int, orientations: int, height: int, width: int) -> list[Array]:
    """Gaussians in the frequency plane, whose neighbours touch at half their peak."""
    ratio = (_HIGHEST / _LOWEST) ** (1 / (scales - 1))
    half_peak = math.sqrt(2 * math.log(2))
    radial = (ratio - 1) / (ratio + 1) / half_peak
    angular = math.tan(math.pi / (2 * orientations)) * math.sqrt(1 / half_peak**2 - radial**2)
    v = np.fft.fftfreq(height).astype(np.float32)[:, None]
    u = np.fft.fftfreq(width).astype(np.float32)
    filters = []
    for scale, orientation in np.ndindex(scales, orientations):
        centre, angle = _HIGHEST / ratio**scale, math.pi * orientation / orientations
        along = (u * math.cos(angle) + v * math.sin(angle)) / centre
        across = (v * math.cos(angle) - u * math.sin(angle)) / centre
        exponent = ((along - 1) / radial) ** 2 + (across / angular) ** 2
        filters.append(np.exp(-np.minimum(exponent, 60) / 2))  # Denormal numbers are slow.
        filters[-1][0, 0] = 0
    return filters
