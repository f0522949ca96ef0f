"""The distances from one batch of examples, in each of some views and fused."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array
from semblant.components.fusion import FusedView
from semblant.index.examples import Example
from semblant.index.fuser import Fuser, scale_of_examples
from semblant.index.scorer import Scorer
from semblant.storage.cache import Prepared

Prior: TypeAlias = Callable[[Array], Array]
"""From item numbers to -log prior."""

_NOTHING: Prepared = np.empty(0, dtype=np.int64), {}


class Measure:
    """With no fuser there is one view, whose distances are its criterion's own. NaN is not known."""

    def __init__(
        self,
        scorers: Sequence[Scorer],
        fuser: Fuser | None,
        examples: Sequence[Example],
        prior: Prior | None = None,
    ) -> None:
        self.scorers, self._fuser, self._prior = scorers, fuser, prior
        self.scorings = [scorer.scoring(examples) for scorer in scorers]
        self._scales = list(map(scale_of_examples, self.scorings)) if fuser else []

    def scan(self, scope: Array | None) -> Iterator[tuple[Array, Array]]:
        """Block by block: item numbers, ascending, and the distances `(q, n)` to them."""
        is_cached, manifest = any(s.keeps_blocks for s in self.scorers), self.scorers[0].manifest
        end = manifest.settled if is_cached else manifest.next_number
        tables = [
            {block.index: block for block in (s.files.blocks() if is_cached else s.table.blocks())}
            for s in self.scorers
        ]
        indexes, span = set[int]().union(*tables), self.scorers[0].table.span
        if scope is not None:
            indexes &= set(arrays.union(scope // span).tolist())
        for index in sorted(indexes):
            chosen_here = None if scope is None else scope[scope // span == index]
            if chosen_here is not None and len(chosen_here) < span // 8:
                prepared = [scorer.prepared_rows(chosen_here) for scorer in self.scorers]
            else:
                prepared = [
                    scorer.prepared_block(blocks[index]) if index in blocks else _NOTHING
                    for scorer, blocks in zip(self.scorers, tables, strict=True)
                ]
            numbers = arrays.union(*(numbers for numbers, _ in prepared))
            distances = rounded(self.fused(self.in_views(numbers, prepared)))
            chosen = numbers < end if scope is None else (numbers < end) & np.isin(numbers, scope)
            yield numbers[chosen], distances[:, chosen]
        if is_cached and len(newest := self.newest(scope)):
            yield newest, rounded(self.fused(self.to_items(newest)))

    def newest(self, scope: Array | None) -> Array:
        """The items that the search cache does not cover yet, ascending."""
        manifest = self.scorers[0].manifest
        numbers = np.arange(manifest.settled, manifest.next_number)
        if scope is not None:
            numbers = scope[scope.searchsorted(manifest.settled) :]
        return arrays.union(*(scorer.table.get(numbers, ())[0] for scorer in self.scorers))

    def to_items(self, numbers: Array) -> list[Array]:
        """Each view's own distances `(q, n)` to distinct items, in any order."""
        ascending = np.sort(numbers)
        found = self.in_views(ascending, [s.prepared_rows(ascending) for s in self.scorers])
        return [distances[:, np.searchsorted(ascending, numbers)] for distances in found]

    def in_views(self, numbers: Array, prepared: Sequence[Prepared]) -> list[Array]:
        """Each view's own distances to the ascending `numbers`. NaN where its block lacks one."""
        return [
            self.aligned(scorer, scoring(block), block[0], numbers)
            for scorer, scoring, block in zip(self.scorers, self.scorings, prepared, strict=True)
        ]

    def aligned(self, scorer: Scorer, distances: Array, held: Array, numbers: Array) -> Array:
        """With the priors added, and a column for each of `numbers`."""
        if self._prior and (weight := scorer.criterion.prior_weight):
            distances = distances + weight * self._prior(held)
        if len(held) == len(numbers):
            return distances
        aligned = np.full((len(distances), len(numbers)), np.nan)
        aligned[:, np.searchsorted(numbers, held)] = distances
        return aligned

    def normalised(self, in_views: Sequence[Array]) -> list[Array]:
        assert self._fuser is not None
        return list(map(self._fuser.normalise, in_views, self._scales))

    def fused(self, in_views: Sequence[Array]) -> Array:
        return self._fuser.fuse(self.normalised(in_views)) if self._fuser else in_views[0]

    def fusion_of(self, row: int) -> Callable[[Sequence[Array]], Array]:
        """`fused`, for the distances `(1, n)` from one of the examples."""
        fuser, own = self._fuser, slice(row, row + 1)
        assert fuser is not None
        scales = [
            FusedView(s.heavy_tailed, s.is_text[own], s.zero[own], lambda s=s: s.unit[own])  # type: ignore[misc]
            for s in self._scales
        ]
        return lambda in_views: fuser.fuse(list(map(fuser.normalise, in_views, scales)))


def rounded(distances: Array) -> Array:
    """To 11 digits. The last ones vary with a row's place in a matrix product, and would break ties."""
    bits = np.ascontiguousarray(distances, dtype=np.float64).view(np.int64)
    return ((bits + (1 << 15)) & -(1 << 16)).view(np.float64)
