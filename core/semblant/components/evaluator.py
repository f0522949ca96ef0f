from dataclasses import dataclass
from typing import ClassVar

from semblant.arrays import Array
from semblant.components.component import Component


@dataclass(frozen=True)
class Ranking:
    """One query's ranking, judged. A gain above 0 marks a relevant item."""

    gains: Array
    """The gain of each ranked item, best rank first."""
    ideal: Array
    """The gains of all relevant items, ranked or not, highest first. There is at least one."""


class Evaluator(Component):
    """Gives a value to a result, given the truth. Subclass one of its two kinds."""

    kind: ClassVar[str] = "evaluator"


class RankingEvaluator(Evaluator):
    """Gives a value to each query."""

    def measure(self, ranking: Ranking) -> float | Array:
        """A number, or a curve of the same length for every query."""
        raise NotImplementedError("a ranking evaluator defines measure")
