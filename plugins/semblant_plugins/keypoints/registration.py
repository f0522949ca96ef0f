"""Laying a query over an item: refining the homography, and measuring where their pixels agree."""

from typing import NamedTuple

import cv2
import numpy as np

from semblant import Array, Placement
from semblant_plugins.keypoints import homography

# In pixels: the longest side of the overlap as it is compared, and the windows that are correlated.
_SIDE, _WINDOW = 288, 15
# The band of detail that is compared, as the sigmas of two blurs. Lighting is slower, and grain finer.
_FINE, _COARSE = 1.0, 3.5
# A window of the item counts if its detail has this many grey levels, or this share of the strongest.
_TEXTURE, _FAINT = 1.5, 0.15
_AGREES = 0.5
_ROUNDS, _TRACKED = 3, 250


class Agreement(NamedTuple):
    share: float
    """Of the item's textured area within the overlap, how much correlates with the query."""
    windows: float
    """That much, as a count of windows."""
    correlation: float
    """The median over that textured area."""
    best: float
    """The upper quartile, which a caption or a finger leaves alone."""


def register(item: Array, query: Array, placement: Placement) -> tuple[Array, Agreement]:
    """The best homography near that of `placement`, as a placement has it. The pictures are grey."""
    if not len(shared := placement.in_item):
        return placement.homography, Agreement(0, 0, 0, 0)
    found = homography.rescaled(placement.homography, _size(item), _size(query))
    shared *= _size(item)
    stretches = np.linalg.svd(homography.jacobians(found, shared.mean(axis=0)[None])[0])[1]
    factor = min(1, stretches.min(), _SIDE / np.ptp(shared, axis=0).max())
    item, query = _reduced(item, factor), _reduced(query, factor / stretches.mean())
    found = homography.rescaled(placement.homography, _size(item), _size(query))
    fixed = _Detail(item)
    overlay = _Overlay(fixed, query, found)
    for _ in range(_ROUNDS):
        if (moved := overlay.refined()) is None:
            break
        latest, before = _Overlay(fixed, query, moved), overlay.agreement.correlation
        overlay = max(overlay, latest, key=lambda own: own.agreement.correlation)
        if latest.agreement.correlation < before + 0.03:
            break
    found = homography.rescaled(overlay.homography, 1 / _size(item), 1 / _size(query))
    return found, overlay.agreement


class _Detail:
    """A picture's band of detail, and its strength in the window around each pixel."""

    def __init__(self, grey: Array) -> None:
        self.band = cv2.GaussianBlur(grey, (0, 0), _FINE) - cv2.GaussianBlur(grey, (0, 0), _COARSE)
        self.strength = np.sqrt(_in_windows(self.band**2).clip(1e-6))

    @property
    def levelled(self) -> Array:
        """With the same contrast everywhere, as optical flow assumes."""
        return np.asarray((128 + 48 * self.band / (self.strength + 0.5)).clip(0, 255), np.uint8)


class _Overlay:
    """The query, warped into the item's frame."""

    def __init__(self, item: _Detail, query: Array, found: Array) -> None:
        self.homography, self._item = found, item
        # OpenCV has the centre of the first pixel at 0, 0.
        shift = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
        warp, size = np.linalg.inv(shift) @ found @ shift, item.band.shape[::-1]
        way = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        self._query = _Detail(
            cv2.warpPerspective(query, warp, size, flags=way, borderMode=cv2.BORDER_REPLICATE)
        )
        inside = cv2.warpPerspective(np.ones(query.shape, np.uint8), warp, size, flags=way)
        floor = np.clip(_FAINT * item.strength.max(), _TEXTURE / 3, _TEXTURE)
        self._counts = (cv2.erode(inside, np.ones((7, 7))) > 0) & (item.strength > floor)
        products = _in_windows(item.band * self._query.band)
        correlations = (products / (item.strength * (self._query.strength + 0.05)))[self._counts]
        agreeing = np.count_nonzero(correlations > _AGREES)
        quartiles = np.quantile(correlations[::3], (0.5, 0.75)) if len(correlations) else (0, 0)
        self.agreement = Agreement(
            agreeing / max(len(correlations), 1), agreeing / _WINDOW**2, *quartiles
        )

    def refined(self) -> Array | None:
        """Fitted again to the optical flow of Lucas and Kanade, at a grid of points."""
        step = max(4, round((self._counts.sum() / _TRACKED) ** 0.5))
        starts = (np.argwhere(self._counts[::step, ::step])[:, ::-1] * step).astype(np.float32)
        if not len(starts):
            return None
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03
        ends, is_tracked, _ = cv2.calcOpticalFlowPyrLK(
            *(self._item.levelled, self._query.levelled, starts, starts.copy()),
            winSize=(_WINDOW + 2,) * 2,
            maxLevel=2,
            criteria=stop,
        )
        starts, ends = (points[is_tracked.ravel() > 0] + 0.5 for points in (starts, ends))
        places = homography.mapped(self.homography, ends)
        return homography.fit(starts, places, _size(self._item.band), 1.0)


def _in_windows(values: Array) -> Array:
    return np.asarray(cv2.blur(values, (_WINDOW, _WINDOW)))


def _size(grey: Array) -> Array:
    return np.array(grey.shape[::-1])


def _reduced(grey: Array, factor: float) -> Array:
    size = (_size(grey) * min(factor, 1)).round().clip(1).astype(int).tolist()
    return np.asarray(cv2.resize(grey.astype(np.float32), size, interpolation=cv2.INTER_AREA))
