from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from semblant import Component
from semblant.utils.arrays import Array
from semblant.utils.errors import blame
from semblant_learning import pair_counts
from semblant_learning.pair_counts import PairCounts


@dataclass(frozen=True)
class Ranking:
    """One query's ranking, judged. A gain above 0 marks a relevant item."""

    gains: Array
    """The gain of each ranked item, best rank first."""
    ideal: Array
    """The gains of all relevant items, ranked or not, highest first. There is at least one."""
    unjudged: Array | None = None
    """Which of the ranked items nobody has judged. Their gain is 0. None if there are none."""
    irrelevant: int | None = None
    """How many items were judged irrelevant, ranked or not. None if they are all ranked."""


class Evaluator(Component):
    """Gives a value to a result, given the truth. Subclass one of its two kinds."""

    kind: ClassVar[str] = "evaluator"


class RankingEvaluator(Evaluator):
    """Gives a value to each query."""

    lower_is_better: ClassVar[bool] = False

    def measure(self, ranking: Ranking) -> float | Array:
        """A number, or a curve of the same length for every query."""
        raise NotImplementedError("a ranking evaluator defines measure")


class Partitions:
    """Partitions to be compared row with row: a group's number for each item, or -1 for unsorted."""

    def __init__(self, first: Array, second: Array, pairs: PairCounts | None = None) -> None:
        self._first, self._second, self._pairs = first, second, pairs

    @classmethod
    def of(cls, first: Array, second: Array) -> "Partitions":
        """From one partition or several on each side. An item that either lacks is -1 in both."""
        sides = np.atleast_2d(np.asarray(first, dtype=int), np.asarray(second, dtype=int))
        first, second = np.broadcast_arrays(*sides)
        return cls(first, second)

    @classmethod
    def each_with_later(cls, partitions: Array) -> Iterator["Partitions"]:
        """Each of several but the last, against all those that come after it."""
        by_products = pair_counts.suits_products(partitions)
        counts = pair_counts.each_with_later(partitions)
        for row, own in enumerate(partitions[:-1]):
            held = slice(None) if by_products else np.flatnonzero(own >= 0)
            first, second = np.broadcast_arrays(own[held], partitions[row + 1 :, held])
            yield cls(first, second, next(counts) if by_products else None)

    @cached_property
    def first(self) -> Array:
        """`(rows, items)`, as `second` is."""
        return np.where(self._shared, self._first, -1)

    @cached_property
    def second(self) -> Array:
        return np.where(self._shared, self._second, -1)

    @cached_property
    def _shared(self) -> Array:
        return (self._first >= 0) & (self._second >= 0)

    @cached_property
    def pairs(self) -> PairCounts:
        """From the cells of each contingency table, not pair by pair."""
        return self._pairs or pair_counts.row_with_row(self._first, self._second)

    def measured(self, evaluator: "PartitionEvaluator") -> Array:
        """The evaluator's value for each row, checked."""
        with blame(evaluator):
            values = np.asarray(evaluator.measure_all(self), dtype=float)
            if values.shape != self._first.shape[:1] or np.isinf(values).any():
                raise ValueError(f"it returned infinity, or values of shape {values.shape}")
            return values


class PartitionEvaluator(Evaluator):
    """Says how far two partitions agree. Write `measure`, or for speed `measure_all`."""

    @property
    def baseline(self) -> "PartitionEvaluator | None":
        """The expected S that this measure corrects for, if it has a model of chance of its own."""
        return None

    def measure(self, first: Array, second: Array) -> float:
        """For the groups of the items, two or more, that both hold. NaN is undefined."""
        if type(self).measure_all is PartitionEvaluator.measure_all:
            raise NotImplementedError("a partition evaluator defines measure or measure_all")
        return float(self.measure_all(Partitions.of(first, second))[0])

    def measure_all(self, partitions: Partitions) -> Array:
        """A value for each row."""
        rows = zip(partitions.first, partitions.second, partitions.first >= 0, strict=True)
        return np.array(
            [self.measure(a[held], b[held]) if held.sum() > 1 else np.nan for a, b, held in rows]
        )
