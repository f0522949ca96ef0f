"""Likely pairs in O(n log n): each picture's nearest neighbours in k-d trees, then screened.

Pictures go by their digests, so exact copies are dealt with once.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from semblant import Array, Arrays
from semblant.utils import arrays
from semblant.utils.errors import blame
from semblant.utils.reports import Progress
from semblant_duplicates.comparer import Comparer
from semblant_duplicates.members import Member

Pair: TypeAlias = tuple[bytes, bytes]

_NEIGHBOURS, _DIMENSIONS, _BATCH = 12, 16, 2048
# A neighbour may be this share farther than the true one, which keeps the tree quick.
_SLACK = 1.0


class Candidates:
    def __init__(self) -> None:
        self.digests: list[bytes] = []
        """All that were screened."""
        self.pairs: dict[Pair, float] = {}
        """Those that passed, with their distances."""
        self.clusters: list[list[bytes]] = []
        """Ambiguous clusters: many pictures that stored models cannot tell apart."""
        self._outlines: Arrays = {}
        self._spaces: list[Array] = []
        self._owners: Array = np.empty(0, int)
        """For each outline, its picture's place in `digests`."""

    def find(
        self, comparer: Comparer, blocks: Iterable[tuple[list[bytes], Arrays]], progress: Progress
    ) -> None:
        owners, outlines, points = list[int](), [], []
        for digests, models in blocks:
            with blame(comparer):
                rows, block = comparer.outline(models)
                owners += (len(self.digests) + np.arange(len(digests))[rows]).tolist()
                outlines.append(arrays.concatenate([block]))
                points.append({str(n): np.asarray(p) for n, p in enumerate(comparer.embed(block))})
                arrays.check_numeric(points[-1])
            self.digests += digests
        if not owners:
            return
        self._owners, self._outlines = np.array(owners), arrays.concatenate(outlines)
        self._spaces = [*arrays.concatenate(points).values()]
        rows = asking = np.arange(len(owners))
        before = np.inf
        # A cluster may hide its members' other neighbours, so one of each asks again without the rest.
        while True:
            self._screen(comparer, rows, asking, progress)
            self.clusters = _clusters(self.pairs)
            if not 0 < len(self.clusters) < before:
                return
            before = len(self.clusters)
            rows = np.flatnonzero(~self._rows_of({d for c in self.clusters for d in c[1:]}))
            asking = np.flatnonzero(self._rows_of({c[0] for c in self.clusters})[rows])

    def _rows_of(self, digests: set[bytes]) -> Array:
        """For each outline, whether it is of one of these pictures."""
        return np.take([digest in digests for digest in self.digests], self._owners)

    def _screen(self, comparer: Comparer, rows: Array, asking: Array, progress: Progress) -> None:
        """Screen the outlines `rows[asking]` against their neighbours among `rows`."""
        if len(rows) < 2:
            return
        owners = self._owners
        found = np.hstack([neighbours(space[rows], asking) for space in self._spaces])
        ends = np.sort([rows[asking].repeat(found.shape[1]), rows[found.ravel()]], axis=0)
        ends = ends[:, owners[ends[0]] != owners[ends[1]]]
        pairs = np.array(np.divmod(np.unique(ends[0] * len(owners) + ends[1]), len(owners)))
        for start in range(0, pairs.shape[1], _BATCH):
            batch = pairs[:, start : start + _BATCH]
            with blame(comparer):
                distances = comparer.screen(*(arrays.take(self._outlines, side) for side in batch))
                distances = arrays.shaped(distances, batch.shape[1:], known=True)
            for n in np.flatnonzero(distances < comparer.plausible):
                a, b = sorted(self.digests[owner] for owner in owners[batch[:, n]])
                self.pairs[a, b] = min(self.pairs.get((a, b), np.inf), float(distances[n]))
            progress("Screening", start + batch.shape[1], pairs.shape[1])


def neighbours(points: Array, asking: Array) -> Array:
    """For the points at `asking`, the indices of the nearest few, which include their own."""
    from scipy.spatial import KDTree

    points = points @ np.linalg.eigh(np.atleast_2d(np.cov(points.T)))[1][:, -_DIMENSIONS:]
    # Equal points would make one leaf, which every query among them reads whole.
    points += np.random.default_rng(0).normal(0, 1e-6, points.shape)
    tree, count = KDTree(points), min(_NEIGHBOURS + 1, len(points))
    # In the tree's own order, each query finds its leaves in the processor's cache.
    order = tree.indices.argsort()[asking].argsort()
    found = tree.query(points[asking[order]], count, eps=_SLACK, workers=-1)[1]
    return np.asarray(found)[order.argsort()]


def _components(pairs: Iterable[Pair]) -> list[list[bytes]]:
    """The connected components of a graph, each in order."""
    sets: dict[bytes, list[bytes]] = {}
    for pair in pairs:
        small, large = sorted((sets.setdefault(end, [end]) for end in pair), key=len)
        if small is not large:
            large += small
            sets.update(dict.fromkeys(small, large))
    return sorted(map(sorted, {id(joined): joined for joined in sets.values()}.values()))


def connected(members: Iterable[Member], pairs: Iterable[Pair]) -> list[list[Member]]:
    """The members that pairs or their bytes connect, each set in their order."""
    roots = {digest: digests[0] for digests in _components(pairs) for digest in digests}
    sets = defaultdict(list)
    for member in members:
        sets[roots.get(member.item.digest, member.item.digest)].append(member)
    return [*sets.values()]


def _clusters(pairs: dict[Pair, float]) -> list[list[bytes]]:
    degrees = Counter(end for pair in pairs for end in pair)
    return _components(p for p in pairs if max(degrees[end] for end in p) > _NEIGHBOURS // 2)
