"""The rules for a clusterer."""

import contextlib

import numpy as np

from semblant import Clusterer, Objects
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant_testing.rules import read_only, require, require_repeatable, rule
from semblant_testing.trial import Trial

_ITEMS, _GROUPS = 18, 3


def check(trial: Trial[Clusterer]) -> None:
    clusterer, random = trial.component, np.random.default_rng(0)
    truth = np.arange(_ITEMS) % _GROUPS
    plain = np.tile(np.eye(_GROUPS), 2)[truth] + random.normal(0, 0.01, (_ITEMS, 2 * _GROUPS))
    for name, features in {
        "three plain groups": plain,
        "two items": plain[:2],
        "items that are all alike": np.zeros((6, 4)),
    }.items():
        for k in sorted({1, 2, len(features)}):
            _groups(clusterer, _objects(features), k, name)
    shapeless = random.normal(size=(40, 4))
    require_repeatable(lambda: _groups(clusterer, _objects(shapeless), 5, "random items"))
    with rule("groups that lie far apart are found", "take a low distance for likeness"):
        groups = _groups(clusterer, _objects(plain), _GROUPS, "three plain groups")
        is_right = np.equal.outer(groups, groups) == np.equal.outer(truth, truth)
        require(is_right.all(), f"it gave {groups.tolist()} for {truth.tolist()}")
    unseen = np.abs(np.subtract.outer(*[np.arange(_ITEMS)] * 2)) == 4
    with (
        rule("NaN, a pair that nobody saw, is allowed for", "skip it, or raise InputError"),
        contextlib.suppress(InputError),
    ):
        _checked(clusterer, _objects(plain, unseen), _GROUPS)


def _objects(features: Array, unseen: Array | bool = False) -> Objects:
    distances = np.where(unseen, np.nan, np.linalg.norm(features[:, None] - features, axis=2))
    return Objects(len(features), lambda: read_only(distances), lambda: read_only(features))


def _groups(clusterer: Clusterer, objects: Objects, k: int, name: str) -> Array:
    on = f"{name} with k={k}"
    with rule("every item gets one of at most k groups", "allow for ties and small sets", on=on):
        return _checked(clusterer, objects, k)


def _checked(clusterer: Clusterer, objects: Objects, k: int) -> Array:
    from scipy.cluster.hierarchy import is_valid_linkage

    groups, tree = objects.clustered(clusterer, k, seed=0)
    if tree is not None:
        is_valid_linkage(tree, throw=True, name="tree")
        require(np.isfinite(tree).all(), "its tree holds NaN or infinity")
    require(groups.max() < k, f"it made {groups.max() + 1}")
    return groups
