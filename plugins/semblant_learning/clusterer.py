from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from semblant import Component
from semblant.utils.arguments import SEEDS
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, blame


@dataclass(frozen=True)
class Objects:
    """What is to be clustered, a few thousand at most. Each form is worked out if it is used."""

    count: int
    get_distances: Callable[[], Array]
    get_features: Callable[[], Array]

    @cached_property
    def distances(self) -> Array:
        """`(n, n)`, symmetric, with zeros on the diagonal. NaN is a pair that nobody saw."""
        return self.get_distances()

    @cached_property
    def features(self) -> Array:
        """`(n, d)`. A study's consensus has none, which is an error."""
        return self.get_features()

    def clustered(self, clusterer: "Clusterer", k: int, seed: int) -> tuple[Array, Array | None]:
        """Each object's group, numbered from 0, and the tree if the clusterer makes one."""
        if not 1 <= k <= (count := self.count):
            raise InputError(f"{count} items cannot make {k} groups; give -k from 1 to {count}")
        if count == 1:
            return np.zeros(1, dtype=int), None
        with blame(clusterer):
            tree = clusterer.tree(self, seed := seed % SEEDS)
            found = np.asarray(clusterer.partition(self, k, seed) if tree is None else cut(tree, k))
            if found.shape != (count,) or found.dtype.kind not in "iub":
                raise ValueError(
                    f"it returned groups of {found.dtype}{list(found.shape)}, not one for each"
                )
            return np.unique(found, return_inverse=True)[1], tree


class Clusterer(Component):
    """Turns distances into a partition. Write `partition`, or `tree` for a hierarchy."""

    kind: ClassVar[str] = "clusterer"

    def tree(self, objects: Objects, seed: int) -> Array | None:
        """The merges, in the form of SciPy's `linkage`. They give a partition and a dendrogram."""
        return None

    def partition(self, objects: Objects, k: int, seed: int) -> Array:
        """A group's number for each object, with at most `k` groups."""
        tree = self.tree(objects, seed)
        if tree is None:
            raise NotImplementedError("a clusterer defines partition or tree")
        return cut(tree, k)


def cut(tree: Array, k: int) -> Array:
    """The groups before the last k - 1 merges. Unlike a cut by height, ties cannot make it fewer."""
    count = len(tree) + 1
    group, joined = list(range(2 * count - 1)), tree[:, :2].astype(int).tolist()
    for step in reversed(range(count - k)):
        first, second = joined[step]
        group[first] = group[second] = group[count + step]
    return np.asarray(np.unique(group[:count], return_inverse=True)[1])
