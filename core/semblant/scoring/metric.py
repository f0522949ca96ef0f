"""The distance between two pictures: views, each with its criterion, and their fusion."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from semblant.components.feedback import Examples, Feedback
from semblant.components.fusion import FusedView, Fusion
from semblant.plugins import settings
from semblant.scoring.examples import Example, SearchQuery
from semblant.scoring.fuser import Combiner, Fuser, scale_of_examples, scale_of_items
from semblant.scoring.scorer import Scorer
from semblant.scoring.top import rounded
from semblant.storage.cache import Prepared
from semblant.utils import arrays
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.reports import Row

Prior: TypeAlias = Callable[[Array], Array]
"""From item numbers to -log prior."""

QUERY_BATCH = 128
_NOTHING: Prepared = np.empty(0, dtype=np.int64), {}


class QueryMetric:
    """A metric with a batch of examples encoded for it. NaN is a distance that is not known."""

    def __init__(
        self,
        scorers: Sequence[Scorer],
        fuser: Fuser | None,
        examples: Sequence[Example],
        prior: Prior | None = None,
    ) -> None:
        self.scorers, self._fuser, self._prior = scorers, fuser, prior
        self.views = [scorer.scoring(examples) for scorer in scorers]
        self._scales = list(map(scale_of_examples, self.views)) if fuser else []

    def scan(self, scope: Array | None) -> Iterator[tuple[Array, Array]]:
        """Block by block: item numbers, ascending, and the distances `(q, n)` to them."""
        is_cached, manifest = any(s.keeps_blocks for s in self.scorers), self.scorers[0].manifest
        end = manifest.cache_watermark if is_cached else manifest.next_number
        tables = [
            {block.index: block for block in (s.files.blocks() if is_cached else s.table.blocks())}
            for s in self.scorers
        ]
        indexes, span = set[int]().union(*tables), self.scorers[0].table.span
        if scope is not None:
            indexes &= set(arrays.union(scope // span).tolist())
        for index in sorted(indexes):
            chosen_here = None if scope is None else scope[scope // span == index]
            if chosen_here is not None and len(chosen_here) < span // 8:
                prepared = [scorer.prepared_rows(chosen_here) for scorer in self.scorers]
            else:
                prepared = [
                    scorer.prepared_block(blocks[index]) if index in blocks else _NOTHING
                    for scorer, blocks in zip(self.scorers, tables, strict=True)
                ]
            numbers = arrays.union(*(numbers for numbers, _ in prepared))
            distances = rounded(self.fused(self.in_views(numbers, prepared)))
            chosen = numbers < end if scope is None else (numbers < end) & np.isin(numbers, scope)
            yield numbers[chosen], distances[:, chosen]
        if is_cached and len(newest := self.newest(scope)):
            yield newest, rounded(self.fused(self.to_items(newest)))

    def newest(self, scope: Array | None) -> Array:
        """The items that the search cache does not cover yet, ascending."""
        manifest = self.scorers[0].manifest
        numbers = np.arange(manifest.cache_watermark, manifest.next_number)
        if scope is not None:
            numbers = scope[scope.searchsorted(manifest.cache_watermark) :]
        return arrays.union(*(scorer.table.get(numbers, ())[0] for scorer in self.scorers))

    def to_items(self, numbers: Array) -> list[Array]:
        """Each view's own distances `(q, n)` to distinct items, in any order."""
        ascending = np.sort(numbers)
        found = self.in_views(ascending, [s.prepared_rows(ascending) for s in self.scorers])
        return [distances[:, np.searchsorted(ascending, numbers)] for distances in found]

    def in_views(self, numbers: Array, prepared: Sequence[Prepared]) -> list[Array]:
        """Each view's own distances to the ascending `numbers`. NaN where its block lacks one."""
        pairs = zip(self.views, prepared, strict=True)
        return [self.aligned(view.scorer, view(block), block[0], numbers) for view, block in pairs]

    def aligned(self, scorer: Scorer, distances: Array, held: Array, numbers: Array) -> Array:
        """With the priors added, and a column for each of `numbers`."""
        if self._prior and (weight := scorer.criterion.prior_weight):
            distances = distances + weight * self._prior(held)
        if len(held) == len(numbers):
            return distances
        aligned = np.full((len(distances), len(numbers)), np.nan)
        aligned[:, np.searchsorted(numbers, held)] = distances
        return aligned

    def normalised(self, in_views: Sequence[Array]) -> list[Array]:
        assert self._fuser is not None
        return list(map(self._fuser.normalise, in_views, self._scales))

    def fused(self, in_views: Sequence[Array]) -> Array:
        return self._fuser.fuse(self.normalised(in_views)) if self._fuser else in_views[0]

    def fusion_of(self, row: int) -> Callable[[Sequence[Array]], Array]:
        """`fused`, for the distances `(1, n)` from one of the examples."""
        fuser, own = self._fuser, slice(row, row + 1)
        assert fuser is not None
        scales = [
            FusedView(s.heavy_tailed, s.is_text[own], s.zero[own], lambda s=s: s.unit[own])  # type: ignore[misc]
            for s in self._scales
        ]
        return lambda in_views: fuser.fuse(list(map(fuser.normalise, in_views, scales)))


@dataclass(frozen=True)
class Metric:
    scorers: Sequence[Scorer]
    fuser: Fuser | None
    """None for one view, whose distances are then its criterion's own."""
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
            | {"calibration": {"id": s.stored.calibration, "items": len(s.view_models.reference)}}
            for s, weight in zip(self.scorers, self.weights, strict=True)
        ]

    def measure(self, examples: Sequence[Example]) -> QueryMetric:
        return QueryMetric(self.scorers, self.fuser, examples, self.prior)

    def combiner(self, feedback: Feedback, query: SearchQuery) -> Combiner:
        given = query.examples
        is_liked = np.arange(len(given)) < len(query.like)
        is_part = np.array([example.is_part for example in given])
        far = self.fuser.fusion.far if self.fuser else None
        return Combiner(feedback, Examples(is_liked, is_part, far, lambda: self.between(given)))

    def to_items(self, examples: Sequence[Example], numbers: Array) -> Array:
        """The distances `(q, n)` from examples to distinct items."""
        measure = self.measure(examples)
        return rounded(measure.fused(measure.to_items(numbers)))

    def fuse(self, normalised: Sequence[Array], weights: Sequence[float]) -> Array:
        """The views' normalised distances as one, under other weights."""
        assert self.fuser is not None
        return Fuser(self.fuser.fusion, weights).fuse(normalised)

    @property
    def fusion(self) -> Fusion | None:
        return self.fuser and self.fuser.fusion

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
            if not any(scorer.view_models.can_describe(example) for scorer in self.scorers):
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
        fitted = [scorer.view_models.statistics(targets) for scorer in self.scorers]
        prepared = [
            (positions, scorer.prepare(statistics))
            for scorer, (positions, statistics) in zip(self.scorers, fitted, strict=True)
        ]

        def distances(examples: Sequence[Example]) -> Array:
            measure = QueryMetric(self.scorers, self.fuser, examples)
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
