"""Copies: likely pairs from templates, each then confirmed pixel by pixel at full size."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from semblant import Array, Arrays, Comparer, Frame, Likeness, PictureFile
from semblant_plugins.comparers import difference, margins, outlines, quality, registration
from semblant_plugins.comparers.boxes import WHOLE, corners, whole_size
from semblant_plugins.comparers.margins import Margin
from semblant_plugins.comparers.picture import Picture, in_one_palette, paired
from semblant_plugins.comparers.planes import Planes, blurred, posed, resampled, resized
from semblant_plugins.comparers.registration import Overlay

_MOST_CROP = 0.155
# In pixels of the coarser picture: a narrower strip is only an error of the fit.
_SLACK = 1.5
_SKETCH_SIDE, _SKETCH_LENGTH, _SKETCH_NOISE = 96, 128, 1.0


class _Extent(NamedTuple):
    ahead: int
    """1 if the first is the less cropped or framed, -1 if the second is, or 0."""
    shows_more: bool
    """Whether that one shows more of the scene."""


class FullSize(Comparer):
    """Copies may be resized, saved again, turned by quarters, mirrored, framed or slightly cropped."""

    view = "layout/template"
    plausible = 0.3
    certain = 0.03

    def outline(self, models: Arrays) -> tuple[Array, Arrays]:
        return outlines.of(models)

    def embed(self, block: Arrays) -> Sequence[Array]:
        return outlines.points(block)

    def screen(self, first: Arrays, second: Arrays) -> Array:
        return outlines.distances(first, second)

    def prepare(self, file: PictureFile) -> Picture:
        return Picture.of(file)

    def compare(self, first: Picture, second: Picture) -> Likeness | None:
        # Two frames may differ, so what they hold is compared too.
        for ours, theirs in [(first, second), *itertools.product(first.unframed, second.unframed)]:
            for overlay in _overlays(ours, theirs):
                extent = _extent(overlay)
                if extent is not None and (error := _excess(ours, theirs, overlay)) <= 1:
                    return Likeness(error, *_preference(ours, theirs, overlay, extent))
        return None

    def sketch(self, file: Picture, reference: Picture) -> Array:
        """Where it differs from the reference by more than noise, hashed into a short vector."""
        overlay = next(_overlays(reference, file), None) or Overlay(
            *paired(reference, file, reference.file.first, file.file.first), 0, WHOLE
        )
        later = zip(reference.file.later(), file.file.later(), strict=False)
        laid = (_laid_as(overlay, reference, file, frames) for frames in later)
        overlays = itertools.chain([overlay], laid)
        changes = np.concatenate([_changes(each).ravel() for each in overlays])
        buckets = np.random.default_rng(0).integers(2 * _SKETCH_LENGTH, size=len(changes))
        sums = np.bincount(buckets, changes, 2 * _SKETCH_LENGTH)
        return np.asarray(sums[::2] - sums[1::2])

    def aligned(self, first: Array, second: Array) -> Array | None:
        planes = [Planes.of(Frame(values)) for values in (first, second)]
        insides = margins.insides(planes[0]), margins.insides(planes[1])
        overlay = min(
            registration.overlays(planes[0], planes[1], insides),
            key=lambda each: np.abs(np.subtract(*each.reduced(_SKETCH_SIDE))).mean(),
            default=None,
        )
        if overlay is None:
            return None
        left, top, right, bottom = (overlay.boxes[0] * corners(planes[0].size)).round().astype(int)
        size = whole_size(np.array([right - left, bottom - top]))
        layers = posed(np.moveaxis(second, -1, 0), overlay.pose)
        laid = Image.new("RGBA", planes[0].size)
        colours = np.dstack([resized(layer, overlay.boxes[1], size) for layer in layers])
        laid.paste(Image.fromarray(colours), (left, top))
        return np.asarray(laid)


def _overlays(first: Picture, second: Picture) -> Iterator[Overlay]:
    planes = paired(first, second, first.file.first, second.file.first)
    return registration.overlays(*planes, (first.insides, second.insides))


def _laid_as(
    overlay: Overlay, first: Picture, second: Picture, frames: tuple[Frame, Frame]
) -> Overlay:
    ours, theirs = paired(first, second, *frames)
    return Overlay(ours, theirs.posed(overlay.pose), overlay.pose, overlay.place)


def _extent(overlay: Overlay) -> _Extent | None:
    """None for no copies."""
    sides = [
        margins.around(planes, box, _SLACK * size / np.minimum(*overlay.sizes))
        for planes, box, size in zip(
            (overlay.first, overlay.second), overlay.boxes, overlay.sizes, strict=True
        )
    ]
    if all({Margin.PICTURE, Margin.PLAIN} & {*own} for own in sides):
        return None  # Each shows what the other does not, or the subject has moved.
    merits = []
    for own, box in zip(sides, overlay.boxes, strict=True):
        cropped = np.abs(box - WHOLE)[[side is Margin.PICTURE for side in own]]
        if Margin.CAPTION in own or cropped.max(initial=0) > _MOST_CROP:
            return None
        merits.append(1 if len(cropped) else -1 if Margin.FRAME in own else 0.5 * any(own))
    return _Extent(int(np.sign(merits[0] - merits[1])), max(merits) > 0)


def _excess(first: Picture, second: Picture, overlay: Overlay) -> float:
    """The largest difference in any frame, as a share of what is allowed."""
    step = max(first.step, second.step)

    def excess(laid: Overlay, frames: tuple[Frame, Frame]) -> float:
        found = difference.excess(laid, step)
        if found > 1 and (alike := in_one_palette(first, second, *frames)):
            return difference.excess(_laid_as(overlay, first, second, alike), step)
        return found

    if (worst := excess(overlay, (first.file.first, second.file.first))) > 1:
        return worst
    for frames in itertools.zip_longest(first.file.later(), second.file.later()):
        if not all(frames) or _extent(laid := _laid_as(overlay, first, second, frames)) is None:
            return np.inf
        if (worst := max(worst, excess(laid, frames))) > 1:
            break
    return worst


def _preference(
    first: Picture, second: Picture, overlay: Overlay, extent: _Extent
) -> tuple[int, str | None]:
    """Which is better, and what the other still has over it."""
    ratios, steps = np.divide(*overlay.sizes), (first.step, second.step)
    if np.abs(np.log(ratios)).max() > 0.02:
        ours, theirs = quality.advantages(overlay, steps)
        larger = int(np.sign(np.log(np.prod(ratios))))
        detailed = quality.picked(overlay) or int(np.sign(ours - theirs) or larger)
        # A large picture that is slightly cropped or framed still beats a small one.
        if extent.ahead == -detailed and np.prod(ratios) ** detailed <= 2:
            return extent.ahead, "more detail" if detailed == larger else None
    else:
        detailed = quality.less_blurred(overlay, steps)
    if detailed:
        is_cropped = extent.shows_more and extent.ahead == -detailed
        return detailed, "more of the scene" if is_cropped else None
    if preference := extent.ahead or quality.earlier(overlay, (first.file, second.file)):
        return preference, None
    is_alike = abs(first.step - second.step) <= 0.15 * max(steps)
    return 0 if is_alike else 1 if first.step < second.step else -1, None


def _changes(overlay: Overlay) -> Array:
    """The second less the first, on a small grid over all of the first."""
    size = whole_size(np.minimum(np.minimum(*overlay.sizes), 4 * _SKETCH_SIDE))
    ours, theirs = (
        resampled(planes.blend, box, size)
        for planes, box in zip((overlay.first, overlay.second), overlay.boxes, strict=True)
    )
    left, top, right, bottom = (overlay.boxes[0] * _SKETCH_SIDE).round().astype(int)
    grid = np.zeros((_SKETCH_SIDE,) * 2, np.float32)
    cells = right - left, bottom - top
    grid[top:bottom, left:right] = cv2.resize(theirs - ours, cells, interpolation=cv2.INTER_AREA)
    grid = blurred(grid, 0.7)
    return np.asarray(grid - grid.clip(-_SKETCH_NOISE, _SKETCH_NOISE))
