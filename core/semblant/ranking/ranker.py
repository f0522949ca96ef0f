"""Distances from a batch of examples to the collection, block by block, in one or more views."""

import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from semblant import settings
from semblant.arrays import Array
from semblant.errors import InputError
from semblant.labels import Labels
from semblant.ranking.cache import Prepared
from semblant.ranking.examples import Example
from semblant.ranking.fusion import Fusion
from semblant.ranking.priors import Priors, surprise
from semblant.ranking.scorer import Scorer
from semblant.reports import Row
from semblant.storage.contents import Contents

QUERY_BATCH = 128


class Ranker:
    """One system: views, each with its criterion, fused if there are several."""

    def __init__(
        self,
        contents: Contents,
        scorers: Sequence[Scorer],
        priors: Priors | None,
        labels: Labels | None,
    ) -> None:
        self.scorers = scorers
        self._span = contents.manifest.span
        self._surprise = surprise(contents.items, contents.manifest.count, priors, labels)

    @property
    def view_name(self) -> str:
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
            for s in self.scorers
        ]

    def numbers(self) -> Array:
        """Those of the items that have a model in any of the views."""
        return functools.reduce(np.union1d, [scorer.table.read()[0] for scorer in self.scorers])

    def require_models(self, examples: Sequence[Example]) -> None:
        """Refuse an example that none of the views can describe."""
        for example in examples:
            if not any(scorer.modeller.can_describe(example) for scorer in self.scorers):
                names = ", ".join(scorer.stored.name for scorer in self.scorers)
                raise InputError(
                    f"{example.name} has no model in {names}, and none can be computed; "
                    "search by an item that has one, by a vector, or in another view"
                )

    def scan(
        self, examples: Sequence[Example], scope: Array | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """Item numbers, ascending, and the distances `(q, n)` to them; NaN where none is known."""
        measure = self._measure(examples)
        tables = [{block.index: block for block in s.table.blocks()} for s in self.scorers]
        indexes = set[int]().union(*tables)
        if scope is not None:
            indexes &= set(np.unique(scope // self._span).tolist())
        for index in sorted(indexes):
            prepared = [
                scorer.prepared_block(blocks[index]) if index in blocks else _NOTHING
                for scorer, blocks in zip(self.scorers, tables, strict=True)
            ]
            numbers = functools.reduce(np.union1d, [numbers for numbers, _ in prepared])
            distances = measure(numbers, prepared, True)
            chosen = slice(None) if scope is None else np.isin(numbers, scope)
            yield numbers[chosen], distances[:, chosen]

    def towards(self, targets: Sequence[Example]) -> Callable[[Sequence[Example]], Array]:
        """A function from examples to their distances `(q, n)` to targets, which need not be items."""
        fitted = [scorer.modeller.statistics(targets) for scorer in self.scorers]
        prepared = [
            (positions, scorer.prepare(statistics))
            for scorer, (positions, statistics) in zip(self.scorers, fitted, strict=True)
        ]
        return lambda examples: self._measure(examples)(np.arange(len(targets)), prepared, False)

    def _measure(
        self, examples: Sequence[Example]
    ) -> Callable[[Array, Sequence[Prepared], bool], Array]:
        scorings = [scorer.scoring(examples) for scorer in self.scorers]
        fusion = None
        if len(scorings) > 1:
            fusion = Fusion([f(r) for f, r in zip(scorings, self._references, strict=True)])

        def measure(numbers: Array, prepared: Sequence[Prepared], with_priors: bool) -> Array:
            in_views = []
            for scorer, scoring, block in zip(self.scorers, scorings, prepared, strict=True):
                distances = scoring(block)
                if with_priors and (weight := scorer.criterion.prior_weight):
                    distances = distances + weight * self._surprise(block[0])
                in_views.append(_aligned(distances, block[0], numbers))
            return _rounded(fusion.fuse(in_views) if fusion else in_views[0])

        return measure

    @functools.cached_property
    def _references(self) -> list[Prepared]:
        return [scorer.prepared_rows(scorer.modeller.reference) for scorer in self.scorers]


_NOTHING: Prepared = np.empty(0, dtype=np.int64), {}


def _aligned(distances: Array, held: Array, numbers: Array) -> Array:
    if len(held) == len(numbers):
        return distances
    aligned = np.full((len(distances), len(numbers)), np.nan)
    aligned[:, np.searchsorted(numbers, held)] = distances
    return aligned


def _rounded(distances: Array) -> Array:
    """To 11 digits. The last ones vary with a row's place in a matrix product, and would break ties."""
    bits = np.ascontiguousarray(distances).view(np.int64)
    return ((bits + (1 << 15)) & -(1 << 16)).view(np.float64)
