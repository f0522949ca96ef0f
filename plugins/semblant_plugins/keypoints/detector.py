"""ORB's oriented corners, spread over the picture."""

from typing import NamedTuple

import numpy as np

from semblant import Array
from semblant_plugins.keypoints.samples import SCALE_STEP

_BORDER = 16
# FAST is twice as quick with the first. The second gives a plain picture corners too.
_THRESHOLDS = 20, 4
# Any corner this strong is found again. Capped here, lettering cannot take all the points.
_STRONG = 1e-4


class Corners(NamedTuple):
    positions: Array
    """x and y, with the picture's top left corner at 0, 0."""
    levels: Array
    angles: Array


def detect(grey: Array, count: int, surplus: int, levels: int, cells: int) -> Corners:
    """Of `surplus` times `count` corners, the best in each cell of a grid that is `cells` across."""
    import cv2

    rows = np.empty((0, 5))
    for threshold in _THRESHOLDS if min(grey.shape) > 2 * _BORDER else ():
        orb = cv2.ORB.create(count * surplus, SCALE_STEP, levels, _BORDER, fastThreshold=threshold)
        found = [(*p.pt, p.octave, p.angle, p.response) for p in orb.detect(grey)]
        if len(rows := np.reshape(found, (-1, 5))) >= min(count * surplus / 2, 3 * count):
            break
    rows = rows[_spread(rows[:, :2] // (max(grey.shape) / cells), *rows[:, 2::2].T)[:count]]
    # OpenCV scales up the index of a level's pixel, not its centre.
    positions = rows[:, :2] + SCALE_STEP ** rows[:, 2:3] / 2
    return Corners(positions, rows[:, 2].astype(int), np.deg2rad(rows[:, 3]))


def _spread(cells: Array, levels: Array, responses: Array) -> Array:
    """An order in which each cell of each level takes turns, and weak corners wait longer."""
    groups = (levels * 64 + cells[:, 0]) * 64 + cells[:, 1]
    order = np.lexsort((-responses, groups))
    turns = 1 + np.arange(len(order)) - groups[order].searchsorted(groups[order])
    strengths = np.sqrt(responses[order].clip(1e-12, _STRONG))
    return np.asarray(
        order[np.argsort(turns * SCALE_STEP ** levels[order] / strengths, stable=True)]
    )
