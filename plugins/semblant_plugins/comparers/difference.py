"""Whether two aligned pictures differ anywhere by more than resizing and compression explain.

The sharper is first blurred to match the other, by least squares over a few kernels, as Alard and
Lupton (1998) subtract images of the sky. What is left is held against the noise in like places.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from semblant import Array
from semblant_plugins.comparers.boxes import (
    INWARDS,
    WHOLE,
    Size,
    absolute,
    corners,
    spans,
    whole_size,
)
from semblant_plugins.comparers.planes import Planes, blurred, resampled
from semblant_plugins.comparers.registration import Overlay

_SAMPLES, _LEAST_SAMPLES = 40_000, 12
_LUMA_RIM, _CHROMA_RIM = 2, 6
_ROUNDING = 1.0
_ENLARGED = 1.1
# Widths, in pixels, of the blurs whose sum matches the sharper picture to the other.
_KERNELS = (0.7, 1.5, 3.0, 6.0)
# Noise grows with the local contrast, so it is measured apart in each of these ranges.
_CONTRASTS = (4, 8, 16, 32, 64, 128)
# In grey levels, over the whole picture: more is a grading, which no codec does.
_MOST_OFFSET, _MOST_TINT = 2.5, 1.0
# The share of the ceiling that is left where no resampling can have erred.
_UNRESIZED = 0.4
# A difference is real if it is this many times the ninth decile of those at its contrast.
_OUTLIER = 4
# A frame rings in a band along each side, as an edge of this contrast would.
_RINGING_CONTRAST = 96
_BANDS = [np.s_[:, :6], np.s_[:6, :], np.s_[:, -6:], np.s_[-6:, :]]
# The share of the fitted correction that may itself be wrong.
_MISFIT = 0.5


@dataclass(frozen=True)
class Scale:
    """How far two planes may differ after a blur of `sigma` pixels, in grey levels."""

    sigma: float
    floor: float
    """Always allowed."""
    ceiling: float
    """The most that noise may explain where the contrast is full, with no known compression."""
    per_step: float
    """What each level of a JPEG's quantisation step adds to the ceiling."""


_LUMA = Scale(1.0, 5.0, 16.0, 0.8), Scale(2.0, 3.5, 11.0, 0.35), Scale(4.0, 2.5, 8.0, 0.15)
_CHROMA = (Scale(1.5, 5.0, 10.0, 0.8),)


def excess(overlay: Overlay, step: float) -> float:
    """The largest difference, as a share of what is allowed. `step` is the coarser JPEG's."""
    if np.prod(overlay.sizes[0]) < np.prod(overlay.sizes[1]):
        overlay = overlay.swapped()
    first, second = overlay.first, overlay.second
    grid, factor = Grid.of(overlay, _LUMA_RIM), 1
    worst = _excess(grid, first.luma, second.luma, _LUMA, step)
    if worst > 1 and (factor := _enlargement(*grid.planes(first.luma, second.luma))) > 1:
        grid = grid.coarser(factor)
        worst = _excess(grid, first.luma, second.luma, _LUMA, step)
    if worst <= 1 and (first.alpha is not None or second.alpha is not None):
        ours, theirs = (_filled(p, 255) if p.alpha is None else p.alpha for p in (first, second))
        worst = max(worst, _excess(grid, ours, theirs, _LUMA, step))
    # JPEG keeps colour at half the size.
    grid = Grid.of(overlay, _CHROMA_RIM).coarser(2 * factor)
    for n in range(2 if first.chroma or second.chroma else 0):
        if worst <= 1:
            ours, theirs = (p.chroma[n] if p.chroma else _filled(p, 128) for p in (first, second))
            worst = max(worst, _excess(grid, ours, theirs, _CHROMA, step))
    return worst


@dataclass(frozen=True)
class Grid:
    """The cells on which two pictures are compared: the second's own pixels, where it can be."""

    boxes: tuple[Array, Array]
    size: Size
    is_cut: Array
    """For each side, whether one of the pictures goes on past it."""

    @classmethod
    def of(cls, overlay: Overlay, rim: int) -> "Grid":
        """Without a `rim` of pixels where one picture goes on, as a frame bleeds into them."""
        pixels = corners(overlay.second.size)
        is_cut = np.abs(overlay.place - WHOLE) > 1e-6
        rims = is_cut * np.minimum(rim, corners(overlay.sizes[1]) // 8)
        edges = overlay.boxes[1] * pixels + rims * INWARDS
        starts, ends = np.ceil(edges[:2] - 1e-3), np.floor(edges[2:] + 1e-3)
        theirs = np.concatenate([starts, np.maximum(ends, starts + 1)]) / pixels
        ours = absolute(theirs, overlay.place).clip(0, 1)
        finer = spans(ours) * overlay.first.size
        size = np.where(finer > 0.98 * (ends - starts), ends - starts, finer)
        return cls((ours, theirs), whole_size(size), is_cut)

    def coarser(self, factor: float) -> "Grid":
        return Grid(self.boxes, whole_size(np.divide(self.size, factor)), self.is_cut)

    def planes(self, ours: Array, theirs: Array) -> tuple[Array, Array]:
        first, second = self.boxes
        return resampled(ours, first, self.size), resampled(theirs, second, self.size)


def _filled(planes: Planes, value: int) -> Array:
    return np.full(planes.luma.shape, value, np.uint8)


def _excess(
    grid: Grid, first: Array, second: Array, scales: tuple[Scale, ...], step: float
) -> float:
    ours, theirs = grid.planes(first, second)
    is_resized = np.abs(np.log(spans(grid.boxes[0]) * first.shape[::-1] / grid.size)).max() > 0.005
    sigma = scales[0].sigma
    smooth = blurred(ours, sigma), blurred(theirs, sigma)
    residual = smooth[1] - smooth[0]
    if abs(np.median(_sample(residual))) > _MOST_OFFSET + step / 8:
        return np.inf
    if scales is _CHROMA and np.abs(blurred(residual, 3)).mean() > _MOST_TINT + step / 8:
        return np.inf
    if (largest := float(np.abs(residual).max())) <= _ROUNDING:
        return largest / scales[0].floor
    sharper = max(smooth, key=lambda plane: cv2.norm(_curvature(plane)))
    bases = [blurred(sharper, width) - sharper for width in _KERNELS]
    if scales is _LUMA:
        bases += [blurred(other - ours, sigma) for other in _aliased(first, grid)]
    correction = _fitted(residual, bases)
    residual -= correction
    # Two plain pictures may differ in nothing but their grain.
    if scales is _LUMA and not is_resized:
        grain = min(_rms(plane - blurred(plane, 3 * sigma)) for plane in smooth)
        if _rms(residual) > _ROUNDING / 3 + step / 6 + grain / 2:
            return np.inf
    contrast = np.maximum(*(_contrast(plane, sigma) for plane in smooth))
    # A frame that is out of sight still rings through the blocks that it shares.
    for band in itertools.compress(_BANDS, grid.is_cut):
        contrast[band] = np.maximum(contrast[band], _RINGING_CONTRAST)
    worst = 0.0
    for scale in scales:
        further = np.sqrt(scale.sigma**2 - sigma**2)
        errors = np.abs(blurred(residual, further) if further else residual)
        allowed = _allowed(errors, contrast, scale, step, 1 if is_resized else _UNRESIZED)
        # Sharpening is clipped, and no few kernels are just the one that was used.
        allowed += _MISFIT / scale.sigma * blurred(np.abs(correction), scale.sigma)
        if (worst := max(worst, float((errors / allowed).max()))) > 1:
            break
    return worst


def _enlargement(ours: Array, theirs: Array) -> int:
    """About how many times one of two planes of the same size was enlarged, if it is that blurred."""
    edges = [[_rms(_curvature(blurred(p, sigma))) for sigma in (0.7, 8)] for p in (ours, theirs)]
    fine, coarse = np.diff(np.log(np.add(edges, 1e-4)), axis=0)[0]
    # Less contrast weakens the edges at every scale, and a blur only the fine ones.
    if abs(fine) - abs(coarse) < np.log(_ENLARGED**3):
        return 1
    blurs = (f for f in (1, 2, 4) if not sharper(blurred(ours, f), blurred(theirs, f), _ENLARGED))
    return next(blurs, 8)


def sharper(ours: Array, theirs: Array, gain: float) -> int:
    """1 if the second has the first's edges, but weaker by over `gain`; -1 for the reverse; or 0."""
    ours, theirs = _curvature(ours), _curvature(theirs)
    shared = np.vdot(ours, theirs)
    return int(shared > gain * np.vdot(theirs, theirs)) - int(shared > gain * np.vdot(ours, ours))


def _aliased(plane: Array, grid: Grid) -> Iterator[Array]:
    """The plane as other programs reduce it. Their aliasing is no blur, so no kernel gives it."""
    edges = grid.boxes[0] * corners(plane.shape[::-1])
    left, top, right, bottom = edges.round().astype(int)
    part = plane[top:bottom, left:right]
    if part.size > 1.05 * np.prod(grid.size):
        for method in (Image.Resampling.NEAREST, Image.Resampling.BOX, Image.Resampling.BILINEAR):
            yield np.asarray(Image.fromarray(part).resize(grid.size, method), dtype=np.float32)
        for flag in (cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC):
            yield cv2.resize(part, grid.size, interpolation=flag).astype(np.float32)


def _fitted(residual: Array, bases: list[Array]) -> Array:
    terms = np.array([_sample(plane) for plane in (*bases, residual)], dtype=float)
    products = terms[:-1] @ terms.T
    weights = np.linalg.solve(products[:, :-1] + np.eye(len(bases)), products[:, -1])
    return np.asarray(sum(float(w) * base for w, base in zip(weights, bases, strict=True)))


def _allowed(errors: Array, contrast: Array, scale: Scale, step: float, slack: float) -> Array:
    """For each cell: a few times the usual error at its contrast, between the floor and ceiling."""
    levels = np.arange(256)
    class_of = np.digitize(levels, _CONTRASTS)
    sampled, classes = _sample(errors), class_of[_sample(contrast)]
    usual = np.full(len(_CONTRASTS) + 1, np.inf)
    for n in range(len(usual)):
        if len(like := sampled[classes == n]) >= _LEAST_SAMPLES:
            usual[n] = np.partition(like, rank := len(like) * 9 // 10)[rank]
    rise = np.interp(levels, (0, 64), (0, slack * (scale.ceiling - scale.floor)))
    ceilings = scale.floor + rise + scale.per_step * step
    # Ruled lines compress without error, and so hide how much the text between them has.
    expected = scale.per_step * step * np.minimum(levels / _RINGING_CONTRAST, 1)
    allowed = np.minimum(scale.floor + np.maximum(_OUTLIER * usual[class_of], expected), ceilings)
    return cv2.LUT(contrast, allowed.astype(np.float32))


def _contrast(plane: Array, sigma: float) -> Array:
    """The range of values around each cell, as far as a JPEG's block spreads its errors."""
    window = np.ones((int(8 * sigma) + 5,) * 2, np.uint8)
    return cv2.morphologyEx(plane.clip(0, 255).astype(np.uint8), cv2.MORPH_GRADIENT, window)


def _curvature(plane: Array) -> Array:
    return cv2.Laplacian(plane, cv2.CV_32F)


def _rms(plane: Array) -> float:
    return float(cv2.norm(plane) / np.sqrt(plane.size))


def _sample(plane: Array) -> Array:
    """An odd stride, so that no place in a JPEG's blocks is favoured."""
    stride = int(np.sqrt(plane.size / _SAMPLES)) | 1
    return plane[::stride, ::stride].ravel()
