"""Laying one picture over another: a turn or mirror image, then a shift and a scale on each axis.

The fit is Lucas and Kanade's (1981), from coarse to fine.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from semblant import Array
from semblant_plugins.comparers.boxes import (
    WHOLE,
    absolute,
    corners,
    posed_box,
    relative,
    spans,
    whole_size,
)
from semblant_plugins.comparers.planes import POSES, Planes, blurred, posed, units

_GUESS_SIDE = 12
# A frame would bleed into the edges.
_MIDDLE = np.array([0.06, 0.06, 0.94, 0.94])
_GUESSES, _POSES_TRIED = 6, 3
_LEAST_CORRELATION = 0.3
_SIDES = (12, 24, 48, 96, 256, 768, 2048)
_LEAST_CELLS = 40
_FINE_ENOUGH = 768
_ROUNDS, _SETTLED = 6, 0.05
# In grey levels, and then as a share of the contrast: more is left only between other pictures.
_MOST_ERROR, _MOST_ERROR_SHARE = 2.0, 0.35
_SNAP = 0.3


@dataclass(frozen=True)
class Overlay:
    """Two pictures, the second in the pose of the first."""

    first: Planes
    second: Planes
    pose: int
    place: Array
    """The box of all the second, on the first. It may reach outside."""

    @cached_property
    def boxes(self) -> tuple[Array, Array]:
        """The area that they share, in each."""
        shared = self.place.clip(0, 1)
        return shared, relative(shared, self.place)

    @cached_property
    def sizes(self) -> tuple[Array, Array]:
        """That area's width and height, in each one's pixels."""
        ours, theirs = (spans(box) for box in self.boxes)
        return ours * self.first.size, theirs * self.second.size

    def swapped(self) -> "Overlay":
        return Overlay(self.second, self.first, self.pose, relative(WHOLE, self.place))

    def reduced(self, side: int) -> tuple[Array, Array]:
        """The shared area of each, with no more cells than `side` or than either has pixels."""
        size = whole_size(np.minimum(np.minimum(*self.sizes), side))
        ours, theirs = self.boxes
        return self.first.reduced(ours, size), self.second.reduced(theirs, size)


def overlays(
    first: Planes, second: Planes, insides: tuple[Sequence[Array], Sequence[Array]]
) -> Iterator[Overlay]:
    """The ways in which two pictures may match, likeliest first. Boxes in `insides` are tried."""
    turned: dict[int, Planes] = {}
    tried: list[Overlay] = []
    settled = set()
    for pose, place, span in _guesses(first, second, insides):
        if pose in settled:
            continue
        if pose not in turned:
            turned[pose] = second.posed(pose)
        guess = Overlay(first, turned[pose], pose, place)
        # Most copies show all of the picture, and a fit could only spoil that.
        is_close = _agree(*guess.reduced(_SIDES[3]), strictness=3)
        if is_close and np.array_equal(place, WHOLE):
            tried.append(guess)
            yield guess
        # A coarse fit would lead a close guess astray among lines of text.
        sides = [side for side in _SIDES if side * span >= _LEAST_CELLS] or _SIDES[-1:]
        fitted = _fitted(guess, sides if is_close else _SIDES)
        if fitted and not any(_is_same(fitted, known) for known in tried):
            tried.append(fitted)
            yield fitted
        if fitted and span == 1 and _agree(*fitted.reduced(_SIDES[4]), strictness=20, noise=0.3):
            settled.add(pose)


def _guesses(
    first: Planes, second: Planes, insides: tuple[Sequence[Array], Sequence[Array]]
) -> Iterator[tuple[int, Array, float]]:
    """A pose and a place for each pair of boxes that look alike, and the boxes' least side."""
    ours, theirs = (
        np.array([planes.reduced(absolute(_MIDDLE, box), (_GUESS_SIDE,) * 2) for box in boxes])
        for planes, boxes in zip((first, second), insides, strict=True)
    )
    poses = np.array([posed(theirs, pose) for pose in range(POSES)])
    correlations = np.einsum("ad,pbd->pab", units(ours), units(poses))
    # A tie, as in a plain or symmetrical picture, goes to the simplest guess.
    correlations[0] += 0.002
    correlations[:, 0, 0] += 0.002
    if max(ours[0].std(), theirs[0].std()) < _MOST_ERROR:
        correlations[:, 0, 0] += 1
    ranked = np.sort(correlations, axis=0)
    correlations[correlations < np.maximum(ranked[-_POSES_TRIED], ranked[-1] - 0.2)] = -1
    least = max(_LEAST_CORRELATION, correlations.max() - 0.3)
    for index in np.argsort(-correlations, axis=None, kind="stable")[:_GUESSES]:
        pose, a, b = map(int, np.unravel_index(index, correlations.shape))
        if correlations[pose, a, b] >= least:
            box, other = insides[0][a], posed_box(insides[1][b], pose)
            yield pose, absolute(relative(WHOLE, other), box), spans(box).min()


def _fitted(overlay: Overlay, sides: Sequence[int]) -> Overlay | None:
    unsettled = 0
    for side in sides:
        for _ in range(_ROUNDS):
            ours, theirs = overlay.reduced(side)
            if min(ours.shape) < 4:
                return None
            step, shared = _step(ours, theirs), overlay.boxes[0]
            moved = absolute(WHOLE + step / corners(ours.shape[::-1]), shared)
            place = absolute(relative(overlay.place, shared), moved)
            if spans(place.clip(0, 1)).min() < 0.05:
                return None
            overlay = Overlay(overlay.first, overlay.second, overlay.pose, place)
            if np.abs(step).max() < _SETTLED:
                break
        else:
            unsettled += 1
        if unsettled > 2 or (side > _SIDES[0] and not _agree(ours, theirs)):
            return None
        if side >= min(np.minimum(*overlay.sizes).max(), _FINE_ENOUGH):
            break
    return _snapped(overlay)


def _step(ours: Array, theirs: Array) -> Array:
    """By how many cells each edge of the second must move on the first: one Gauss-Newton step."""
    both, change = blurred(ours + theirs, 0.7) / 4, blurred(theirs - ours, 0.7)[1:-1, 1:-1]
    down, across = both[2:, 1:-1] - both[:-2, 1:-1], both[1:-1, 2:] - both[1:-1, :-2]
    y, x = ((np.arange(1, n - 1, dtype=np.float32) + 0.5) / n for n in ours.shape)
    slopes = [across * (1 - x), down * (1 - y[:, None]), across * x, down * y[:, None]]
    terms = np.reshape([*slopes, np.ones_like(down), change], (6, -1))
    products = (terms[:-1] @ terms.T).astype(float)
    damping = (1e-4 * products[:4, :4].trace() + 1) * np.eye(5)
    return np.linalg.solve(products[:, :-1] + damping, products[:, -1])[:4].clip(-1, 1)


def _agree(ours: Array, theirs: Array, strictness: float = 1, noise: float = _MOST_ERROR) -> bool:
    error = cv2.norm(blurred(ours - theirs, 1)) / ours.size**0.5
    return bool(error < noise + _MOST_ERROR_SHARE * cv2.meanStdDev(ours)[1].item() / strictness)


def _snapped(overlay: Overlay) -> Overlay:
    """Crops and frames end at whole pixels, so a fit that is close to that is made exact."""
    if np.prod(overlay.place[2:] - overlay.place[:2]) > 1.001:
        return _snapped(overlay.swapped()).swapped()
    pixels = corners(overlay.first.size)
    edges, place = overlay.place * pixels, overlay.place.copy()
    scales = np.maximum(np.divide(*overlay.sizes), 1)
    for axis in (0, 1):
        ends = edges[axis::2]
        if np.abs(ends - ends.round()).max() < _SNAP / 2:
            place[axis::2] = ends.round() / pixels[axis]
        is_flush = np.abs(ends - (WHOLE * pixels)[axis::2]) < _SNAP / 2 * scales[axis]
        place[axis::2] = np.where(is_flush, WHOLE[axis::2], place[axis::2])
    return Overlay(overlay.first, overlay.second, overlay.pose, place)


def _is_same(overlay: Overlay, other: Overlay) -> bool:
    apart = np.abs(overlay.place - other.place) * corners(np.minimum(*overlay.sizes))
    return overlay.pose == other.pose and bool(apart.max() < _SNAP)
