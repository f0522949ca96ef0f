"""What the extractors that slide a window over an image have in common."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from semblant import Array, Extractor, Pixels, Samples


@dataclass(frozen=True)
class Sliding(Extractor):
    """Write `slide`. With `coarse`, it gets the image at half the collection's working size."""

    coarse: bool = field(default=False, kw_only=True)

    def slide(self, image: Pixels) -> tuple[Array, Array]:
        """The samples and their centres."""
        raise NotImplementedError

    def extract(self, image: Pixels) -> Samples:
        seen = image.coarse if self.coarse else image
        values, positions = self.slide(seen)
        if seen is not image:
            positions *= max(image.size) / max(seen.size)
        return Samples(values, positions)


def padded(plane: Array, side: int) -> Array:
    """`plane`, mirrored at its far edges if that is needed to make it `side` pixels each way."""
    lacking = [(0, max(0, side - size)) for size in plane.shape[:2]]
    if not any(after for _, after in lacking):
        return plane
    return np.pad(plane, lacking + [(0, 0)] * (plane.ndim - 2), mode="symmetric")


def centres(rows: int, columns: int, first: float, stride: int) -> Array:
    """The x, y of each point of a grid, row by row, as `(rows * columns, 2)`."""
    grid = np.empty((rows, columns, 2), dtype=np.float32)
    grid[..., 0] = first + stride * np.arange(columns)
    grid[..., 1] = first + stride * np.arange(rows)[:, None]
    return grid.reshape(-1, 2)


def shifted(plane: Array, margin: int, down: int, across: int) -> Array:
    """For each pixel at least `margin` from the edge, the one `down` and `across` from it."""
    height, width = plane.shape
    return plane[margin + down : height - margin + down, margin + across : width - margin + across]


def box_sums(planes: Iterable[Array], window: int, stride: int) -> Array:
    """In each plane, the sum over each `window` x `window` square, at every `stride`-th position."""
    tall = np.array([_sums_down(plane, window, stride) for plane in planes])
    across = _sums_down(tall.reshape(-1, tall.shape[2]).T.copy(), window, stride)
    return np.ascontiguousarray(across.T).reshape(*tall.shape[:2], -1)


def _sums_down(plane: Array, window: int, stride: int) -> Array:
    # By doubling, not from a running total, which would lose a float32's small differences.
    count = (len(plane) - window) // stride + 1
    steps, rest = divmod(window, stride)
    total = np.zeros((count, plane.shape[1]), dtype=plane.dtype)
    for row in range(window - rest, window):
        total += plane[row::stride][:count]
    runs = plane[0::stride][: len(plane) // stride]
    for row in range(1, stride if steps else 0):
        runs = runs + plane[row::stride][: len(runs)]
    start = 0
    for bit in range(steps.bit_length()):
        if bit:
            runs = runs[: -(1 << bit - 1)] + runs[1 << bit - 1 :]
        if steps >> bit & 1:
            total += runs[start : start + count]
            start += 1 << bit
    return total
