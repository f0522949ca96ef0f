"""Running a clusterer, on any number of items."""

import numpy as np

from semblant import Clusterer
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress
from semblant_studies import Space

MAX_SQUARE = 5000
"""Above this many items, a sample is clustered and the rest join its groups."""
_SAMPLE = 3000
_REPRESENTATIVES = 1024
_ASSIGNED_AT_ONCE = 2048


def in_space(
    clusterer: Clusterer, space: Space, k: int, seed: int, progress: Progress
) -> tuple[Array, Array | None]:
    """Each item's group, and the tree if there is one. Memory is O(n) above `MAX_SQUARE` items."""
    if space.count <= MAX_SQUARE:
        return space.objects().clustered(clusterer, k, seed)
    if k > _REPRESENTATIVES:
        raise InputError(
            f"over {MAX_SQUARE:,} items can make at most {_REPRESENTATIVES} groups; give a lower -k"
        )
    sample, rest = np.split(np.random.default_rng(seed).permutation(space.count), [_SAMPLE])
    groups = np.empty(space.count, dtype=int)
    groups[sample], _ = space.objects(sample).clustered(clusterer, k, seed)
    # Each of the rest joins the group whose sampled members are nearest on average, as in average linkage.
    representatives = [
        sample[groups[sample] == g][: _REPRESENTATIVES // k]
        for g in range(groups[sample].max() + 1)
    ]
    firsts = np.cumsum([0, *map(len, representatives[:-1])])
    towards = space.towards(np.concatenate(representatives))
    for start in range(0, len(rest), _ASSIGNED_AT_ONCE):
        batch = rest[start : start + _ASSIGNED_AT_ONCE]
        distances = towards(batch)
        known = np.add.reduceat(~np.isnan(distances), firsts, axis=1, dtype=int)
        sums = np.add.reduceat(np.nan_to_num(distances), firsts, axis=1)
        groups[batch] = np.where(known > 0, sums / np.maximum(known, 1), np.inf).argmin(axis=1)
        progress("Assigning", start + len(batch), len(rest))
    return groups, None
