"""Likely pairs, in time that grows with the count: a few neighbours each, from k-d trees.

Contents are called by their digests, so exact copies are dealt with once.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import blame
from semblant.utils.reports import Progress
from semblant_duplicates.comparer import Comparer

Pairs: TypeAlias = dict[tuple[bytes, bytes], float]
"""Each with its distance by the comparer's `screen`."""

NEIGHBOURS = 12
_DIMENSIONS = 16
# A neighbour may be this share farther than the true one, which keeps the tree quick.
_SLACK = 1.0
_AT_ONCE = 2048


class Candidates:
    """The outlines of all contents, and the pairs of them that have passed the screen."""

    def __init__(self, comparer: Comparer, blocks: Iterable[tuple[list[bytes], Arrays]]) -> None:
        self.pairs: Pairs = {}
        self._comparer = comparer
        self.digests: list[bytes] = []
        owners, outlines, points = [], [], []
        for digests, models in blocks:
            with blame(comparer):
                rows, block = comparer.outline(models)
                owners.append(len(self.digests) + np.arange(len(digests))[rows])
                outlines.append(arrays.concatenate([block]))
                spaces = {
                    str(n): np.asarray(space) for n, space in enumerate(comparer.embed(block))
                }
                arrays.check_numeric(spaces)
                points.append(spaces)
            self.digests += digests
        self._owners = np.concatenate(owners or [np.empty(0, int)])
        self._outlines = arrays.concatenate(outlines) if outlines else {}
        self._spaces = [*arrays.concatenate(points).values()] if points else []

    def seek(self, progress: Progress) -> None:
        """Screen every outline against its neighbours."""
        everything = np.arange(len(self._owners))
        self._screen(everything, everything, progress)

    def seek_past(self, crowds: Sequence[Sequence[bytes]], progress: Progress) -> None:
        """Screen one of each crowd against the neighbours that the rest of the crowd stood before."""
        hidden = {digest for crowd in crowds for digest in crowd[1:]}
        leaders = {crowd[0] for crowd in crowds}
        is_hidden = np.array([digest in hidden for digest in self.digests])[self._owners]
        is_leader = np.array([digest in leaders for digest in self.digests])[self._owners]
        shown = np.flatnonzero(~is_hidden)
        self._screen(shown, np.flatnonzero(is_leader[shown]), progress)

    def _screen(self, rows: Array, asking: Array, progress: Progress) -> None:
        if len(rows) < 2:
            return
        found = np.hstack([neighbours(space[rows], asking) for space in self._spaces])
        ends = np.sort([rows[asking].repeat(found.shape[1]), rows[found.ravel()]], axis=0)
        ends = ends[:, self._owners[ends[0]] != self._owners[ends[1]]]
        firsts, seconds = np.divmod(
            np.unique(ends[0] * len(self._owners) + ends[1]), len(self._owners)
        )
        for start in range(0, len(firsts), _AT_ONCE):
            first, second = firsts[start : start + _AT_ONCE], seconds[start : start + _AT_ONCE]
            with blame(self._comparer):
                blocks = (arrays.take(self._outlines, side) for side in (first, second))
                distances = arrays.shaped(self._comparer.screen(*blocks), first.shape, known=True)
            for n in np.flatnonzero(distances < self._comparer.plausible):
                a, b = sorted(self.digests[self._owners[side[n]]] for side in (first, second))
                self.pairs[a, b] = min(self.pairs.get((a, b), np.inf), float(distances[n]))
            progress("Screening", start + len(first), len(firsts))


def neighbours(points: Array, asking: Array) -> Array:
    """For the points at `asking`, the indices of the closest few, which include their own."""
    from scipy.spatial import KDTree

    points = points @ np.linalg.eigh(np.atleast_2d(np.cov(points.T)))[1][:, -_DIMENSIONS:]
    # Equal points would make one leaf, which every query among them reads whole.
    points += np.random.default_rng(0).normal(0, 1e-6, points.shape)
    count = min(NEIGHBOURS + 1, len(points))
    return np.asarray(KDTree(points).query(points[asking], count, eps=_SLACK, workers=-1)[1])


def connected(pairs: Iterable[tuple[bytes, bytes]]) -> list[list[bytes]]:
    """The sets that pairs join, each in order."""
    sets: dict[bytes, list[bytes]] = {}
    for pair in pairs:
        small, large = sorted((sets.setdefault(end, [end]) for end in pair), key=len)
        if small is not large:
            large += small
            sets.update(dict.fromkeys(small, large))
    return sorted(map(sorted, {id(joined): joined for joined in sets.values()}.values()))
