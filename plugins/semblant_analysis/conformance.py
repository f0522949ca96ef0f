"""The rules for a mapper."""

import contextlib

import numpy as np

from semblant.testing import Trial, read_only, require, require_repeatable, rule
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant_analysis.mapper import Mapper

_ITEMS, _LANDMARKS, _GROUPS = 45, 36, 3


def check(trial: Trial[Mapper]) -> None:
    mapper, truth = trial.component, np.arange(_ITEMS) % _GROUPS
    features = np.eye(_GROUPS)[truth] + np.random.default_rng(0).normal(0, 0.02, (_ITEMS, _GROUPS))
    distances = read_only(_between(features))
    ours, rows = np.split(distances[:, :_LANDMARKS], [_LANDMARKS])
    for name, given in {"three items": ours[:3, :3], "items that are all alike": 0 * ours}.items():
        with rule("every item gets a finite point", "allow for ties and small sets", on=name):
            mapper.checked_layout(read_only(given), seed=0)
    with rule("groups that lie far apart stay apart", "take a low distance for likeness"):
        points = read_only(mapper.checked_layout(ours, seed=0))
        require(_keeps(points, truth[:_LANDMARKS]), "an item's neighbour is of another group")
    require_repeatable(lambda: mapper.checked_layout(ours, seed=0))
    with rule("other items are placed in their groups", "mend `placer`, or inherit it"):
        others = mapper.checked_placer(ours, points)(rows)
        require(_keeps(np.vstack([points, others]), truth), "one lies in another group")
    unseen = np.abs(np.subtract.outer(*[np.arange(_LANDMARKS)] * 2)) == 4
    with (
        rule("NaN, a pair that nobody saw, is allowed for", "skip it, or raise InputError"),
        contextlib.suppress(InputError),
    ):
        mapper.checked_layout(read_only(np.where(unseen, np.nan, ours)), seed=0)


def _between(points: Array) -> Array:
    return np.asarray(np.linalg.norm(points[:, None] - points, axis=2))


def _keeps(points: Array, groups: Array) -> bool:
    nearest = (_between(points) + np.diag(np.full(len(points), np.inf))).argmin(axis=1)
    return bool((groups[nearest] == groups).all())
