"""A peer for `trace`: OpenCV's SIFT with Lowe's ratio test against every item, then a homography."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

RATIO, VERIFIED = 0.8, 20


class Hit(NamedTuple):
    inliers: int
    path: Path


class ExhaustiveSift:
    """With the sizes and the counts of points that our own keypoints have."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._items = {file: _features(file, 384, 500) for file in files}

    def search(self, photo: Path) -> list[Hit]:
        places, descriptors = _features(photo, 1024, 3000)
        matched = {}
        for file, (own_places, own) in self._items.items():
            if len(own) and len(descriptors) > 1:
                ours, theirs = _matches(own, descriptors)
                matched[file] = own_places[ours], places[theirs]
        best = sorted(matched, key=lambda file: -len(matched[file][0]))[:VERIFIED]
        return sorted((Hit(_inliers(*matched[file]), file) for file in best), reverse=True)


def _features(file: Path, side: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Places, and descriptors as RootSIFT (Arandjelović and Zisserman, 2012)."""
    grey = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
    if (factor := side / max(grey.shape)) < 1:
        grey = cv2.resize(grey, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    points, found = cv2.SIFT.create(count, contrastThreshold=0.01).detectAndCompute(grey, None)
    found = np.ones((0, 128), np.float32) if found is None else found
    return np.float32([p.pt for p in points]), np.sqrt(found / found.sum(axis=1, keepdims=True))


def _matches(item: np.ndarray, query: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By one matrix product, which is quicker than OpenCV's own matcher. A query's point counts once."""
    cosines, rows = item @ query.T, np.arange(len(item))
    nearest = cosines.argmax(axis=1)
    best, cosines[rows, nearest] = cosines[rows, nearest], 0
    kept = np.flatnonzero(1 - best < RATIO**2 * (1 - cosines.max(axis=1)))
    theirs, firsts = np.unique(nearest[kept], return_index=True)
    return kept[firsts], theirs


def _inliers(item: np.ndarray, query: np.ndarray) -> int:
    mask = cv2.findHomography(item, query, cv2.USAC_MAGSAC, 5)[1] if len(item) >= 4 else None
    return 0 if mask is None else int(mask.sum())
