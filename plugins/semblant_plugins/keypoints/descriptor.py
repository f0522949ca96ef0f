"""A corner's descriptor: rectified gradients pooled on a grid, as in DAISY (Tola et al., 2010).

Its principal components are fixed, so that no collection needs training. They come from the sample
photographs of scikit-image, and running this module writes them again.
"""

import functools
from pathlib import Path

import numpy as np

from semblant import Array
from semblant_plugins.keypoints import detector
from semblant_plugins.keypoints.samples import BITS, SCALE_STEP

_COMPONENTS = Path(__file__).with_name("components.npy")
_SIDE, _CELLS = 16, 4
# A patch is cut from its level reduced this many times, with its samples this far apart there.
_REDUCTION, _SPACING = 2, 1.25
_GRID = np.indices((_SIDE, _SIDE))[::-1].reshape(2, -1) - (_SIDE - 1) / 2
_PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "page", "rocket")


def patches(grey: Array, corners: detector.Corners) -> Array:
    """The pixels around each corner, at its scale and turned by its angle: `(n, 16, 16)`."""
    import cv2

    grid = np.vstack([_GRID * _SPACING, np.ones(_SIDE**2)]).astype(np.float32)
    cos, sin = np.cos(corners.angles), np.sin(corners.angles)
    found = np.empty((len(corners.levels), _SIDE**2), dtype=np.uint8)
    full, reduced = np.array(grey.shape[::-1]), grey
    for level in range(corners.levels.max(initial=-1) + 1):
        size = (full / (_REDUCTION * SCALE_STEP**level)).round().clip(1).astype(int)
        way = cv2.INTER_LINEAR if level else cv2.INTER_AREA
        reduced = cv2.resize(reduced, size.tolist(), interpolation=way)
        if len(own := np.flatnonzero(corners.levels == level)):
            left, top = (corners.positions[own] * size / full - 0.5).T
            x = np.array([cos[own], -sin[own], left], dtype=np.float32).T @ grid
            y = np.array([sin[own], cos[own], top], dtype=np.float32).T @ grid
            found[own] = cv2.remap(reduced, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return found.reshape(-1, _SIDE, _SIDE)


def histograms(patches: Array) -> Array:
    """Eight directions in each of 4 x 4 cells, as square roots of their shares: `(n, 128)`."""
    flat = patches.reshape(-1, _SIDE**2)
    line = np.r_[flat.ravel(), np.zeros(_SIDE + 1, np.uint8)]
    values, pooled = flat.astype(np.float32), []
    for step, weights, differences in _directions():
        here, there = line[: flat.size], line[step : step + flat.size]
        slopes = (np.maximum(here, there) - np.minimum(here, there)).astype(np.float32)
        absolute, signed = slopes.reshape(flat.shape) @ weights, values @ differences
        pooled += [absolute + signed, absolute - signed]
    return _unit(np.sqrt(np.hstack(pooled).clip(0)))


def projected(histograms: Array) -> Array:
    mean, components = _components()
    return _unit((histograms - mean) @ components)


@functools.cache
def _directions() -> list[tuple[int, Array, Array]]:
    """For each: the step to a pixel's neighbour, and what pools their slopes and what the pixels."""
    pitch = (_SIDE - 1) / (_CELLS + 0.4)
    centres = (np.indices((_CELLS, _CELLS)).reshape(2, 1, -1) - (_CELLS - 1) / 2) * pitch
    found = []
    for across, down in ((1, 0), (1, 1), (0, 1), (-1, 1)):
        offset, step = np.array([[across], [down]]), across + down * _SIDE
        places = (_GRID + offset / 2)[..., None]
        exponents = ((places - centres) / (0.55 * pitch)) ** 2 + (2 * places / _SIDE) ** 2
        weights = np.exp(-exponents.sum(axis=0) / 2) / np.hypot(across, down)
        weights[(np.abs(_GRID + offset) > _SIDE / 2).any(axis=0)] = 0  # It has no such neighbour.
        differences = np.roll(weights, step, axis=0) - weights
        found.append((step, weights.astype(np.float32), differences.astype(np.float32)))
    return found


@functools.cache
def _components() -> tuple[Array, Array]:
    table = np.load(_COMPONENTS).astype(np.float32)
    return table[:, 0], table[:, 1:]


def _unit(rows: Array) -> Array:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-6)))


def _trained() -> Array:
    """The mean histogram, and beside it the principal components, half whitened."""
    from PIL import Image
    from skimage import data

    found = []
    for name in _PHOTOGRAPHS:
        grey = np.asarray(Image.fromarray(getattr(data, name)()).convert("L"))
        own = patches(grey, detector.detect(grey, 1500, 2, 8, 4))
        found += [histograms(own), histograms(own[:, ::-1])]
    sample = np.concatenate(found)
    variances, axes = (part[..., ::-1][..., :BITS] for part in np.linalg.eigh(np.cov(sample.T)))
    return np.column_stack([sample.mean(axis=0), axes / variances**0.25]).astype(np.float16)


if __name__ == "__main__":
    np.save(_COMPONENTS, _trained())
