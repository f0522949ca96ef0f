"""Keypoints by ORB's detector (Rublee et al., 2011), described by histograms of gradients."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Domain, Extractor, Pixels, Samples
from semblant_plugins.keypoints import descriptor, detector
from semblant_plugins.keypoints.samples import DOMAIN, Points

_QUERY_LEVELS, _ITEM_LEVELS = 11, 8
# How many times as many points are detected as are kept, to spread them over the picture.
_QUERY_SURPLUS, _ITEM_SURPLUS = 16, 2
_QUERY_CELLS, _ITEM_CELLS = 12, 4


@dataclass(frozen=True)
class Keypoints(Extractor):
    """Corners, each with its scale, its orientation and a descriptor. It goes with `kernel`.

    An item may be a small part of a query, so a query is read larger and has more points.
    """

    points: Annotated[int, Between(8, 10_000)] = 500
    side: Annotated[int, Between(64, 4096)] = 384
    query_points: Annotated[int, Between(8, 50_000)] = 3000
    query_side: Annotated[int, Between(64, 8192)] = 1024

    finds_parts = False

    @property
    def domain(self) -> Domain:
        return DOMAIN

    def extract(self, image: Pixels) -> Samples:
        grey = _grey(image, self.side)
        found = detector.detect(grey, self.points, _ITEM_SURPLUS, _ITEM_LEVELS, _ITEM_CELLS)
        return _samples(grey, found, mirror=False)

    def extract_query(self, image: Pixels) -> Samples:
        """With each point's mirror image too."""
        grey = _grey(image, self.query_side)
        found = detector.detect(
            grey, self.query_points, _QUERY_SURPLUS, _QUERY_LEVELS, _QUERY_CELLS
        )
        return _samples(grey, found, mirror=True)


def _grey(image: Pixels, side: int) -> Array:
    """Stretched to the whole range, so that a dark or faded picture has corners too."""
    import cv2

    if (factor := side / max(image.size)) < 1:
        image = image.scaled(factor, 1)
    darkest, lightest, _, _ = cv2.minMaxLoc(image.grey)
    gain = 255 / max(lightest - darkest, 32)
    return cv2.convertScaleAbs(image.grey, alpha=gain, beta=-darkest * gain)


def _samples(grey: Array, found: detector.Corners, *, mirror: bool) -> Samples:
    patches = descriptor.patches(grey, found)
    sides = [patches, patches[:, ::-1]] if mirror else [patches]
    points = Points(
        np.tile(found.levels, len(sides)),
        np.tile(found.angles, len(sides)),
        np.repeat(np.arange(len(sides)), len(patches)),
        descriptor.projected(descriptor.histograms(np.concatenate(sides))),
    )
    positions = np.tile(found.positions, (len(sides), 1)) if len(patches) else np.zeros((1, 2))
    return Samples(points.values(), positions, (grey.shape[1], grey.shape[0]))
