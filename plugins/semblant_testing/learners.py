"""The rules for a learner."""

from dataclasses import replace

import numpy as np

from semblant import Judgements, Learner
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant_testing.rules import (
    read_only,
    require,
    require_blockwise,
    require_same,
    require_shape,
    rule,
    stored,
)
from semblant_testing.trial import Trial

_ITEMS, _GROUPS = 18, 3


def check(trial: Trial[Learner]) -> None:
    learner = trial.component
    features, sorted_ = _simulated()
    state, points, distances = _fitted(learner, features, sorted_, "simulated sorts")
    with rule("the same seed gives the same state", "draw from np.random.default_rng(seed)"):
        require_same(learner.fit(features, _read_only(sorted_), 0), state)
    remedy = "keep in the state what items share"
    require_blockwise(lambda rows: learner.points(state, features[rows]), points, remedy)
    require_blockwise(
        lambda rows: learner.distances(state, points[rows], points), distances, remedy
    )
    require_blockwise(lambda r: learner.distances(state, points, points[r]).T, distances.T, remedy)
    with rule("items that people put together come out closer", "return distances, not likeness"):
        learned, apart = distances[*sorted_.pairs.T], sorted_.distances > 0
        near, far = learned[~apart].mean(), learned[apart].mean()
        require(near < far, f"they are {near:g} apart, and the others {far:g}")
    with rule("`maps` gives grids of finite points", "give each a last axis of coordinates"):
        arrays.check_numeric(maps := learner.maps(state))
        require(all(np.ndim(grid) > 1 for grid in maps.values()), "one has a single axis")

    first = np.arange(_ITEMS - _GROUPS)
    triplets = np.column_stack([first, first + _GROUPS, first + 1])
    _fitted(learner, features, replace(sorted_, triplets=triplets), "triplets")
    few = np.isin(np.arange(_ITEMS), (0, 1, _GROUPS))
    _fitted(learner, features[few], sorted_.among(few), "three items")
    _fitted(learner, np.zeros_like(features), sorted_, "features that never vary")


def _simulated() -> tuple[Array, Judgements]:
    """Groups that are plain in the features, which are scaled as core scales them."""
    groups = np.arange(_ITEMS) % _GROUPS
    features = np.eye(5)[groups] + np.random.default_rng(0).normal(0, 0.1, (_ITEMS, 5))
    features = (features - features.mean(axis=0)) / np.sqrt(features.var(axis=0).sum())
    pairs = np.column_stack(np.triu_indices(_ITEMS, 1))
    apart = np.not_equal(*groups[pairs.T]).astype(float)
    return read_only(features), Judgements(pairs, apart, np.ones(len(pairs)))


def _read_only(judgements: Judgements) -> Judgements:
    return Judgements(**read_only(vars(judgements)))


def _fitted(
    learner: Learner, features: Array, judgements: Judgements, on: str
) -> tuple[Arrays, Array, Array]:
    """The state, the items' points, and the distances between those."""
    features = read_only(features)
    with rule("any study gives a finite state, points and distances", "guard divisions", on=on):
        state = learner.fit(features, _read_only(judgements), 0)
        arrays.check_numeric(state)
        state = stored(state)
        points = read_only(learner.points(state, features).astype(float))
        distances = np.asarray(learner.distances(state, points, points))
        require_shape(distances, (len(points), len(points)))
        arrays.check_numeric({"the distances": distances})
    return state, points, distances
