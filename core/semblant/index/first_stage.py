"""The closest items by the quick views, in whichever way suits the collection's size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array
from semblant.index import approximate, float32, fused_lists
from semblant.index.combiner import Combiner
from semblant.index.measure import Measure, rounded
from semblant.index.top import Ranked, Top

_MARGIN = 4
# Outside a shortlist, float32 is assumed to err by at most this many times its worst error inside.
_SAFETY = 4
_RESCORED_AT_ONCE = 2048
# How many times `count` of the sketches' shortlist are scored, in turn, and the share of the best
# that may lie at its end. With a small count that share could not be told.
_LENGTHS, _STRAYS, _FEWEST_SKETCHED = (4, 8, 16, 32), 0.03, 100


@dataclass(frozen=True)
class FirstStage:
    measure: Measure
    combiners: Sequence[Combiner]
    """One for each query, in the order of the measure's examples."""
    exact: bool = field(kw_only=True)

    def closest(self, count: int, scope: Array | None) -> list[Ranked]:
        """At least each query's first `count`, with their exact distances."""
        scorers = self.measure.scorers
        size = self._size(scope)
        margin = _MARGIN + count // 16
        if float32.suits(scorers):
            is_narrow = scope is not None and size < approximate.FEWEST
            is_plain = not (self.exact or self._has_feedback or is_narrow)
            approximately = self._by_sketches if len(scorers) > 1 else self._by_shortlister
            if is_plain and (found := approximately(count, scope)):
                return found
            while 4 * (count + margin) < size and not float32.may_overflow(self.measure):
                if sure := self._in_float32(count, count + margin, scope):
                    return sure
                margin *= 8
        return self._top(self.measure.scan(scope), count)

    def _size(self, scope: Array | None) -> int:
        return max(s.stored.count for s in self.measure.scorers) if scope is None else len(scope)

    @property
    def _has_feedback(self) -> bool:
        return self.measure.scorings[0].count > len(self.combiners)

    def _by_shortlister(self, count: int, scope: Array | None) -> list[Ranked] | None:
        [scoring] = self.measure.scorings
        if (shortlister := approximate.shortlister_for(scoring.scorer)) is None:
            return None
        found = approximate.shortlists(shortlister, scoring, count, scope)
        if (found < 0).any():
            return None
        newest = self.measure.newest(scope)
        lists = [arrays.union(own, newest) for own in found]
        exact = self._rescored(lists)
        if approximate.is_cancelled(scoring, exact):
            return None
        return list(map(Ranked.of, lists, exact))

    def _by_sketches(self, count: int, scope: Array | None) -> list[Ranked] | None:
        """None if the sketches' order turns out to say too little of the true one."""
        measure, scorers = self.measure, self.measure.scorers
        is_whole = all(len(s.able) == s.count and not s.is_text.any() for s in measure.scorings)
        count = max(count, _FEWEST_SKETCHED)
        longest = _LENGTHS[-1] * count
        if not (is_whole and longest < self._size(scope) and fused_lists.suits(scorers)):
            return None
        index, newest = fused_lists.opened(scorers), measure.newest(scope)
        allowed = None if scope is None else float32.mask_of(scorers[0], scope)
        in_views = [
            sketcher.of(scoring.scorer, scoring.statistics)
            for sketcher, scoring in zip(index.sketchers, measure.scorings, strict=True)
        ]
        found = []
        for row, query in enumerate(zip(*in_views, strict=True)):
            listed = index.shortlist(query, measure.fusion_of(row), count, longest, allowed)
            if (
                ranked := self._checked(row, listed[~np.isin(listed, newest)], newest, count)
            ) is None:
                return None
            found.append(ranked)
        return found

    def _checked(self, row: int, listed: Array, newest: Array, count: int) -> Ranked | None:
        """Score ever more of a shortlist, until the last quarter of those holds few of the best."""
        exact = np.empty(0)
        listed = np.concatenate([newest, listed])
        for length in _LENGTHS:
            numbers = listed[: len(newest) + length * count]
            exact = np.r_[exact, rounded(self._distances(numbers[len(exact) :])[row])]
            if np.mean(exact.argsort()[:count] >= len(exact) - length * count // 4) <= _STRAYS:
                return Ranked.of(numbers, exact)
        return None

    def _in_float32(self, count: int, kept: int, scope: Array | None) -> list[Ranked] | None:
        """Shortlist `kept` items in float32, and rescore them. None if a true hit may be missing."""
        guesses = self._top(float32.scan(self.measure, scope), kept)
        newest, found = self.measure.newest(scope), []
        lists = [np.concatenate([guess.numbers, newest]) for guess in guesses]
        for guess, numbers, exact in zip(guesses, lists, self._rescored(lists), strict=True):
            found.append(Ranked.of(numbers, exact))
            if len(guess.numbers) >= kept:
                error = _SAFETY * np.abs(exact[: len(guess.numbers)] - guess.distances).max()
                if not np.sort(exact)[count - 1] + error < guess.distances[-1]:
                    return None
        return found

    def _rescored(self, shortlists: Iterable[Array]) -> list[Array]:
        shortlists = list(shortlists)
        numbers = arrays.union(*shortlists)
        distances = self._distances(numbers)
        return [
            rounded(row[numbers.searchsorted(own)])
            for row, own in zip(distances, shortlists, strict=True)
        ]

    def _distances(self, numbers: Array) -> Array:
        pieces = np.array_split(numbers, len(numbers) // _RESCORED_AT_ONCE + 1)
        return np.hstack(
            [self._combined(self.measure.fused(self.measure.to_items(p))) for p in pieces]
        )

    def _top(self, scan: Iterable[tuple[Array, Array]], count: int) -> list[Ranked]:
        top = Top(len(self.combiners), count)
        for numbers, distances in scan:
            top.add(numbers, self._combined(distances))
        return top.result()

    def _combined(self, distances: Array) -> Array:
        if not self._has_feedback:
            return distances
        ends = np.cumsum([len(combiner.examples) for combiner in self.combiners])
        pairs = zip(self.combiners, np.split(distances, ends[:-1]), strict=True)
        return rounded(np.array([combine(rows) for combine, rows in pairs]))
