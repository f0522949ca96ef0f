"""The distance between two pictures: views, each with its criterion, and their fusion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array
from semblant.base.errors import InputError
from semblant.base.reports import Row
from semblant.index.examples import Example
from semblant.index.fuser import Fuser, scale_of_items
from semblant.index.measure import Measure, Prior, rounded
from semblant.index.scorer import Scorer
from semblant.plugins import settings

QUERY_BATCH = 128


@dataclass(frozen=True)
class Metric:
    scorers: Sequence[Scorer]
    fuser: Fuser | None
    prior: Prior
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
    def weights(self) -> Sequence[float]:
        return self.fuser.weights if self.fuser else [1.0] * len(self.scorers)

    @property
    def specs(self) -> list[Row]:
        """Each view and its criterion, with every setting and version, and its calibration."""
        return [
            {"view": s.stored.spec, "versions": [*s.stored.versions, s.criterion.version]}
            | {"criterion": s.spec if s.stored.sources else settings.in_full(s.spec, s.criterion)}
            | {"weight": weight, "rerank": False}
            | {"calibration": {"id": s.stored.calibration, "items": len(s.modeller.reference)}}
            for s, weight in zip(self.scorers, self.weights, strict=True)
        ]

    def measure(self, examples: Sequence[Example]) -> Measure:
        return Measure(self.scorers, self.fuser, examples, self.prior)

    def among(self, numbers: Array) -> Array:
        """The distances `(n, n)` between items."""
        if self.fuser is None:
            return self.scorers[0].among(numbers)
        return self.fuser.fuse(self.normalised_among(numbers))

    def normalised_among(self, numbers: Array) -> list[Array]:
        """The same in each view, before they are fused."""
        assert self.fuser is not None
        matrices = [scorer.among(numbers) for scorer in self.scorers]
        return list(
            map(self.fuser.normalise, matrices, map(scale_of_items, self.scorers, matrices))
        )

    def numbers(self) -> Array:
        """Those of the items that have a model in any of the views."""
        return arrays.union(*(scorer.table.read()[0] for scorer in self.scorers))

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
            measure = Measure(self.scorers, self.fuser, examples)
            return rounded(measure.fused(measure.in_views(np.arange(len(targets)), prepared)))

        return distances

    def between(self, examples: Sequence[Example]) -> Array:
        """Symmetric distances between examples. For words, only the distance from them is defined."""
        if len(examples) == 1:
            return np.zeros((1, 1))
        found = self.towards(examples)(examples)
        is_text = np.array([example.text is not None for example in examples])
        found[:, is_text] = found[is_text].T
        np.fill_diagonal(found, 0)
        return np.asarray((found + found.T) / 2)
