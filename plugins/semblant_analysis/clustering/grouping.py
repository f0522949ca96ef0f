"""Running a clusterer, on any number of items."""

from typing import TYPE_CHECKING

import numpy as np

from semblant.components.clusterer import Clusterer, Objects, cut
from semblant.utils.arguments import SEEDS
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, blame
from semblant.utils.reports import Progress

if TYPE_CHECKING:
    from semblant_analysis.clustering.spaces import Space

MAX_SQUARE = 5000
"""Above this many items, a sample is clustered and the rest join its groups."""
_SAMPLE = 3000
_DELEGATES = 1024
_ASSIGNED_AT_ONCE = 2048


def grouped(
    clusterer: Clusterer, objects: Objects, k: int, seed: int
) -> tuple[Array, Array | None]:
    """Each object's group, numbered from 0, and the tree if there is one."""
    if not 1 <= k <= objects.count:
        raise InputError(
            f"{objects.count} items cannot make {k} groups; give -k from 1 to {objects.count}"
        )
    if objects.count == 1:
        return np.zeros(1, dtype=int), None
    seed %= SEEDS
    with blame(clusterer):
        tree = clusterer.tree(objects, seed)
        groups = np.asarray(clusterer.partition(objects, k, seed) if tree is None else cut(tree, k))
        if groups.shape != (objects.count,) or groups.dtype.kind not in "iub":
            raise ValueError(
                f"it returned groups of {groups.dtype}{list(groups.shape)}, not one for each"
            )
        return np.unique(groups, return_inverse=True)[1], tree


def in_space(
    clusterer: Clusterer, space: "Space", k: int, seed: int, progress: Progress
) -> tuple[Array, Array | None]:
    """As `grouped`, in memory that does not grow with the square of the count."""
    everything = np.arange(space.count)
    if space.count <= MAX_SQUARE:
        return grouped(clusterer, space.objects(everything), k, seed)
    if k > _DELEGATES:
        raise InputError(
            f"over {MAX_SQUARE:,} items can make at most {_DELEGATES} groups; give a lower -k"
        )
    sample, rest = np.split(np.random.default_rng(seed).permutation(everything), [_SAMPLE])
    groups = np.empty(space.count, dtype=int)
    groups[sample], _ = grouped(clusterer, space.objects(sample), k, seed)
    # Each of the rest joins the group whose sampled members are nearest on average, as in average linkage.
    delegates = [
        sample[groups[sample] == g][: _DELEGATES // k] for g in range(groups[sample].max() + 1)
    ]
    firsts = np.cumsum([0, *map(len, delegates[:-1])])
    towards = space.towards(np.concatenate(delegates))
    for start in range(0, len(rest), _ASSIGNED_AT_ONCE):
        batch = rest[start : start + _ASSIGNED_AT_ONCE]
        distances = towards(batch)
        known = np.add.reduceat(~np.isnan(distances), firsts, axis=1, dtype=int)
        sums = np.add.reduceat(np.nan_to_num(distances), firsts, axis=1)
        groups[batch] = np.where(known > 0, sums / np.maximum(known, 1), np.inf).argmin(axis=1)
        progress("Assigning", start + len(batch), len(rest))
    return groups, None
