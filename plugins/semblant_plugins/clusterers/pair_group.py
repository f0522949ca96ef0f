"""The pair-group method (Squire, section 4): merge the two closest groups, again and again."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from semblant import Array, Clusterer, InputError, Objects

Linkage: TypeAlias = Literal[
    "average", "sum", "single", "complete", "weighted", "ward", "centroid", "median"
]


@dataclass(frozen=True)
class PairGroup(Clusterer):
    """Hierarchical clustering. The paper's linkage is "sum": d(A ∪ B, C) = d(A, C) + d(B, C)."""

    linkage: Linkage = "average"

    def tree(self, objects: Objects, seed: int) -> Array:
        distances = objects.distances
        if self.linkage == "sum" or np.isnan(distances).any():
            if self.linkage not in ("average", "sum"):
                raise InputError(
                    f"{self.linkage} linkage needs every pair's distance, and some are unknown; "
                    "use average or sum"
                )
            return _over_known_pairs(distances, summed=self.linkage == "sum")
        return hierarchy.linkage(squareform(distances, checks=False), self.linkage)


def _over_known_pairs(distances: Array, *, summed: bool) -> Array:
    """By a chain of nearest neighbours, which is exact here: no merge brings groups closer.

    Between two groups, the mean of the known pairs stands for the unknown ones. Groups with no
    known pair at all are merged last.
    """
    count = len(distances)
    totals, known = np.nan_to_num(distances), (~np.isnan(distances)).astype(np.float32)
    sizes = np.ones(count)
    unknown = 2 * (totals.sum() if summed else totals.max()) * (count**2 if summed else 1) + 1
    merges: list[tuple[float, int, int]] = []
    chain: list[int] = []
    while len(merges) < count - 1:
        chain = chain or [int(sizes.argmax())]
        tip = chain[-1]
        gaps = totals[tip] / np.maximum(known[tip], 1) * (sizes * sizes[tip] if summed else 1)
        gaps[known[tip] == 0] = unknown
        gaps[sizes == 0] = gaps[tip] = np.inf
        if len(chain) == 1 or gaps.min() < gaps[chain[-2]] * (1 - 1e-12):
            chain.append(int(gaps.argmin()))
            continue
        gone, kept = chain.pop(), chain.pop()
        merges.append((gaps[kept], kept, gone))
        for matrix in (totals, known):
            matrix[kept] += matrix[gone]
            matrix[:, kept] = matrix[kept]
        sizes[kept], sizes[gone] = sizes[kept] + sizes[gone], 0
    highest = max((height for height, _, _ in merges if height < unknown), default=1.0)
    return _as_tree([(min(height, 1.1 * highest + 1e-9), a, b) for height, a, b in merges])


def _as_tree(merges: list[tuple[float, int, int]]) -> Array:
    """Merges of the groups that hold two items, in any order, in the form of SciPy's `linkage`."""
    count = len(merges) + 1
    groups, node = hierarchy.DisjointSet(range(count)), list(range(count))
    tree: list[tuple[float, ...]] = []
    for height, a, b in sorted(merges, key=lambda merge: merge[0]):
        joined = sorted((node[groups[a]], node[groups[b]]))
        groups.merge(a, b)
        node[groups[a]] = count + len(tree)
        tree.append((*joined, height, groups.subset_size(a)))
    return np.array(tree, dtype=float)
