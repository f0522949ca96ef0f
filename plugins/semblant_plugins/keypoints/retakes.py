"""Telling another photograph of an item's scene from an edited or photographed copy of the item.

Both can agree with the item but for one part. In a copy something new covers that part: a caption,
glare or a finger. In a retake the same things are there and have moved, themselves or by parallax.
And a copy shows no more of the scene than the item does. Two photographs of a lone object agree by
its outline, but only a copy agrees exactly.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.polynomial.chebyshev import chebvander2d

from semblant import Array, Pixels, Placement
from semblant_plugins.keypoints.registration import (
    AGREES,
    Detail,
    Overlay,
    at_one_scale,
    in_windows,
    size_of,
    warped,
)

# Shares of the overlap: a smaller change is no evidence, and this much has to have moved.
_CHANGED, _MOVED = 0.02, 0.05
# A painting's frame has parallax of its own, so what moves this near the item's border is left out.
_MARGIN = 0.15
# The most `_novelty` of a part that has moved; and the most where the query is framed or exact.
_NOVELTY, _NOVELTY_IN_COPY = 0.35, 0.15
# A change that nearly only adds detail, or removes it, is a watermark, lettering or a blur.
_NOVELTY_OF_MARK = 0.8
# Flow, in pixels: a clean digital copy has less than the first, and a poor one less than the second.
_EXACT, _INEXACT = 0.05, 0.12
# Differences this small, in levels, are noise.
_NOISE = 2
# In pixels: how far past the item's border an edge is sought, and where the scene has to go on.
_REACH, _BEYOND = 32, 10
# Lengths along the border, in pixels: of the shortest edge, and of the least that has to go on.
_SHORTEST, _OPEN = 40, 15
# A line is an edge if the greys are this many times steeper across it than along it.
_EDGE = 3.5
# The degree of the polynomial that follows a lens or a bent page, and the side of the grid it fills.
_DEGREE, _KNOTS = 4, 24
# A backdrop is plain to within this many levels.
_PLAIN = 8
# A poor digital copy still agrees this widely, and the best tenth of a marked one this closely.
_EVERYWHERE, _CLOSELY = 0.995, 0.992


class _Side(NamedTuple):
    """What the query shows past one side of the item."""

    has_edge: bool
    """A straight one along the side, as a print, a cover or a pasted picture has."""
    open: int
    """The length on which the two agree up to the border, and the query has detail beyond it."""


def is_retake(item: Pixels, query: Pixels, placement: Placement) -> bool:
    """For a registered placement under which most of the overlap agrees."""
    item_grey, query_grey, found = at_one_scale(item.grey, query.grey, placement)
    overlay = Overlay(Detail(item_grey), query_grey, found)
    if not overlay.agrees.any():
        return False
    if _is_lone_object(item_grey) and _is_lone_object(query_grey) and not _is_digital(overlay):
        return True
    area, greys = overlay.inside.sum(), (overlay.item.smooth, _in_tones_of_item(overlay))
    changed = _differs(*greys, overlay) & (overlay.correlations < AGREES)
    if changed.sum() < _CHANGED * area:
        return False
    starts, ends = overlay.flow()
    changed &= overlay.item.correlations(_unbent(overlay.query.grey, starts, ends)) < AGREES
    new_detail = _novelty(*(_slopes(grey)[changed] for grey in greys))
    if not len(starts) or changed.sum() < _CHANGED * area or new_detail > _NOVELTY_OF_MARK:
        return False

    sides, flow = list(_sides(overlay, query_grey)), _flow_where_best(overlay, starts, ends)
    is_framed = any(side.has_edge for side in sides)
    # The original of a cutout also shows more than it does, but the two fit exactly.
    if not is_framed and sum(side.open for side in sides) >= _OPEN and flow > _INEXACT:
        return True

    left, top = (_MARGIN * size_of(item_grey)).astype(int)
    if changed[top : -top or None, left : -left or None].sum() < _MOVED * area:
        return False
    ours, theirs = _chroma(item, item_grey), _chroma(query, query_grey)
    theirs = warped(theirs, found, size_of(item_grey))[0]
    theirs += (ours - theirs)[overlay.agrees].mean(axis=0)
    new_greys = _novelty(*(grey[changed] for grey in greys))
    novelty = max(new_greys, new_detail, _novelty(ours[changed], theirs[changed], noise=_NOISE))
    return novelty < (_NOVELTY_IN_COPY if is_framed or flow < _EXACT else _NOVELTY)


def _is_lone_object(grey: Array) -> bool:
    """One thing on a plain backdrop. A page of text is many, and a picture in a border is a rectangle."""
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    if np.mean(np.abs(border - np.median(border)) <= _PLAIN) < 0.7:
        return False
    things = (np.abs(grey - np.median(border)) > _PLAIN).astype(np.uint8)
    outlines = cv2.findContours(things, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines:
        return False
    largest = max(outlines, key=cv2.contourArea)
    area, rectangle = cv2.contourArea(largest), np.prod(cv2.minAreaRect(largest)[1])
    return bool(0.9 * sum(map(cv2.contourArea, outlines)) < area < 0.97 * rectangle)


def _is_digital(overlay: Overlay) -> bool:
    best = np.quantile(overlay.correlations[overlay.agrees], 0.9)
    return bool(overlay.agreement.share >= _EVERYWHERE or best >= _CLOSELY)


def _novelty(ours: Array, theirs: Array, *, noise: float = 0) -> float:
    """The share of their difference that no rearranging removes, by the earth mover's distance."""
    left = np.abs(np.sort(ours, axis=0) - np.sort(theirs, axis=0)).sum()
    return float(left / (np.abs(ours - theirs).sum() + noise * len(ours) + 1))


def _chroma(picture: Pixels, grey: Array) -> Array:
    """At the size of `grey`."""
    reduced = cv2.resize(picture.yuv, size_of(grey).tolist(), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(reduced[..., 1:].astype(np.float32), (0, 0), 1.5))


def _slopes(grey: Array) -> Array:
    return np.asarray(np.hypot(*np.gradient(grey)))


def _in_tones_of_item(overlay: Overlay) -> Array:
    """The query, with the tone curve and the uneven light that the agreeing part shows undone."""
    item, query, agrees = overlay.item.smooth, overlay.query.smooth, overlay.agrees
    levels = np.linspace(0, 1, 17)
    ours, theirs = (np.quantile(grey[agrees][::5], levels) for grey in (item, query))
    toned = np.interp(query, theirs + levels / 1000, ours)
    light, weight = (
        cv2.blur(cv2.blur(values * agrees, (45, 45)), (45, 45)) for values in (item - toned, 1.0)
    )
    return np.asarray(toned + light / (weight + 0.02))


def _differs(ours: Array, theirs: Array, overlay: Overlay) -> Array:
    """Where the greys differ by twice as much as noise makes them."""
    squares = in_windows((ours - theirs) ** 2)
    noise = np.median(squares[overlay.agrees]) + _NOISE**2
    return np.asarray(overlay.inside & (squares > 2**2 * noise))


def _flow_where_best(overlay: Overlay, starts: Array, ends: Array) -> float:
    """The median length of the flow in the windows that agree best, which no watermark disturbs."""
    x, y = starts.astype(int).T
    correlations = overlay.correlations[y, x]
    best = correlations >= np.quantile(correlations, 0.7)
    return float(np.median(np.linalg.norm(ends - starts, axis=1)[best]))


def _unbent(query: Array, starts: Array, ends: Array) -> Detail:
    """After a smooth warp that is fitted to the flow."""
    size, shifts = size_of(query), ends - starts
    terms = _terms(starts / size)
    weights = 1 / (1 + (shifts**2).sum(axis=1))
    # Reweighted by Cauchy's loss, so that it does not follow a thing that moves on its own.
    for _ in range(8):
        weighted = terms.T * weights
        fit = np.linalg.solve(weighted @ terms + np.eye(len(weighted)) / 100, weighted @ shifts)
        weights = 1 / (1 + 4 * ((shifts - terms @ fit) ** 2).sum(axis=1))
    knots = (np.indices((_KNOTS, _KNOTS)).T + 0.5) / _KNOTS
    field = cv2.resize(_terms(knots) @ fit, size.tolist())
    x, y = (np.indices(query.shape)[::-1] + np.moveaxis(field, -1, 0)).astype(np.float32)
    return Detail(cv2.remap(query, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def _terms(places: Array) -> Array:
    """Of a polynomial in x and y, which are shares of the picture's width and height."""
    x, y = np.moveaxis(2 * places - 1, -1, 0)
    return np.asarray(chebvander2d(x, y, (_DEGREE, _DEGREE)))


def _sides(overlay: Overlay, query: Array) -> Iterator[_Side]:
    widened = overlay.homography @ [[1, 0, -_REACH], [0, 1, -_REACH], [0, 0, 1]]
    grey, inside = warped(query, widened, size_of(overlay.item.grey) + 2 * _REACH)
    around = Detail(grey)
    usual = np.median(overlay.query.strength[overlay.agrees])
    is_textured = inside & (around.strength > 0.4 * usual)
    for turns in range(4):
        strip, seen, textured = (
            np.rot90(plane, turns)[: _REACH + 4, _REACH:-_REACH]
            for plane in (around.smooth, inside, is_textured)
        )
        if (is_long := seen.sum(axis=1) >= _SHORTEST).any():
            # A low quantile, as an edge runs along most of the side.
            across, along = (
                np.array([np.quantile(slopes[row, seen[row]], 0.3) for row in is_long.nonzero()[0]])
                for slopes in np.abs(np.gradient(strip))
            )
            agrees = np.rot90(overlay.agrees, turns)[:4].any(axis=0)
            goes_on = agrees & textured[_REACH - _BEYOND]
            yield _Side(bool((across > _EDGE * (along + 0.5)).any()), goes_on.sum())
