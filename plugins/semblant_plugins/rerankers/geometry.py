"""Spatial verification (Philbin et al., 2007): keypoints must agree on one homography."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from semblant import Array, Arrays, Between, Candidates, InputError, Placement, Reranked, Reranker
from semblant_plugins.criteria.vote import KernelVote
from semblant_plugins.densities import kernel
from semblant_plugins.keypoints import homography
from semblant_plugins.keypoints.samples import SCALE_STEP, Points

_MATCHES = 200
_LEAST_SIMILARITY = 0.5
# How far a match's own rotation (in radians) and log scale may be from those of a hypothesis.
_POSE_TOLERANCE = 0.55
# Stretch and perspective move a point by up to this share of its distance from another.
_DRIFT = 0.35
# In the item's pixels: the error of an inlier, and the side of the cells in which inliers count once.
_TOLERANCE, _CELL = 4.0, 10.0
# Each fit gathers the matches for the next, from this many tolerances around.
_REACHES = 5, 3, 1.5


class _Picture(NamedTuple):
    points: Points
    positions: Array
    size: Array


class _Matches(NamedTuple):
    item: Array
    query: Array
    """Positions `(n, 2)`."""
    frames: Array
    """Complex: by how much each point's neighbourhood is scaled and turned, after any mirroring."""
    mirrored: Array

    def only(self, chosen: Array) -> "_Matches":
        return _Matches(*(column[chosen] for column in self))


@dataclass(frozen=True)
class Geometry(Reranker):
    """Places each candidate in the query by its keypoints, and ranks by the count of inliers."""

    # The view to use if the first stage has none of keypoints.
    keypoints: str = "keypoints/kernel"
    depth: Annotated[int, Between(1, 10**6)] = 100
    # It stops after this many candidates in a row with few inliers, or far fewer than the best.
    patience: Annotated[int, Between(1, 10**6)] = 12
    # With this many inliers a candidate is placed, for pixels to decide. Chance gives a few.
    fewest: Annotated[int, Between(4, 1000)] = 5
    related: Annotated[int, Between(4, 1000)] = 10

    def rerank(self, candidates: Candidates) -> Reranked:
        voting = (v for v in candidates.views if isinstance(candidates.criterion(v), KernelVote))
        view = next(voting, self.keypoints)
        query = _of_query(candidates, view)
        has_model, models = candidates.models(view)
        inliers, misses = np.zeros(len(has_model)), 0
        placements: list[Placement | None] = [None] * len(has_model)
        for row, place in enumerate(np.flatnonzero(has_model) if len(query.points.levels) else ()):
            item = _of_model(models, row)
            found, count = _fitted(_matched(item, query), item.size)
            if found is not None and count >= self.fewest:
                inliers[place] = count
                placements[place] = Placement(
                    homography.rescaled(found, 1 / item.size, 1 / query.size),
                    "related" if count >= self.related else None,
                )
            misses = 0 if count >= max(self.related, inliers.max() / 4) else misses + 1
            if misses >= self.patience:
                break
        distances = np.where(inliers, 1 / (1 + inliers), 1 + np.arange(len(inliers)) / len(inliers))
        return Reranked(distances, placements=placements)


def _of_query(candidates: Candidates, view: str) -> _Picture:
    """From its pixels, which give more points, or else as it is stored."""
    samples = candidates.example_samples(view, 0)
    if samples is not None and samples.positions is not None:
        return _Picture(Points.of(samples.values), samples.positions, np.array(samples.size))
    has_model, models = candidates.example_models(view)
    if not has_model[0]:
        raise InputError("geometry needs a picture as the query; give one, or another re-ranker")
    return _of_model(models, 0)


def _of_model(models: Arrays, row: int) -> _Picture:
    points, size = kernel.points_of(models["codes"][row], models["poses"][row]), models["size"][row]
    return _Picture(points, kernel.positions_of(models["places"][row], size), size)


def _matched(of_item: _Picture, of_query: _Picture) -> _Matches:
    """Each point of the item with its nearest in the query, for the closest such pairs."""
    item, query = of_item.points, of_query.points
    similarities = item.descriptors @ query.descriptors.T
    nearest = similarities.argmax(axis=1)
    best = similarities[np.arange(len(nearest)), nearest]
    ours = np.argsort(-best, stable=True)[
        : min(_MATCHES, np.count_nonzero(best > _LEAST_SIMILARITY))
    ]
    theirs = nearest[ours]
    mirrored = query.mirrored[theirs]
    turns = query.angles[theirs] - item.angles[ours] * (1 - 2 * mirrored)
    frames = SCALE_STEP ** (query.levels[theirs] - item.levels[ours]) * np.exp(1j * turns)
    return _Matches(of_item.positions[ours], of_query.positions[theirs], frames, mirrored)


def _fitted(matches: _Matches, size: Array) -> tuple[Array | None, int]:
    """The homography, and the count of distinct places that agree with it."""
    if len(matches.item) < 4:
        return None, 0
    agreeing = matches.only(_most_consistent(matches))
    scale, found = float(np.median(np.abs(agreeing.frames))), None
    tolerance = _TOLERANCE * max(scale, 0.7)
    for reach in _REACHES:
        if (better := homography.fit(agreeing.item, agreeing.query, size, tolerance)) is None:
            break
        found, agreeing = better, matches.only(_inliers(matches, better, reach * tolerance))
    cells = agreeing.item // _CELL, agreeing.query // (_CELL * scale)
    return found, 0 if found is None else min(len(np.unique(own @ (1, 4096))) for own in cells)


def _most_consistent(matches: _Matches) -> Array:
    """Each match is a hypothesis of a similarity. This gives those that agree with the best one."""
    item = matches.item[:, 0] + 1j * matches.item[:, 1] * (1 - 2 * matches.mirrored)
    query, frames = matches.query @ (1, 1j), matches.frames
    expected = frames[:, None] * (item - item[:, None])
    slack = _DRIFT * np.abs(expected) + _TOLERANCE * np.abs(frames[:, None])
    agree = np.abs(query - query[:, None] - expected) < slack
    agree &= np.abs(frames / frames[:, None] - 1) < _POSE_TOLERANCE
    agree &= matches.mirrored == matches.mirrored[:, None]
    # One corner is often found at several scales, and is then still one piece of evidence.
    weights = 1 / (np.abs(item - item[:, None]) < _CELL / 2).sum(axis=1)
    return np.asarray(agree[np.argmax(agree @ weights)])


def _inliers(matches: _Matches, found: Array, tolerance: float) -> Array:
    """The matches that are in the right place, and that have the right scale and rotation there."""
    (a, b), (c, d) = np.moveaxis(homography.jacobians(found, matches.item), 0, -1)
    sign = 1 - 2 * matches.mirrored
    frames = (a + sign * d + 1j * (c - sign * b)) / 2
    is_near = homography.errors(found, matches.item, matches.query) < tolerance
    is_turned_so = np.abs(frames / matches.frames - 1) < _POSE_TOLERANCE
    return np.asarray(is_near & is_turned_so & ((a * d - b * c) * sign > 0))
