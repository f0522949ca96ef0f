"""The closest items of a batch of queries: from a first stage's shortlists, or by an exact scan."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from semblant.components.criterion import LinearCriterion
from semblant.components.first_stage import FirstStage, Shortlist
from semblant.scoring.fuser import Combiner
from semblant.scoring.metric import QueryMetric
from semblant.scoring.scorer import Scorer
from semblant.scoring.top import Ranked, Top, rounded
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils import arrays
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, blame

LARGE = 8192
"""From this many items on, a float32 copy of a view is worth its space."""
_MARGIN = 4
# Outside a shortlist, float32 is assumed to err by at most this many times its worst error inside.
_SAFETY = 4
_RESCORED_AT_ONCE = 2048


def suits_float32(scorers: Sequence[Scorer]) -> bool:
    linear = all(isinstance(scorer.criterion, LinearCriterion) for scorer in scorers)
    return linear and any(scorer.stored.count >= LARGE for scorer in scorers)


@dataclass(frozen=True)
class Retrieval:
    """A batch of queries over one store or shard, as a `FirstStage` is handed it."""

    _snapshot: StoreSnapshot
    metric: QueryMetric
    _combiners: Sequence[Combiner]
    texts: Sequence[Sequence[str]]
    """Each query's words."""
    count: int
    """How many items each query needs."""
    scope: Array | None
    """The ascending numbers of the items that a filter keeps, or None for all."""

    @property
    def store(self) -> Path | None:
        return self._snapshot.store

    @property
    def size(self) -> int:
        """How many items are searched."""
        counts = [s.stored.count for s in self.metric.scorers] or [self._snapshot.manifest.count]
        return max(counts) if self.scope is None else len(self.scope)

    @property
    def has_feedback(self) -> bool:
        """Whether any query has several examples."""
        return any(len(combiner.examples) > 1 for combiner in self._combiners)

    @cached_property
    def allowed(self) -> Array | None:
        """`scope` as a mask by item number. A filter's numbers are cached, so the last mask is too."""
        if (scope := self.scope) is None:
            return None
        length = self._snapshot.manifest.next_number

        def make() -> tuple[Array, Array]:
            mask = np.zeros(length, dtype=bool)
            mask[scope] = True
            return mask, scope  # While the entry holds `scope`, no other array can have its id.

        return self._snapshot.cache.get("mask", make, (id(scope), length))[0]

    @cached_property
    def newest(self) -> Array:
        """The items in scope that the search cache does not cover yet."""
        return self.metric.newest(self.scope)

    def distances(self, numbers: Array) -> Array:
        """The exact distances `(q, n)` to distinct items."""
        pieces = np.array_split(numbers, len(numbers) // _RESCORED_AT_ONCE + 1)
        fused = (self.metric.fused(self.metric.to_items(piece)) for piece in pieces)
        return rounded(np.hstack(list(map(self._combined, fused))))

    def rescored(self, shortlists: Sequence[Array]) -> list[Ranked]:
        """Each query's items in `scope`, given by number, in the order of their exact distances."""
        return list(map(Ranked.of, shortlists, self._distances_of(shortlists)))

    def closest(self, stage: FirstStage | None) -> list[Ranked]:
        if stage is not None:
            with blame(stage):
                if (shortlists := stage.shortlists(self)) is not None:
                    return self._checked(shortlists)
        if not self.metric.scorers:
            raise InputError("the first stage has no answer to this query; choose a view to search")
        margin = _MARGIN + self.count // 16
        while suits_float32(self.metric.scorers) and 4 * (self.count + margin) < self.size:
            from semblant.scoring import float32

            if float32.may_overflow(self.metric):
                break
            scan = float32.scan(self.metric, self.scope, self.allowed)
            if certain := self._if_certain(scan, self.count + margin):
                return certain
            margin *= 8
        return self._top(self.metric.scan(self.scope), self.count)

    def _checked(self, shortlists: Sequence[Shortlist]) -> list[Ranked]:
        if len(shortlists) != len(self._combiners):
            raise ValueError(f"{len(shortlists)} shortlists for {len(self._combiners)} queries")
        if len(ranked := [own for own in shortlists if isinstance(own, Ranked)]) == len(shortlists):
            if self.allowed is not None and not all(self.allowed[r.numbers].all() for r in ranked):
                raise ValueError("it returned an item that the filter leaves out")
            return ranked
        found = list(map(self._in_scope, shortlists))
        if self.metric.scorers:
            return self.rescored([np.array([n for n, _ in own], dtype=int) for own in found])
        return list(map(self._by_own_distances, found))

    def _in_scope(self, shortlist: Shortlist) -> Iterator[tuple[int, float]]:
        """Each item once, with the stage's distance, or else its rank."""
        seen: set[int] = set()
        for rank, entry in enumerate(shortlist, start=1):
            item_id, distance = (entry, rank) if isinstance(entry, str) else entry
            number = self._snapshot.items.with_id(item_id)
            if number is None or number in seen:
                continue
            if self.allowed is None or self.allowed[number]:
                seen.add(number)
                yield number, float(distance)

    def _by_own_distances(self, found: Iterable[tuple[int, float]]) -> Ranked:
        """Only as many are read as are needed, so a shortlist can be a database's cursor."""
        numbers: list[int] = []
        distances: list[float] = []
        for number, distance in found:
            if np.isnan(distance) or (distances and distance < distances[-1]):
                raise ValueError("its distances do not ascend")
            if len(numbers) >= self.count and distance > distances[-1]:
                break
            numbers.append(number)
            distances.append(distance)
        return Ranked.of(np.array(numbers, dtype=int), np.array(distances))

    def _if_certain(self, scan: Iterable[tuple[Array, Array]], kept: int) -> list[Ranked] | None:
        """A float32 scan's best `kept` items, scored exactly. None if a true hit may be missing."""
        guesses = self._top(scan, kept)
        lists = [np.concatenate([guess.numbers, self.newest]) for guess in guesses]
        distances = self._distances_of(lists)
        for guess, exact in zip(guesses, distances, strict=True):
            if len(guess.numbers) >= kept:
                error = _SAFETY * np.abs(exact[: len(guess.numbers)] - guess.distances).max()
                if not np.sort(exact)[self.count - 1] + error < guess.distances[-1]:
                    return None
        return list(map(Ranked.of, lists, distances))

    def _distances_of(self, shortlists: Sequence[Array]) -> list[Array]:
        numbers = arrays.union(*shortlists)
        rows = self.distances(numbers)
        return [row[numbers.searchsorted(own)] for row, own in zip(rows, shortlists, strict=True)]

    def _top(self, scan: Iterable[tuple[Array, Array]], count: int) -> list[Ranked]:
        top = Top(len(self._combiners), count)
        for numbers, distances in scan:
            top.add(numbers, self._combined(distances))
        return top.result()

    def _combined(self, distances: Array) -> Array:
        if not self.has_feedback:
            return distances
        ends = np.cumsum([len(combiner.examples) for combiner in self._combiners])
        pairs = zip(self._combiners, np.split(distances, ends[:-1]), strict=True)
        return rounded(np.array([combine(rows) for combine, rows in pairs]))
