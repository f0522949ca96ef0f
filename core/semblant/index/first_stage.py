"""The closest items by the quick views, in whichever way suits the collection's size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array
from semblant.index import approximate, float32
from semblant.index.combiner import Combiner
from semblant.index.measure import Measure, rounded
from semblant.index.top import Ranked, Top

_MARGIN = 4
# Outside a shortlist, float32 is assumed to err by at most this many times its worst error inside.
_SAFETY = 4
_RESCORED_AT_ONCE = 2048


@dataclass(frozen=True)
class FirstStage:
    measure: Measure
    combiners: Sequence[Combiner]
    """One for each query, in the order of the measure's examples."""
    exact: bool = field(kw_only=True)

    def closest(self, count: int, scope: Array | None) -> list[Ranked]:
        """At least each query's first `count`, with their exact distances."""
        scorers = self.measure.scorers
        size = max(scorer.stored.count for scorer in scorers) if scope is None else len(scope)
        margin = _MARGIN + count // 16
        if float32.suits(scorers):
            is_narrow = scope is not None and size < approximate.FEWEST
            is_plain = not (self.exact or self._has_feedback or is_narrow)
            if is_plain and (shortlister := approximate.shortlister_for(scorers)):
                found = approximate.shortlists(shortlister, self.measure.scorings[0], count, scope)
                if (found >= 0).all():
                    newest = self.measure.newest(scope)
                    lists = [arrays.union(own, newest) for own in found]
                    exact = self._rescored(lists)
                    if not approximate.is_cancelled(self.measure.scorings[0], exact):
                        return list(map(Ranked.of, lists, exact))
            while 4 * (count + margin) < size and not float32.may_overflow(self.measure):
                if sure := self._in_float32(count, count + margin, scope):
                    return sure
                margin *= 8
        return self._top(self.measure.scan(scope), count)

    @property
    def _has_feedback(self) -> bool:
        return self.measure.scorings[0].count > len(self.combiners)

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
        pieces = np.array_split(numbers, len(numbers) // _RESCORED_AT_ONCE + 1)
        distances = np.hstack(
            [self._combined(self.measure.fused(self.measure.to_items(p))) for p in pieces]
        )
        return [
            rounded(row[numbers.searchsorted(own)])
            for row, own in zip(distances, shortlists, strict=True)
        ]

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
