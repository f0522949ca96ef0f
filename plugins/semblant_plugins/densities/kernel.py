from typing import Self

import numpy as np

from semblant import Array, Arrays, Density, Domain, Ragged, Samples, SpecError
from semblant_plugins.keypoints.samples import BITS, DOMAIN, Points

WORD_BITS = 20
TURN = 256
"""The steps in which an angle is kept."""
_FULL, _SMALL = 65535, 384
_BACKGROUND_ITEMS = 256


class Kernel(Density):
    """A kernel on each keypoint, which is kept as the signs of its descriptor, with its place.

    A model has 9 bytes of `codes`, a `places` row and a `poses` row for each, and the picture's `size`.
    """

    family = "kernel"
    whole_criterion = part_criterion = "vote"
    finds_wholes = finds_parts = False
    finds_sources = True

    def adapt(self, domain: Domain | None) -> Self:
        if domain != DOMAIN:
            raise SpecError("a kernel density is made from the extractor keypoints")
        return self

    def fit_samples(self, samples: Samples) -> Arrays:
        points = Points.of(samples.values)
        own = points.mirrored == 0
        # In a small picture, 256 places a side are enough, and the store then needs a byte for each.
        step = _FULL // 255 if max(samples.size or (0,)) <= _SMALL else 1
        places = (samples.relative_positions[: len(own)].clip(0, 1) * _FULL / step).round() * step
        poses = np.column_stack([points.levels, np.round(points.angles * TURN / (2 * np.pi))])
        return {
            "codes": Ragged.of([codes_of(points.descriptors[own])]),
            "places": Ragged.of([places[own].astype(np.uint16)]),
            "poses": Ragged.of([(poses[own] % TURN).astype(np.uint8)]),
            "size": np.array(samples.size, dtype=np.uint16),
        }

    def calibrate(self, statistics: Arrays) -> Arrays:
        """The visual words of some items, in order, which tell how common each is."""
        return {"words": np.sort(words_of(statistics["codes"][:_BACKGROUND_ITEMS].values))}

    def draw(self, model: Arrays, count: int, random: "np.random.Generator") -> Array:
        values = points_of(model["codes"], model["poses"]).values()
        drawn = np.resize(random.permutation(values), (count, values.shape[1]))
        # How sure each sign was is not kept.
        drawn[:, -BITS:] *= random.uniform(0.5, 1.5, (count, BITS)).astype(np.float32)
        return drawn


def codes_of(descriptors: Array) -> Array:
    return np.packbits(descriptors > 0, axis=1, bitorder="little")


def words_of(codes: Array) -> Array:
    """A code's visual word is its first bits."""
    return np.asarray(np.ascontiguousarray(codes[:, :4]).view("<u4")[:, 0] & (2**WORD_BITS - 1))


def signatures_of(codes: Array) -> Array:
    """Its last 64 bits."""
    return np.ascontiguousarray(codes[:, -8:]).view("<u8")[:, 0]


def points_of(codes: Array, poses: Array) -> Points:
    signs = np.unpackbits(codes, axis=1, bitorder="little").astype(np.float32) * 2 - 1
    angles = poses[:, 1] * (2 * np.pi / TURN)
    return Points(poses[:, 0].astype(int), angles, np.zeros(len(poses), int), signs / BITS**0.5)


def positions_of(places: Array, size: Array) -> Array:
    """In the pixels that the keypoints were found in."""
    return np.asarray(places * (size / _FULL))
