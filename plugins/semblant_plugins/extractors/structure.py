"""Colour, segment, arc and region statistics. Squire names these (section 5.1) and defines none."""

from typing import Self

import numpy as np
from PIL import Image
from scipy import ndimage

from semblant import Array, Extractor, Pixels, require_extra

_SIDE = 128
_DIRECTIONS = 4
_SHORTEST = 8
_TOUCHING = np.ones((3, 3))


class Structure(Extractor):
    """One sample of 34 numbers for a whole image, each roughly from 0 to 1. It goes with `point`.

    The image is first made 128 pixels square, so that lengths and areas compare.
    """

    finds_parts = False

    def fetch(self) -> Self:
        require_extra("scikit-image")
        return self

    def extract(self, image: Pixels) -> Array:
        require_extra("scikit-image")
        from skimage import feature, segmentation

        small = image.image.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
        yuv = np.asarray(small.convert("YCbCr")) / 255
        grey = yuv[..., 0]
        edges = feature.canny(grey, sigma=1.2, low_threshold=0.08, high_threshold=0.2)
        down, across = np.gradient(ndimage.gaussian_filter(grey, 1.2))
        angles = np.arctan2(down, across) % np.pi
        straight, segments = _segments(edges, angles)
        regions = _regions(segmentation.felzenszwalb(yuv, scale=150, sigma=0.8, min_size=24))
        return np.array([[*_colour(yuv), *segments, *_arcs(edges & ~straight, angles), *regions]])


def _colour(yuv: Array) -> list[float]:
    """Mean and spread of Y, U and V, and the brightness of the top, middle and bottom thirds."""
    means, spreads = yuv.mean(axis=(0, 1)), yuv.std(axis=(0, 1))
    thirds = [part.mean() for part in np.array_split(yuv[..., 0], 3)]
    return [means[0], *(4 * means[1:] - 1.5), *(spreads * (3, 8, 8)), *thirds]


def _segments(edges: Array, angles: Array) -> tuple[Array, list[float]]:
    """Runs of edge pixels of one direction: their total and longest length in each of four."""
    directions = np.round(angles / np.pi * _DIRECTIONS).astype(int) % _DIRECTIONS
    straight, statistics = np.zeros_like(edges), []
    for direction in range(_DIRECTIONS):
        runs, _ = ndimage.label(edges & (directions == direction), _TOUCHING)
        lengths = _long_ones(runs, _SHORTEST)
        straight |= lengths[runs] > 0
        statistics += [np.sqrt(lengths.sum() / 1000), np.sqrt(lengths.max() / _SIDE)]
    return straight, [*statistics, straight.sum() / max(edges.sum(), 1)]


def _arcs(edges: Array, angles: Array) -> list[float]:
    """The other chains of edge pixels: how many, how long, how bent, and where."""
    chains, _ = ndimage.label(edges, _TOUCHING)
    lengths = _long_ones(chains, _SHORTEST // 2)
    on_arc, count = lengths[chains] > 0, np.count_nonzero(lengths)
    turns = np.exp(2j * angles[on_arc])
    alignment = np.hypot(*(np.bincount(chains[on_arc], part) for part in (turns.real, turns.imag)))
    bend = 1 - alignment.sum() / lengths.sum() if count else 0.0
    thirds = [np.sqrt(4 * part.mean()) for part in np.array_split(on_arc, 3)]
    return [np.sqrt(count / 200), lengths.sum() / max(count, 1) / 30, bend, *thirds]


def _regions(regions: Array) -> list[float]:
    """Felzenszwalb's regions: how many, how unequal, how elongated, and where the largest lies."""
    shares = np.bincount(regions.ravel()) / regions.size
    y, x = np.indices(regions.shape) / _SIDE
    index = np.arange(len(shares))
    tall, wide = (
        np.sqrt(np.asarray(ndimage.variance(axis, regions, index)) + 1e-5) for axis in (y, x)
    )
    largest = regions == shares.argmax()
    return [
        np.sqrt(len(shares) / 100),
        shares.max(),
        float(-shares @ np.log(shares)) / 4,
        shares[shares < 0.01].sum() * 2,
        shares @ (wide / (wide + tall)) * 2 - 0.5,
        shares @ (np.abs(wide - tall) / (wide + tall)) * 2,
        y[largest].mean(),
        abs(x[largest].mean() - 0.5) * 2,
        np.mean(regions[1:] != regions[:-1]) * 6,
        np.mean(regions[:, 1:] != regions[:, :-1]) * 6,
    ]


def _long_ones(labels: Array, shortest: int) -> Array:
    """The length of each labelled run, or 0 for a short one and for the background."""
    lengths = np.bincount(labels.ravel())
    lengths[0] = 0
    return np.where(lengths >= shortest, lengths, 0)
