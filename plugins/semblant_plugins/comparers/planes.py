"""A frame as planes of brightness, colour and opacity, and ways to resample them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np
from PIL import Image

from semblant import Array, Frame
from semblant_plugins.comparers.boxes import Size, corners

POSES = 8

_SMALLEST_LEVEL = 32
_BLEND_SIDE = 768
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@dataclass(frozen=True)
class Planes:
    luma: Array
    chroma: tuple[Array, ...] = ()
    """Cb and Cr, or nothing for a grey picture."""
    alpha: Array | None = None

    @classmethod
    def of(cls, frame: Frame) -> "Planes":
        if frame.values.ndim == 2:
            return cls(frame.values, (), frame.alpha)
        luma, red, blue = cv2.split(cv2.cvtColor(frame.values, cv2.COLOR_RGB2YCrCb))
        is_grey = all(plane.min() == plane.max() == 128 for plane in (blue, red))
        return cls(luma, () if is_grey else (blue, red), frame.alpha)

    @property
    def size(self) -> Size:
        return self.luma.shape[1], self.luma.shape[0]

    @cached_property
    def pyramid(self) -> list[Array]:
        """What is aligned, halved again and again. White shapes show in it by their opacity."""
        levels = [self.luma if self.alpha is None else self.luma // 2 + self.alpha // 2]
        while max(levels[-1].shape) >= 2 * _SMALLEST_LEVEL:
            size = [max((side + 1) // 2, min(side, _SMALLEST_LEVEL)) for side in levels[-1].shape]
            levels.append(cv2.resize(levels[-1], size[::-1], interpolation=cv2.INTER_AREA))
        return levels

    def reduced(self, box: Array, size: Size) -> Array:
        """A box of the pyramid at a small size, from the least level that has the detail."""
        left, top, right, bottom = (min(max(edge, 0), 1) for edge in box.tolist())
        level = sum(
            rows * (bottom - top) >= 2 * size[1] and columns * (right - left) >= 2 * size[0]
            for rows, columns in (plane.shape for plane in self.pyramid[1:])
        )
        width, height = (image := self._level_image(level)).size
        edges = left * width, top * height, right * width, bottom * height
        return np.asarray(image.resize(size, Image.Resampling.BILINEAR, edges))

    @cached_property
    def _level_image(self) -> Callable[[int], Image.Image]:
        """In floats, as rounding would spoil an alignment."""
        levels = self.pyramid
        return cache(lambda level: Image.fromarray(levels[level].astype(np.float32)))

    @cached_property
    def blend(self) -> Array:
        """One plane of modest size, in which a change of any of them shows."""
        factor = max(1, max(self.size) // _BLEND_SIDE)
        size = max(1, self.size[0] // factor), max(1, self.size[1] // factor)
        luma, *others = (
            cv2.resize(layer.astype(np.float32), size, interpolation=cv2.INTER_AREA)
            for layer in self.layers
        )
        neutrals = [*[(128, 0.7), (128, -0.4)][: len(self.chroma)], (255, 1.0)]
        pairs = zip(others, neutrals, strict=False)
        return np.asarray(luma + sum((layer - at) * weight for layer, (at, weight) in pairs))

    @property
    def layers(self) -> list[Array]:
        return [self.luma, *self.chroma, *([] if self.alpha is None else [self.alpha])]

    def posed(self, pose: int) -> "Planes":
        def turned(plane: Array) -> Array:
            """As `posed` does, in a tenth of the time that copying its view takes."""
            plane = cv2.flip(plane, 1) if pose >= 4 else plane
            return cv2.rotate(plane, _TURNS[pose % 4]) if pose % 4 else plane

        return self._changed(turned) if pose else self

    def cropped(self, box: Array) -> "Planes":
        """To the whole pixels nearest to a box."""
        pixels = corners(self.size)
        edges = (box.clip(0, 1) * pixels).round().astype(int)
        edges[:2] = np.minimum(edges[:2], pixels[:2] - 1)
        edges[2:] = np.maximum(edges[2:], edges[:2] + 1)
        left, top, right, bottom = edges
        return self._changed(lambda plane: plane[top:bottom, left:right])

    def _changed(self, change: Callable[[Array], Array]) -> "Planes":
        luma, *others = (np.ascontiguousarray(change(layer)) for layer in self.layers)
        alpha = None if self.alpha is None else others.pop()
        return Planes(luma, tuple(others), alpha)


def posed(grids: Array, pose: int) -> Array:
    """One of the four turns of the last two axes, or of their mirror image."""
    return np.rot90(grids[..., ::-1] if pose >= 4 else grids, pose, (-2, -1))


def resized(
    plane: Array, box: Array, size: Size, method: Image.Resampling = Image.Resampling.LANCZOS
) -> Array:
    """A box of a plane at another size. Eight bits are clipped and rounded, as a resized file is."""
    left, top, right, bottom = edges = box.clip(0, 1) * corners(plane.shape[::-1])
    x, y, *ends = whole = edges.round().astype(int)
    if np.abs(edges - whole).max() < 1e-3 and (ends[0] - x, ends[1] - y) == size:
        return plane[y : ends[1], x : ends[0]]
    return np.asarray(Image.fromarray(plane).resize(size, method, (left, top, right, bottom)))


def resampled(
    plane: Array, box: Array, size: Size, method: Image.Resampling = Image.Resampling.LANCZOS
) -> Array:
    return resized(plane, box, size, method).astype(np.float32)


def blurred(plane: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(plane, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)


def units(grids: Array) -> Array:
    """Each grid as a row with a mean of 0 and a length of 1, so that products are correlations."""
    rows = grids.reshape(*grids.shape[:-2], -1)
    rows = rows - rows.mean(axis=-1, keepdims=True)
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-3))
