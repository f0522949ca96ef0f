"""Agreement between two partitions (Squire, section 3.1), on the items that both hold."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from semblant import Array, Between, PartitionEvaluator, Partitions


class S(PartitionEvaluator):
    """Equation 1, the Rand index: the share of pairs that both put together, or both apart."""

    def measure_all(self, partitions: Partitions) -> Array:
        pairs = partitions.pairs
        return _ratio(pairs.total - pairs.first - pairs.second + 2 * pairs.both, pairs.total)


@dataclass(frozen=True)
class _WithChance(PartitionEvaluator):
    chance: Literal["subject", "uniform"] = "subject"
    """Uniform is the model that the paper rejects: every group is as likely as any other."""
    groups: Annotated[int, Between(2, 1e6)] | None = None
    """For uniform chance, how many groups there could be; by default, as many as each subject made."""


class ExpectedS(_WithChance):
    """E[S] = pq + (1 - p)(1 - q), where p and q are each one's share of same-group pairs."""

    def measure_all(self, partitions: Partitions) -> Array:
        pairs = partitions.pairs
        if self.chance == "subject":
            p, q = _ratio(pairs.first, pairs.total), _ratio(pairs.second, pairs.total)
        else:
            p, q = self._uniform(partitions.first), self._uniform(partitions.second)
        return np.where(pairs.total > 0, p * q + (1 - p) * (1 - q), np.nan)

    def _uniform(self, partitions: Array) -> Array:
        made = (np.diff(np.sort(partitions), prepend=-1) > 0).sum(axis=1)
        return _ratio(
            np.ones(len(made)), made if self.groups is None else np.full(len(made), self.groups)
        )


class Kappa(_WithChance):
    """Equation 2: (S - E[S]) / (1 - E[S]), which is 0 by chance, and undefined if E[S] is 1."""

    @property
    def baseline(self) -> PartitionEvaluator:
        return ExpectedS(self.chance, self.groups)

    def measure_all(self, partitions: Partitions) -> Array:
        expected = self.baseline.measure_all(partitions)
        return _ratio(S().measure_all(partitions) - expected, 1 - expected)


def _ratio(top: Array, bottom: Array) -> Array:
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))
