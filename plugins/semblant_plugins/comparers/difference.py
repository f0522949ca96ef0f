"""Whether two aligned pictures differ anywhere by more than resizing and compression explain.

The sharper is first blurred to match the other, by least squares over a few kernels, as Alard and
Lupton (1998) subtract images of the sky. What is left is held against the noise in like places.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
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
from semblant_plugins.comparers.planes import Planes, blurred, resized
from semblant_plugins.comparers.registration import Overlay
from semblant_plugins.comparers.tiles import Window, patchwork, tiles, unseamed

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
# In grey levels: a correction that stays below this is not worth making.
_NEGLIGIBLE = 0.5
_NEAR_LARGEST = 0.8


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
    lumas = grid.planes(first.luma, second.luma)
    worst = _excess(grid, first.luma, lumas, _LUMA, step)
    if worst > 1 and (factor := _enlargement(*lumas)) > 1:
        grid = grid.coarser(factor)
        worst = _excess(grid, first.luma, grid.planes(first.luma, second.luma), _LUMA, step)
    if worst <= 1 and (first.alpha is not None or second.alpha is not None):
        ours, theirs = (_filled(p, 255) if p.alpha is None else p.alpha for p in (first, second))
        worst = max(worst, _excess(grid, ours, grid.planes(ours, theirs), _LUMA, step))
    # JPEG keeps colour at half the size.
    grid = Grid.of(overlay, _CHROMA_RIM).coarser(2 * factor)
    for n in range(2 if first.chroma or second.chroma else 0):
        if worst <= 1:
            ours, theirs = (p.chroma[n] if p.chroma else _filled(p, 128) for p in (first, second))
            planes = grid.planes(ours, theirs, Image.Resampling.HAMMING)
            worst = max(worst, _excess(grid, ours, planes, _CHROMA, step))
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

    def planes(
        self, ours: Array, theirs: Array, method: Image.Resampling = Image.Resampling.LANCZOS
    ) -> tuple[Array, Array]:
        first, second = self.boxes
        return resized(ours, first, self.size, method), resized(theirs, second, self.size, method)

    def cut_sides(self, window: Window) -> Array:
        """Like `is_cut`, for a tile."""
        rows, columns = window
        edges = columns.start, rows.start, columns.stop, rows.stop
        return np.asarray(self.is_cut & np.equal(edges, (0, 0, *self.size)))


class _Tile:
    """The same piece of two planes, and of the first as other programs reduce it."""

    def __init__(self, pieces: Sequence[Array], sigma: float) -> None:
        self._aliased, self._sigma = pieces[2:], sigma
        self.smooth = [blurred(piece.astype(np.float32), sigma) for piece in pieces[:2]]
        self.residual = self.smooth[1] - self.smooth[0]

    def bases(self, sharper: int) -> Iterator[Array]:
        """What resizing may have added to the residual, in some mixture."""
        for width in _KERNELS:
            yield blurred(self.smooth[sharper], width) - self.smooth[sharper]
        for other in self._aliased:
            yield blurred(other.astype(np.float32), self._sigma) - self.smooth[0]

    def contrast(self, is_cut: Array) -> Array:
        """The range of values around each cell, as far as a JPEG's block spreads its errors."""
        window = np.ones((int(8 * self._sigma) + 5,) * 2, np.uint8)
        levels = (plane.clip(0, 255).astype(np.uint8) for plane in self.smooth)
        found = np.maximum(*(cv2.morphologyEx(own, cv2.MORPH_GRADIENT, window) for own in levels))
        # A frame that is out of sight still rings through the blocks that it shares.
        for band in itertools.compress(_BANDS, is_cut):
            found[band] = np.maximum(found[band], _RINGING_CONTRAST)
        return np.asarray(found)


class _Errors:
    """Those at one scale: a sample, which tells what is usual, and all that may be too large."""

    def __init__(self, scale: Scale, step: float, slack: float, stride: int) -> None:
        self._scale, self._sampled = scale, np.s_[::stride, ::stride]
        self._samples: list[tuple[Array, Array]] = []
        self._peaks: list[tuple[Array, Array, Array]] = []
        levels = np.arange(256)
        rise = np.interp(levels, (0, 64), (0, slack * (scale.ceiling - scale.floor)))
        self._ceilings = scale.floor + rise + scale.per_step * step
        # Ruled lines compress without error, and so hide how much the text between them has.
        self._expected = scale.per_step * step * np.minimum(levels / _RINGING_CONTRAST, 1)

    def add(self, residual: Array, correction: Array | None, contrast: Array, own: Window) -> bool:
        """Take in a tile. It is False if no noise could explain that."""
        sigma, errors, contrast = self._scale.sigma, np.abs(residual[own]), contrast[own]
        self._samples.append((errors[self._sampled].ravel(), contrast[self._sampled].ravel()))
        # Below the floor nothing fails, but the largest errors still tell the closer of two copies.
        peaks = errors >= min(self._scale.floor, errors.max() * _NEAR_LARGEST + 1e-6)
        errors, contrast = errors[peaks], contrast[peaks]
        misfit = np.zeros_like(errors)
        # Sharpening is clipped, and no few kernels are just the one that was used.
        matters = not self._peaks or errors.max(initial=0) > self._scale.floor
        if correction is not None and matters:
            misfit = _MISFIT / sigma * blurred(np.abs(correction), sigma)[own][peaks]
        self._peaks.append((errors, contrast, misfit))
        return bool((errors <= self._ceilings[contrast] + misfit).all())

    def excess(self) -> float:
        """A few times the usual error at each contrast is allowed, between the floor and ceiling."""
        sampled, contrasts = map(np.concatenate, zip(*self._samples, strict=True))
        class_of = np.digitize(range(256), _CONTRASTS)
        usual, classes = np.full(len(_CONTRASTS) + 1, np.inf), class_of[contrasts]
        for n in range(len(usual)):
            if len(like := sampled[classes == n]) >= _LEAST_SAMPLES:
                usual[n] = np.partition(like, rank := len(like) * 9 // 10)[rank]
        noise = np.maximum(_OUTLIER * usual[class_of], self._expected)
        allowed = np.minimum(self._scale.floor + noise, self._ceilings)
        return max(
            float((e / (allowed[c] + misfit)).max(initial=0)) for e, c, misfit in self._peaks
        )


def _filled(planes: Planes, value: int) -> Array:
    return np.full(planes.luma.shape, value, np.uint8)


def _excess(
    grid: Grid, first: Array, pair: tuple[Array, Array], scales: tuple[Scale, ...], step: float
) -> float:
    """Of a `pair` of planes on the grid, where `first` is the finer as it came."""
    if np.array_equal(*pair):
        return 0.0
    is_resized = np.abs(np.log(spans(grid.boxes[0]) * first.shape[::-1] / grid.size)).max() > 0.005
    planes = [*pair, *(_aliased(first, grid) if scales is _LUMA else ())]
    sigma, cells, stride = scales[0].sigma, pair[0].size, _stride(pair[0].size)
    sharper, weights = _fitted(planes, sigma)
    errors = [_Errors(scale, step, 1 if is_resized else _UNRESIZED, stride) for scale in scales]
    offsets, largest, tint, squares = [], 0.0, 0.0, 0.0
    for window, own in tiles(pair[0]):
        tile = _Tile([plane[window] for plane in planes], sigma)
        residual, correction = tile.residual, None
        offsets.append(residual[own][::stride, ::stride].flatten())
        largest = max(largest, cv2.norm(residual[own], cv2.NORM_INF))
        tint += cv2.norm(blurred(residual, 3)[own], cv2.NORM_L1) if scales is _CHROMA else 0
        if weights:
            correction = _mixed(weights, tile.bases(sharper))
            residual -= correction
        squares += cv2.norm(residual[own], cv2.NORM_L2SQR)
        contrast = tile.contrast(grid.cut_sides(window))
        for scale, found in zip(scales, errors, strict=True):
            further = np.sqrt(scale.sigma**2 - sigma**2)
            smooth = blurred(residual, further) if further else residual
            if not found.add(smooth, correction, contrast, own):
                return np.inf
    offset = abs(np.median(np.concatenate(offsets)))
    if offset > _MOST_OFFSET + step / 8 or tint / cells > _MOST_TINT + step / 8:
        return np.inf
    if largest <= _ROUNDING:
        return largest / scales[0].floor
    # Two plain pictures may differ in nothing but their grain.
    unexplained = np.sqrt(squares / cells) - _ROUNDING / 3 - step / 6
    is_suspect = scales is _LUMA and not is_resized and unexplained > 0
    if is_suspect and unexplained > min(_rms(_grain, plane, sigma) for plane in pair) / 2:
        return np.inf
    return max(found.excess() for found in errors)


def _fitted(planes: Sequence[Array], sigma: float) -> tuple[int, list[float]]:
    """Which plane is the sharper, and the weights of the bases; or none, if they change nothing.

    The patches are spread evenly. Chosen by their error, they would explain away a blurred face.
    """
    tile, (rows, columns) = _Tile([*map(patchwork, planes)], sigma), unseamed(planes[0])
    stride = _stride(len(rows) * len(columns))
    sharper = int(np.argmax([cv2.norm(_curvature(p)[rows][:, columns]) for p in tile.smooth]))
    sampled = np.ix_(rows[::stride], columns[::stride])
    terms = np.array([p[sampled].ravel() for p in (*tile.bases(sharper), tile.residual)], float)
    products = terms[:-1] @ terms.T
    weights = np.linalg.solve(products[:, :-1] + np.eye(len(products)), products[:, -1])
    return sharper, weights.tolist() if np.abs(weights @ terms[:-1]).max() > _NEGLIGIBLE else []


def _mixed(weights: Sequence[float], bases: Iterator[Array]) -> Array:
    return np.asarray(sum(weight * base for weight, base in zip(weights, bases, strict=True)))


def _enlargement(ours: Array, theirs: Array) -> int:
    """About how many times one of two planes of the same size was enlarged, if it is that blurred."""

    def weakening(sigma: float) -> float:
        first, second = (_rms(_curvature, plane, sigma) + 1e-4 for plane in (ours, theirs))
        return float(abs(np.log(first / second)))

    # Less contrast weakens the edges at every scale, and a blur only the fine ones.
    if (surplus := weakening(0.7) - np.log(_ENLARGED**3)) < 0 or surplus < weakening(8):
        return 1
    ours, theirs = ours.astype(np.float32), theirs.astype(np.float32)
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
            yield np.asarray(Image.fromarray(part).resize(grid.size, method))
        for flag in (cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC):
            yield cv2.resize(part, grid.size, interpolation=flag)


def _curvature(plane: Array) -> Array:
    return cv2.Laplacian(plane, cv2.CV_32F)


def _grain(plane: Array) -> Array:
    return np.asarray(plane - blurred(plane, 3))


def _rms(measure: Callable[[Array], Array], plane: Array, sigma: float) -> float:
    """Of a measure of the plane, once that is blurred."""
    pieces = (measure(blurred(plane[w].astype(np.float32), sigma))[own] for w, own in tiles(plane))
    return float(np.sqrt(sum(cv2.norm(piece, cv2.NORM_L2SQR) for piece in pieces) / plane.size))


def _stride(cells: int) -> int:
    """For a sample. It is odd, so that no place in a JPEG's blocks is favoured."""
    return int(np.sqrt(cells / _SAMPLES)) | 1
