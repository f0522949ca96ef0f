"""Running a mapper, on any number of items."""

import time
from collections.abc import Callable

import numpy as np

from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress
from semblant_analysis.mapper import Mapper
from semblant_studies import Space

FEWEST = 3
# A map is given up only when it reports progress, and a slow view takes long over one row.
_COMPARED_AT_ONCE, _PLACED_AT_ONCE, _SLOW_SECONDS = 8, 512, 10


def in_space(mapper: Mapper, space: Space, most: int, seed: int, progress: Progress) -> Array:
    """Each item's point, in memory that does not grow with the square of the count.

    At `most` so many are laid out together, as landmarks. An item with no known distance gets NaN.
    """
    order = np.arange(space.count)
    if space.count > most:
        order = np.random.default_rng(seed).permutation(order)
    landmarks, rest = np.split(order, [most])
    began = time.monotonic()
    given = among(space, landmarks, "Comparing", progress)
    is_slow = time.monotonic() - began > _SLOW_SECONDS
    distances = space.symmetric(given.copy())
    is_known = (~np.isnan(distances)).sum(axis=1) > 1
    if is_known.sum() < FEWEST:
        raise InputError(f"a map needs the distances of {FEWEST} items or more; choose more")
    landmarks, rest = landmarks[is_known], np.concatenate([rest, landmarks[~is_known]])
    given, distances = (matrix[np.ix_(is_known, is_known)] for matrix in (given, distances))

    progress("Laying out", 0, len(landmarks))
    points = np.full((space.count, 2), np.nan)
    points[landmarks] = mapper.checked_layout(distances, seed)
    if len(rest):
        place = mapper.checked_placer(distances, points[landmarks])
        towards = _towards(space, landmarks, given, distances)
        rest.sort()  # The store reads them quickest in order.
        size = _COMPARED_AT_ONCE if is_slow else _PLACED_AT_ONCE
        for start in range(0, len(rest), size):
            rows = towards(batch := rest[start : start + size])
            if (is_known := ~np.isnan(rows).all(axis=1)).any():
                points[batch[is_known]] = place(rows[is_known])
            progress("Placing", start + len(batch), len(rest))
    return points


def among(space: Space, positions: Array, task: str, progress: Progress) -> Array:
    """The distances from each of some items to each."""
    count = len(positions)
    progress(task, 0, count)
    forward, distances = space.towards(positions), np.empty((count, count))
    for start in range(0, count, _COMPARED_AT_ONCE):
        step = slice(start, min(start + _COMPARED_AT_ONCE, count))
        distances[step] = forward(positions[step])
        progress(task, step.stop, count)
    return distances


def _towards(
    space: Space, landmarks: Array, given: Array, distances: Array
) -> Callable[[Array], Array]:
    """A function from positions to their distances to the landmarks, made as `symmetric` does."""
    forward = space.towards(landmarks)
    if np.allclose(given, distances, atol=1e-4 * np.nanmax(distances), equal_nan=True):
        return lambda batch: forward(batch).clip(0)

    def both_ways(batch: Array) -> Array:
        backward = space.towards(batch)
        there = forward(batch) - np.nan_to_num(backward(batch).diagonal())[:, None]
        back = backward(landmarks).T - np.nan_to_num(given.diagonal())
        return np.asarray((there + back).clip(0) / 2)

    return both_ways
