"""From how well each of a picture's regions matches, to a box."""

import numpy as np

from semblant import Array
from semblant_objects.regions import CELLS, CENTRES

# A region that is behind the best by this share of the scores' range has 1/e of its weight.
_TEMPERATURE = 0.15
# Photographers put their subjects in the middle, and a transformer's noise tends to the edges.
_PRIOR = np.exp(-3 * ((CENTRES - 0.5) ** 2).sum(axis=1))
# Standard deviations, in sides of the picture: of the window that finds the centre, and the extent.
_PEAK, _EXTENT = 0.1, 0.25
_SHIFTS = 3


def on_map(scores: Array, maps: Array) -> Array:
    """The score of each cell's region, from `(n, regions)` to `(n, cells)`."""
    return np.take_along_axis(scores, maps.astype(int), axis=1)


def boxes(maps: list[Array]) -> Array:
    """x, y, width and height `(n, 4)` from 0 to 1, around the highest mode of the maps' sum."""
    # Each map has its own noise, so their sum needs less smoothing.
    cells, peak = np.sum(maps, axis=0), _PEAK / np.sqrt(len(maps))
    behind = (cells.max(axis=1, keepdims=True) - cells) / np.ptp(cells, axis=1)[:, None].clip(1e-9)
    heat = np.exp(-behind / _TEMPERATURE) * _PRIOR
    centres = CENTRES[(heat @ _windows(CENTRES, peak)).argmax(axis=1)]
    for _ in range(_SHIFTS):  # Mean shift.
        centres = _shares(heat * _windows(centres, peak)) @ CENTRES
    weights = _shares(heat * _windows(centres, _EXTENT))[..., None]
    variances = (weights * (CENTRES - centres[:, None]) ** 2).sum(axis=1)
    # A box that is evenly filled has a variance of a twelfth of its side's square, as has each cell.
    halves = np.minimum(np.sqrt(12 * variances + CELLS**-2) / 2, np.minimum(centres, 1 - centres))
    return np.hstack([centres - halves, 2 * halves])


def _windows(centres: Array, deviation: float) -> Array:
    return np.asarray(np.exp(-((CENTRES - centres[:, None]) ** 2).sum(axis=2) / (2 * deviation**2)))


def _shares(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
