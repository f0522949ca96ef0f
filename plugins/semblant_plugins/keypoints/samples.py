"""The layout of a keypoint as a sample."""

from typing import NamedTuple, Self

import numpy as np

from semblant import Array, Domain

SCALE_STEP = 1.25
"""From one level of the pyramid to the next."""
BITS = 72
DOMAIN = Domain(dimensions=3 + BITS, low=-16, high=16)


class Points(NamedTuple):
    levels: Array
    angles: Array
    """In radians, from the x axis towards the y axis."""
    mirrored: Array
    """1 where the descriptor is that of the point's mirror image, and otherwise 0."""
    descriptors: Array
    """`(n, BITS)`, of unit length. The first components are the most robust."""

    @classmethod
    def of(cls, values: Array) -> Self:
        values = values[values[:, 0] >= 0]
        return cls(values[:, 0].astype(int), values[:, 1], values[:, 2].astype(int), values[:, 3:])

    def values(self) -> Array:
        """An extractor must give a sample, so level -1 stands for a picture with no corner."""
        if not len(self.levels):
            return np.full((1, DOMAIN.dimensions), -1, dtype=np.float32)
        return np.column_stack(self).astype(np.float32)
