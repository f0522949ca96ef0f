"""A picture as a few regions: the means of its patch tokens, grouped by spherical k-means.

What is stored depends on no other picture. The whitening is the collection's calibration, so it
follows the collection as that grows.
"""

import functools
import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Arrays, Between, Density, Samples
from semblant.utils import arrays

CELLS = 14
"""A picture's map has this many cells across and down, each with the number of its region."""
CENTRES = (np.indices((CELLS, CELLS))[::-1].reshape(2, -1).T + 0.5) / CELLS
"""The x, y of each cell, row by row, from 0 to 1."""

_ROUNDS = 8
# A crop alone lacks its surroundings, and its patches in the whole picture may be few and coarse.
_CROP_WEIGHT = 0.5
# By their bits, the best quantisers of a normal variable (Max, 1960), in standard deviations.
_THRESHOLDS = {1: [0.0], 2: [-0.98, 0.0, 0.98]}
_LEVELS = {1: [-0.798, 0.798], 2: [-1.51, -0.453, 0.453, 1.51]}
_DECODED_AT_ONCE = 256


@dataclass(frozen=True)
class Regions(Density):
    """The means of `across` x `across` groups of like patches, and a map of where each lies.

    They are compared in the collection's first `dimensions` principal components, each divided by
    the root of its variance plus `shrinkage` times the mean variance. Each number of a region's mean
    is kept in `bits`.
    """

    across: Annotated[int, Between(1, CELLS)] = 4
    dimensions: Annotated[int, Between(1, 4096)] = 256
    shrinkage: Annotated[float, Between(1e-3, 1e3)] = 3.0
    bits: Annotated[int, Between(1, 2)] = 2

    family = "regions"
    whole_criterion = part_criterion = "best-region"
    # Its distances are no likelihoods to add to the others'. It has a pipeline of its own.
    finds_wholes = finds_parts = False

    def fit(self, samples: Array) -> Arrays:
        return self.fit_samples(Samples(samples))

    def fit_samples(self, samples: Samples) -> Arrays:
        tokens, places = samples.values.astype(np.float32), _places(samples)
        groups = self._grouped(tokens, places)
        members = np.eye(self.across**2, dtype=np.float32)[groups].T
        mean = tokens.mean(axis=0)
        offsets = members @ (tokens - mean) / members.sum(axis=1, keepdims=True).clip(1)
        nearest = (CENTRES @ places.T - (places**2).sum(axis=1) / 2).argmax(axis=1)
        return {**_quantised(mean, offsets, self.bits), "map": groups[nearest].astype(np.uint8)}

    def fit_region(self, crop: Samples, whole: Samples, box: Array) -> Arrays:
        """One token: the mean of the picture's under the box, with that of the crop alone."""
        places = _places(whole)
        half = 0.5 / np.sqrt(len(places))
        sides = np.minimum(places + half, box[:2] + box[2:]) - np.maximum(places - half, box[:2])
        in_place = np.average(whole.values, axis=0, weights=sides.clip(0).prod(axis=1) + 1e-12)
        token = (in_place + _CROP_WEIGHT * crop.values.mean(axis=0)) / (1 + _CROP_WEIGHT)
        return self.fit(token[None])

    def calibrate(self, statistics: Arrays) -> Arrays:
        regions = _regions(statistics).reshape(-1, statistics["mean"].shape[1])
        centre = regions.mean(axis=0)
        regions -= centre
        variances, axes = np.linalg.eigh(regions.T @ regions / len(regions))
        variances, axes = variances[-self.dimensions :].clip(0), axes[:, -self.dimensions :]
        weights = (1 + variances / (self.shrinkage * variances.mean() + 1e-20)) ** -0.5
        return {"centre": centre, "whitening": (axes * weights).astype(np.float16)}

    def embed(self, models: Arrays, calibration: Arrays) -> Array:
        return whitened_means(models, calibration)

    def _grouped(self, tokens: Array, places: Array) -> Array:
        """Each token's group, from a start on a grid."""
        column, row = (places * self.across).astype(int).clip(0, self.across - 1).T
        groups, directions = row * self.across + column, unit(tokens)
        for _ in range(_ROUNDS):
            centres = unit(np.eye(self.across**2, dtype=np.float32)[groups].T @ directions)
            groups = (directions @ centres.T).argmax(axis=1)
        return np.asarray(groups)


def whitened_means(models: Arrays, calibration: Arrays) -> Array:
    """A unit vector for each model's mean token, `(n, dimensions)`. That of a query is its object."""
    return _whitened(_means(models), calibration)


def whitened_regions(models: Arrays, calibration: Arrays) -> Array:
    """A unit vector for each region, `(n, regions, dimensions)`."""
    starts = range(0, arrays.length(models), _DECODED_AT_ONCE)
    pieces = (arrays.take(models, slice(start, start + _DECODED_AT_ONCE)) for start in starts)
    return np.concatenate([_whitened(_regions(piece), calibration) for piece in pieces])


def region_tokens(models: Arrays) -> Array:
    """Each region's mean token as the extractor would give it, `(n, regions, d)`."""
    regions = _regions(models)
    return _times(regions, _rotation(regions.shape[-1]))


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-20))


def _places(samples: Samples) -> Array:
    if samples.positions is None or samples.size is None:
        return np.full((len(samples.values), 2), 0.5)
    return samples.relative_positions


@functools.cache
def _rotation(size: int) -> Array:
    """The DCT-IV, which is its own inverse. It spreads a token's few huge numbers over all of them."""
    steps = np.arange(size) + 0.5
    basis = np.cos(np.pi / size * np.outer(steps, steps)) * np.sqrt(2 / size)
    return np.asarray(basis, dtype=np.float32)


def _quantised(mean: Array, offsets: Array, bits: int) -> Arrays:
    """Rotated: the mean in a byte for each number, and each region's offset from it in `bits`."""
    mean, offsets = mean @ _rotation(len(mean)), offsets @ _rotation(len(mean))
    step = np.abs(mean).max().clip(1e-20) / 127
    spreads = np.sqrt((offsets**2).mean(axis=1))
    codes = np.digitize(offsets / spreads[:, None].clip(1e-20), _THRESHOLDS[bits])
    by_byte = np.pad(codes, ((0, 0), (0, -len(mean) % 8))).reshape(len(codes), -1, 8 // bits)
    return {
        "mean": np.rint(mean / step).astype(np.int8),
        "step": np.array([step], np.float32),
        "offsets": (by_byte << np.arange(0, 8, bits)).sum(axis=2).astype(np.uint8),
        "spreads": spreads.astype(np.float32),
    }


@functools.cache
def _levels_of_byte(bits: int) -> Array:
    codes = (np.arange(256)[:, None] >> np.arange(0, 8, bits)) % 2**bits
    return np.asarray(np.array(_LEVELS[bits], np.float32)[codes])


def _means(models: Arrays) -> Array:
    return np.asarray(models["mean"] * models["step"])


def _regions(models: Arrays) -> Array:
    means, spreads = _means(models), models["spreads"]
    bits = models["offsets"].shape[-1] // math.ceil(means.shape[1] / 8)
    regions = _levels_of_byte(bits).take(models["offsets"], axis=0).reshape(*spreads.shape, -1)
    return np.asarray(regions[..., : means.shape[1]] * spreads[..., None] + means[:, None])


def _whitened(tokens: Array, calibration: Arrays) -> Array:
    return unit(_times(tokens - calibration["centre"], calibration["whitening"].astype(np.float32)))


def _times(tokens: Array, matrix: Array) -> Array:
    """As one product, which is several times as fast as one for each picture."""
    return np.asarray(tokens.reshape(-1, len(matrix)) @ matrix).reshape(*tokens.shape[:-1], -1)
