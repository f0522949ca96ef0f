"""One system: views, each with its criterion, and how their distances become a ranking."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from semblant.base.arrays import Array
from semblant.base.errors import InputError
from semblant.base.reports import Row
from semblant.index import diffusion
from semblant.index.examples import Example
from semblant.index.fusion import Fusion
from semblant.index.measure import Measure, Surprise, rounded
from semblant.index.scorer import Scorer
from semblant.plugins import settings

QUERY_BATCH = 128


@dataclass(frozen=True)
class Metric:
    scorers: Sequence[Scorer]
    surprise: Surprise
    part: bool = False
    rerank: bool = False
    exact: bool = False
    """Whether every item is scored, with no shortlist from an index or from quicker views."""
    scaled: bool = False
    """Whether even a single view is put on the common scale."""
    is_default: bool = False

    @property
    def view_name(self) -> str:
        if self.is_default and len(self.scorers) > 1:
            return "default"
        return " + ".join(scorer.stored.name for scorer in self.scorers)

    @property
    def criterion_name(self) -> str:
        return " + ".join(dict.fromkeys(scorer.spec for scorer in self.scorers))

    @property
    def specs(self) -> list[Row]:
        """Each view and its criterion, with every setting and version."""
        return [
            {"view": s.stored.spec, "versions": [*s.stored.versions, s.criterion.version]}
            | {"criterion": s.spec if s.stored.sources else settings.in_full(s.spec, s.criterion)}
            | {"weight": weight, "rerank": self.rerank}
            for s, weight in zip(self.scorers, self.weights, strict=True)
        ]

    @property
    def weights(self) -> list[float]:
        return [
            s.view.weight(part=self.part)
            if self.part or s.stored.weight is None
            else s.stored.weight
            for s in self.scorers
        ]

    @property
    def fusion(self) -> Fusion | None:
        needed = len(self.scorers) > 1 or self.scaled or self.rerank
        return Fusion(self.weights, self.part) if needed else None

    def depth(self, k: int, *, sifted: bool = False) -> int:
        """How many items, by the quick views or by the sifting ones too, can end among the first k."""
        later = self.verifying if sifted else self.slow
        return max(
            k, diffusion.SHORTLIST * self.rerank, *(s.criterion.shortlist or 0 for s in later)
        )

    @property
    def slow(self) -> list[Scorer]:
        """The views that see only a shortlist, in order. Even an exact search verifies only its best."""
        slow = [
            s
            for s in self.scorers
            if self.part
            and s.criterion.shortlist
            and not (self.exact and s.criterion.certain is None)
        ]
        slow.sort(key=lambda scorer: -(scorer.criterion.shortlist or 0))
        return slow[1:] if len(slow) == len(self.scorers) else slow

    @property
    def sifting(self) -> list[Scorer]:
        """The slow views before any that can tell whether an item holds the query."""
        return list(itertools.takewhile(lambda s: s.criterion.certain is None, self.slow))

    @property
    def verifying(self) -> list[Scorer]:
        return self.slow[len(self.sifting) :]

    def only(self, scorers: Sequence[Scorer]) -> "Metric":
        """Some of its views, on the scale that they have among all."""
        return dataclasses.replace(self, scorers=scorers, scaled=self.fusion is not None)

    def measure(self, examples: Sequence[Example]) -> Measure:
        return Measure(self.scorers, self.fusion, examples, self.surprise)

    def numbers(self) -> Array:
        """Those of the items that have a model in any of the views."""
        return functools.reduce(np.union1d, [scorer.table.read()[0] for scorer in self.scorers])

    def require_models(self, examples: Sequence[Example]) -> None:
        """Refuse an example that none of the views can describe."""
        for example in examples:
            if not any(scorer.modeller.can_describe(example) for scorer in self.scorers):
                names = ", ".join(scorer.stored.name for scorer in self.scorers)
                if example.text is not None:
                    raise InputError(
                        f"words cannot be sought in {names}; use a view that reads them, such as "
                        "siglip/point, which `semblant index --neural` adds"
                    )
                raise InputError(
                    f"{example.name} has no model in {names}, and none can be computed; "
                    "search by an item that has one, by a vector, or in another view"
                )

    def towards(self, targets: Sequence[Example]) -> Callable[[Sequence[Example]], Array]:
        """A function from examples to their distances `(q, n)` to targets, which need not be items."""
        fitted = [scorer.modeller.statistics(targets) for scorer in self.scorers]
        prepared = [
            (positions, scorer.prepare(statistics))
            for scorer, (positions, statistics) in zip(self.scorers, fitted, strict=True)
        ]

        def distances(examples: Sequence[Example]) -> Array:
            measure = Measure(self.scorers, self.fusion, examples)
            return rounded(measure.fused(measure.in_views(np.arange(len(targets)), prepared)))

        return distances

    def between(self, examples: Sequence[Example]) -> Array:
        """Symmetric distances between examples. Words have a scale only as the query."""
        if len(examples) == 1:
            return np.zeros((1, 1))
        found = self.towards(examples)(examples)
        is_text = np.array([example.text is not None for example in examples])
        found[:, is_text] = found[is_text].T
        np.fill_diagonal(found, 0)
        return np.asarray((found + found.T) / 2)
