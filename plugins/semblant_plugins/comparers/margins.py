"""What lies around a picture: bars, frames, plain margins, and captions."""

import enum

import numpy as np

from semblant import Array
from semblant_plugins.comparers.boxes import INWARDS, WHOLE, absolute, corners, spans
from semblant_plugins.comparers.planes import Planes, blurred

_PLAIN = 10
# JPEG rings for two blocks around the edge of a frame.
_RINGING, _RINGING_WIDTH = 36, 16
_SEAM_STEP, _SEAM_SHARE = 8, 0.3
_LEAST_INSIDE = 6
_RIM = 0.015
_MAX_SIDE = 2048


class Margin(enum.Enum):
    """What a strip beside the shared area holds."""

    PLAIN = enum.auto()
    """Nothing, and the picture runs on into it."""
    FRAME = enum.auto()
    CAPTION = enum.auto()
    """A bar that is not empty."""
    PICTURE = enum.auto()


def insides(planes: Planes) -> list[Array]:
    """The whole picture's box, then that within its outermost plain border, and within them all."""
    level = next(level for level in planes.pyramid if max(level.shape) <= _MAX_SIDE)
    boxes = [WHOLE]
    for tolerance in (_PLAIN, _RINGING):
        for layered in (False, True):
            edges = _trimmed(level, tolerance, layered=layered)
            box = edges / corners(level.shape[::-1])
            is_new = all(
                (np.abs(box - known) / corners(spans(box))).max() > 0.005 for known in boxes
            )
            if is_new and spans(edges).min() >= _LEAST_INSIDE:
                boxes.append(box)
    return boxes


def unframed(planes: Planes, boxes: list[Array]) -> list[Array]:
    """Those of `boxes` that lie in the middle of a frame, less the rim that it bleeds into."""
    return [
        absolute(WHOLE + _RIM * INWARDS, box)
        for box in boxes[1:]
        if np.abs(box[:2] + box[2:] - 1).max() < 0.02
        and {*around(planes, box, np.zeros(2))} <= {Margin.FRAME, None}
    ]


def around(planes: Planes, box: Array, slack: Array) -> list[Margin | None]:
    """What lies left of, above, right of and below a box; None where it is no wider than `slack`."""
    edges = (box.clip(0, 1) * corners(planes.size)).round().astype(int)
    left, top, right, bottom = edges
    width, height = planes.size
    depths = left, top, width - right, height - bottom
    lengths = (top, bottom), (left, right), (top, bottom), (left, right)
    return [
        _margin([_from(layer, side) for layer in planes.layers], depths[side], *lengths[side])
        if depths[side] > slack[side % 2]
        else None
        for side in range(4)
    ]


def _from(plane: Array, side: int) -> Array:
    """The plane with that side as its top."""
    return (plane.T, plane, plane.T[::-1], plane[::-1])[side]


def _margin(layers: list[Array], depth: int, start: int, end: int) -> Margin:
    is_plain = all(_is_plain(layer[:depth], start, end) for layer in layers)
    # A resized frame's edge is spread over a few lines.
    outer, inner = max(depth - 3, 0), min(depth + 2, len(layers[0]) - 1)
    lines = np.array([layer[[outer, inner], start:end] for layer in layers], dtype=np.float32)
    outside, inside = np.abs(lines - np.median(lines[:, :1], axis=2, keepdims=True)).max(axis=0)
    stepped = np.mean(inside > _SEAM_STEP + 2 * np.median(outside))
    if is_plain:
        is_layered = any(
            np.ptp(np.median(layer[:depth, start:end], axis=1)) > _RINGING for layer in layers
        )
        return Margin.FRAME if is_layered or stepped > _SEAM_SHARE else Margin.PLAIN
    is_bar = np.median(outside) < _PLAIN / 2 and stepped > np.mean(outside > _SEAM_STEP) + 0.5
    return Margin.CAPTION if is_bar else Margin.PICTURE


def _is_plain(strip: Array, start: int, end: int) -> bool:
    """Whether each line has one colour. In the corners it may turn, as a frame's lines do."""
    smooth = blurred(np.ascontiguousarray(strip, dtype=np.float32), 1)
    errors = np.abs(smooth - np.median(smooth[:, start:end], axis=1, keepdims=True))
    for corner in (slice(start), slice(end, None)):
        colours = np.append(smooth[:, (start + end) // 2], smooth[-1, corner])
        values = smooth[:, corner]
        errors[:, corner] = np.maximum(colours.min() - values, values - colours.max())
    # The last lines are mixed with the picture.
    return bool(
        errors[:-_RINGING_WIDTH].max(initial=0) <= _PLAIN and errors[:-3].max(initial=0) <= _RINGING
    )


def _trimmed(plane: Array, tolerance: float, *, layered: bool) -> Array:
    """The edges, in pixels, of what is left when plain lines are taken off every side."""
    edges = inner = np.array([0, 0, *plane.shape[::-1]])
    for layer in range(3 if layered else 1):
        rest = plane[inner[1] : inner[3], inner[0] : inner[2]]
        if not rest.size:
            break
        (x, across), (y, down) = (_span(rest, axis, tolerance) for axis in (0, 1))
        found = corners(inner[:2]) + np.array([x, y, x + across, y + down])
        is_moved = found != inner
        if layer and not (is_moved[:2] & is_moved[2:]).any():
            break
        # The next layer is sought past the lines in which two are mixed.
        edges, inner = np.where(is_moved, found, edges), found + is_moved * 2 * INWARDS
    return edges


def _span(plane: Array, axis: int, tolerance: float) -> tuple[int, int]:
    """The start and the count of the lines between the runs of one colour at both ends."""
    low, high = plane.min(axis=axis).astype(float), plane.max(axis=axis).astype(float)
    middle = (low + high) / 2
    first, last = (
        np.flatnonzero(np.maximum(high - middle[end], middle[end] - low) > tolerance)
        for end in (0, -1)
    )
    if not (len(first) and len(last)) or first[0] > last[-1]:
        return 0, len(low)
    return first[0], last[-1] + 1 - first[0]
