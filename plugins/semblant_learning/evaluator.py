from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from semblant import Component
from semblant.utils.arrays import Array
from semblant.utils.errors import blame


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


@dataclass(frozen=True)
class PairCounts:
    """For each two partitions, counts of pairs among the items that both of them hold."""

    total: Array
    first: Array
    """The pairs that the first puts in one group."""
    second: Array
    both: Array


@dataclass(frozen=True)
class Partitions:
    """Partitions to be compared row with row: a group's number for each item, or -1 for unsorted."""

    first: Array
    second: Array

    @classmethod
    def of(cls, first: Array, second: Array) -> "Partitions":
        """From one partition or several on each side. An item that either lacks is -1 in both."""
        first, second = np.atleast_2d(first, second)
        shared = (first >= 0) & (second >= 0)
        return cls(np.where(shared, first, -1), np.where(shared, second, -1))

    def measured(self, evaluator: "PartitionEvaluator") -> Array:
        """The evaluator's value for each row, checked."""
        with blame(evaluator):
            values = np.asarray(evaluator.measure_all(self), dtype=float)
            if values.shape != self.first.shape[:1] or np.isinf(values).any():
                raise ValueError(f"it returned infinity, or values of shape {values.shape}")
            return values

    @cached_property
    def pairs(self) -> PairCounts:
        """From the cells of each contingency table, not pair by pair."""
        shared = (self.first >= 0).sum(axis=1)
        kind = np.int32 if max(self.first.max(), self.second.max()) < 1 << 15 else np.int64
        first, second = self.first.astype(kind), self.second.astype(kind)
        cells = first * (second.max() + 2) + second
        return PairCounts(shared * (shared - 1) / 2, *map(_together, (first, second, cells)))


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


def _together(groups: Array) -> Array:
    """How many pairs in each row have the same number, unless that is negative."""
    ordered = np.sort(groups, axis=1)
    changes = np.ones(ordered.shape, dtype=bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=changes[:, 1:])
    starts = np.flatnonzero(changes)
    sizes = np.diff(starts, append=ordered.size) * (ordered.ravel()[starts] >= 0)
    return np.bincount(starts // ordered.shape[1], sizes * (sizes - 1) / 2, len(ordered))
