"""The multiresolution simultaneous autoregressive model (Mao and Jain, 1992)."""

import itertools
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Pixels
from semblant_plugins.extractors.windows import Sliding, box_sums, centres, padded, shifted

_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


@dataclass(frozen=True)
class Mrsar(Sliding):
    """Texture: how, in each window, a pixel follows from its neighbours at several distances.

    Each distance gives five features: the least-squares weights of the pairs of neighbours
    across, down and on the two diagonals, and the RMS of what they leave unexplained. The `ridge`
    gives a flat window weights of zero where it would have none. By default it is the variance
    that rounding to whole grey levels adds to a pair of pixels.
    """

    window: Annotated[int, Between(5, 101)] = 21
    stride: Annotated[int, Between(1, 64)] = 2
    distances: tuple[Annotated[int, Between(1, 32)], ...] = (2, 3, 4)
    ridge: Annotated[float, Between(1e-3, 1e4)] = 0.17

    def slide(self, image: Pixels) -> tuple[Array, Array]:
        margin = max(self.distances)
        grey = padded(image.grey - image.grey.mean(), self.window + 2 * margin)
        planes = [plane for d in self.distances for plane in self._regression(grey, d, margin)]
        rows, columns = planes[0].shape
        return (
            np.stack(planes).reshape(len(planes), -1).T,
            centres(rows, columns, margin + self.window / 2, self.stride),
        )

    def _regression(self, grey: Array, distance: int, margin: int) -> list[Array]:
        """The four weights and the residual, each as a plane with a value for every window."""
        signals = [
            shifted(grey, margin, down * distance, across * distance)
            + shifted(grey, margin, -down * distance, -across * distance)
            for down, across in _DIRECTIONS
        ] + [shifted(grey, margin, 0, 0).copy()]
        pairs = list(itertools.combinations_with_replacement(range(5), 2))
        planes = itertools.chain(signals, (signals[i] * signals[j] for i, j in pairs))
        sums = box_sums(planes, self.window, self.stride) / self.window**2
        means = sums[:5]
        # With the window's mean taken from every pixel, a pair of them loses it twice.
        offsets = means - np.array([2, 2, 2, 2, 1], dtype=np.float32)[:, None, None] * means[4]
        moments = {
            (i, j): product - means[i] * means[j] + offsets[i] * offsets[j]
            for (i, j), product in zip(pairs, sums[5:], strict=True)
        }
        return _solved(moments, self.ridge)


def _solved(moments: dict[tuple[int, int], Array], ridge: float) -> list[Array]:
    """Gaussian elimination on all windows' normal equations at once. Index 4 is the pixel itself."""
    for k in range(4):
        moments[k, k] = np.maximum(moments[k, k], 0) + ridge
        for i in range(k + 1, 5):
            factor = moments[k, i] / moments[k, k]
            for j in range(i, 5):
                moments[i, j] -= factor * moments[k, j]
    weights: dict[int, Array] = {}
    for k in reversed(range(4)):
        known = sum(moments[k, j] * weights[j] for j in weights)
        weights[k] = (moments[k, 4] - known) / moments[k, k]
    return [*(weights[k] for k in range(4)), np.sqrt(np.maximum(moments[4, 4], 0))]
