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
AGREES = 0.5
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
    if not len(placement.in_item):
        return placement.homography, Agreement(0, 0, 0, 0)
    item, query, found = at_one_scale(item, query, placement)
    fixed = Detail(item)
    overlay = Overlay(fixed, query, found)
    for _ in range(_ROUNDS):
        if (moved := overlay.refined()) is None:
            break
        latest, before = Overlay(fixed, query, moved), overlay.agreement.correlation
        overlay = max(overlay, latest, key=lambda own: own.agreement.correlation)
        if latest.agreement.correlation < before + 0.03:
            break
    found = homography.rescaled(overlay.homography, 1 / size_of(item), 1 / size_of(query))
    return found, overlay.agreement


def at_one_scale(item: Array, query: Array, placement: Placement) -> tuple[Array, Array, Array]:
    """Both pictures, reduced to be compared, and the homography between their pixels then."""
    found = homography.rescaled(placement.homography, size_of(item), size_of(query))
    shared = placement.in_item * size_of(item)
    stretches = np.linalg.svd(homography.jacobians(found, shared.mean(axis=0)[None])[0])[1]
    factor = min(1, stretches.min(), _SIDE / np.ptp(shared, axis=0).max())
    item, query = _reduced(item, factor), _reduced(query, factor / stretches.mean())
    return item, query, homography.rescaled(placement.homography, size_of(item), size_of(query))


def warped(query: Array, found: Array, size: Array) -> tuple[Array, Array]:
    """The query in the frame of an item of that size, and where it has pixels there."""
    # OpenCV has the centre of the first pixel at 0, 0.
    shift = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    warp, way = np.linalg.inv(shift) @ found @ shift, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    frame = size.tolist()
    laid = cv2.warpPerspective(query, warp, frame, flags=way, borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.warpPerspective(np.ones(query.shape[:2], np.uint8), warp, frame, flags=way)
    return laid, cv2.erode(inside, np.ones((7, 7))) > 0


class Detail:
    """A picture's band of detail, and its strength in the window around each pixel."""

    def __init__(self, grey: Array) -> None:
        self.grey, self.smooth = grey, cv2.GaussianBlur(grey, (0, 0), _FINE)
        self.band = self.smooth - cv2.GaussianBlur(grey, (0, 0), _COARSE)
        self.strength = np.sqrt(in_windows(self.band**2).clip(1e-6))

    @property
    def levelled(self) -> Array:
        """With the same contrast everywhere, as optical flow assumes."""
        return np.asarray((128 + 48 * self.band / (self.strength + 0.5)).clip(0, 255), np.uint8)

    def correlations(self, other: "Detail") -> Array:
        products = in_windows(self.band * other.band)
        return np.asarray(products / (self.strength * (other.strength + 0.05)))


class Overlay:
    """The query, warped into the item's frame."""

    def __init__(self, item: Detail, query: Array, found: Array) -> None:
        grey, self.inside = warped(query, found, size_of(item.grey))
        self.homography, self.item, self.query = found, item, Detail(grey)
        floor = np.clip(_FAINT * item.strength.max(), _TEXTURE / 3, _TEXTURE)
        self._counts = self.inside & (item.strength > floor)
        self.correlations = item.correlations(self.query)
        self.agrees = self._counts & (self.correlations > AGREES)
        counted, agreeing = self.correlations[self._counts], np.count_nonzero(self.agrees)
        quartiles = np.quantile(counted[::3], (0.5, 0.75)) if len(counted) else (0, 0)
        self.agreement = Agreement(
            agreeing / max(len(counted), 1), agreeing / _WINDOW**2, *quartiles
        )

    def refined(self) -> Array | None:
        """The homography, fitted again to the flow."""
        starts, ends = self.flow()
        places = homography.mapped(self.homography, ends)
        return homography.fit(starts, places, size_of(self.item.grey), 1.0)

    def flow(self) -> tuple[Array, Array]:
        """A grid of the item's points, and where Lucas and Kanade's method finds each in the query."""
        step = max(4, round((self._counts.sum() / _TRACKED) ** 0.5))
        starts = (np.argwhere(self._counts[::step, ::step])[:, ::-1] * step).astype(np.float32)
        if not len(starts):
            return starts, starts
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03
        ends, is_tracked, _ = cv2.calcOpticalFlowPyrLK(
            *(self.item.levelled, self.query.levelled, starts, starts.copy()),
            winSize=(_WINDOW + 2,) * 2,
            maxLevel=2,
            criteria=stop,
        )
        kept = is_tracked.ravel() > 0
        return starts[kept] + 0.5, ends[kept] + 0.5


def in_windows(values: Array) -> Array:
    return np.asarray(cv2.blur(values, (_WINDOW, _WINDOW)))


def size_of(grey: Array) -> Array:
    return np.array(grey.shape[::-1])


def _reduced(grey: Array, factor: float) -> Array:
    size = (size_of(grey) * min(factor, 1)).round().clip(1).astype(int).tolist()
    return np.asarray(cv2.resize(grey.astype(np.float32), size, interpolation=cv2.INTER_AREA))
