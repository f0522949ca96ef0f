"""Placing pictures that have too few keypoints, by normalised cross-correlation at every scale."""

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np

from semblant import Array, Between, Candidates, Placement, Reranked, Reranker

_SIDE, _FEWEST_PIXELS = 80, 120
_SCALES = 0.93 ** np.arange(26)
_TURN = np.array([[0, 1, 0], [-1, 0, 1], [0, 0, 1]])
_MIRROR = np.array([[-1, 0, 1], [0, 1, 0], [0, 0, 1]])


@dataclass(frozen=True)
class Correlation(Reranker):
    """Seeks a part in each candidate, turned or mirrored too, or else each candidate in the query.

    It gives guesses, for `pixels` to decide, and leaves the order as it is.
    """

    depth: Annotated[int, Between(1, 1000)] = 3
    least: Annotated[float, Between(0, 1)] = 0.7

    def rerank(self, candidates: Candidates) -> Reranked:
        placements = list(candidates.placements)
        if (query := candidates.example_picture(0)) is not None:
            is_part = candidates.examples.is_part[0]
            for n in range(len(placements)):
                if placements[n] is None and (item := candidates.picture(n)) is not None:
                    inner, outer = (query, item) if is_part else (item, query)
                    correlation, found = _sought(inner.grey, outer.grey, 8 if is_part else 1)
                    if correlation >= self.least:
                        placements[n] = Placement(np.linalg.inv(found) if is_part else found)
        return Reranked(candidates.distances, placements=placements)


def _sought(inner: Array, outer: Array, poses: int) -> tuple[float, Array]:
    """The best correlation, and the map from the inner picture to the outer, in shares of each."""
    inner, outer = (_resized(grey, _SIDE / max(grey.shape)) for grey in (inner, outer))
    best, pose = (-np.inf, 0.0, np.eye(3)), np.eye(3, dtype=int)
    for n in range(poses):
        for scale in _SCALES * np.divide(outer.shape, inner.shape).min():
            template = _resized(inner, scale)
            if template.size < _FEWEST_PIXELS or template.std() < 1:
                break
            _, peak, _, corner = cv2.minMaxLoc(
                cv2.matchTemplate(outer, template, cv2.TM_CCOEFF_NORMED)
            )
            # A small template fits somewhere by chance.
            evidence = np.arctanh(min(peak, 0.99)) * template.size**0.25
            if evidence > best[0]:
                (width, height), (x, y) = np.divide(
                    [template.shape[::-1], corner], outer.shape[::-1]
                )
                best = evidence, peak, np.array([[width, 0, x], [0, height, y], [0, 0, 1]]) @ pose
        inner, pose = np.rot90(inner), _TURN @ pose
        if n == 3:
            inner, pose = inner[:, ::-1], _MIRROR @ pose
    return best[1:]


def _resized(grey: Array, factor: float) -> Array:
    size = (np.array(grey.shape[::-1]) * factor).round().clip(1).astype(int).tolist()
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA))
