"""Local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""

import functools
import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Domain, Pixels
from semblant_plugins.extractors.windows import Sliding, centres, padded, shifted

# Interpolation must not make a neighbour that equals the centre look darker.
_TOLERANCE = 1e-3
_STEPS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))


@dataclass(frozen=True)
class Lbp(Sliding):
    """Texture: which of a pixel's 8 neighbours on a circle are as bright as it, at each radius.

    Each of the 58 uniform patterns, which have one bright arc at most, has a code; all others
    share one more. `invariant` gives the rotations of a pattern one code, 10 in all. With `square`,
    the diagonal neighbours are the corners of a square, which need no interpolation.
    """

    radii: tuple[Annotated[int, Between(1, 32)], ...] = (1, 2, 3)
    invariant: bool = False
    square: bool = False

    finds_parts = False

    @property
    def domain(self) -> Domain:
        return Domain(len(self.radii), 0, int(_codes(self.invariant).max()) + 1, discrete=True)

    def slide(self, image: Pixels) -> tuple[Array, Array]:
        margin = max(self.radii)
        grey = padded(image.grey, 2 * margin + 1)
        centre = shifted(grey, margin, 0, 0) - _TOLERANCE
        patterns = np.zeros((len(self.radii), *centre.shape), dtype=np.uint8)
        for pattern, radius in zip(patterns, self.radii, strict=True):
            for neighbour in (_square if self.square else _circle)(grey, margin, radius):
                pattern += pattern
                pattern += (neighbour >= centre).view(np.uint8)
        codes = _codes(self.invariant).take(patterns.reshape(len(self.radii), -1))
        rows, columns = centre.shape
        return (codes.T, centres(rows, columns, margin + 0.5, 1))


def _square(grey: Array, margin: int, radius: int) -> list[Array]:
    return [shifted(grey, margin, down * radius, across * radius) for down, across in _STEPS]


def _circle(grey: Array, margin: int, radius: int) -> list[Array]:
    """Every pixel's eight neighbours, in order round the circle. Diagonal ones are interpolated."""
    share, near = math.modf(radius / math.sqrt(2))
    height, width = grey.shape

    def between(plane: Array, sign: int, size: int) -> Array:
        inner, outer = (margin + sign * (int(near) + step) for step in (0, 1))
        length = size - 2 * margin
        return (1 - share) * plane[inner : inner + length] + share * plane[outer : outer + length]

    rows = {sign: between(grey, sign, height) for sign in (-1, 1)}
    return [
        between(rows[down].T, across, width).T
        if down and across
        else shifted(grey, margin, down * radius, across * radius)
        for down, across in _STEPS
    ]


@functools.cache
def _codes(invariant: bool) -> Array:
    """The code of each of the 256 patterns."""
    patterns = np.arange(256, dtype=np.uint8)
    uniform = np.bitwise_count(patterns ^ (patterns << 1 | patterns >> 7)) <= 2
    codes = np.bitwise_count(patterns) if invariant else np.cumsum(uniform) - 1
    return np.where(uniform, codes, codes[uniform].max() + 1).astype(np.uint8)
