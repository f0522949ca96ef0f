"""A box is left, top, right and bottom, as shares of a picture's sides."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from semblant import Array

Size: TypeAlias = tuple[int, int]
"""Width and height."""

WHOLE = np.array([0.0, 0, 1, 1])
INWARDS = np.array([1, 1, -1, -1])


def spans(box: Array) -> Array:
    return np.asarray(box[2:] - box[:2])


def corners(pair: Array | Sequence[float]) -> Array:
    """An x and a y for both corners of a box."""
    return np.concatenate([pair, pair])


def relative(box: Array, frame: Array) -> Array:
    """A box as shares of the sides of `frame`."""
    return np.asarray((box - corners(frame[:2])) / corners(spans(frame)))


def absolute(box: Array, frame: Array) -> Array:
    return np.asarray(corners(frame[:2]) + box * corners(spans(frame)))


def posed_box(box: Array, pose: int) -> Array:
    left, top, right, bottom = box
    if pose >= 4:
        left, right = 1 - right, 1 - left
    for _ in range(pose % 4):
        left, top, right, bottom = top, 1 - right, bottom, 1 - left
    return np.array([left, top, right, bottom])


def whole_size(size: Array) -> Size:
    return max(1, round(size[0])), max(1, round(size[1]))
