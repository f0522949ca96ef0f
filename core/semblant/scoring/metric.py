"""The distance between two pictures: several scorers, and the fusion of their distances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from semblant.components.stages import Examples, Feedback, FusedView, Fusion
from semblant.scoring.examples import Example, SearchQuery
from semblant.scoring.queries import EncodedQueries
from semblant.scoring.scorer import Scorer
from semblant.storage.cache import Prepared
from semblant.utils import arrays
from semblant.utils.arrays import Array, shaped
from semblant.utils.errors import InputError, blame

Prior: TypeAlias = Callable[[Array], Array]
"""From item numbers to -log prior."""
Batch: TypeAlias = Sequence[EncodedQueries]
"""The same queries, encoded for each view."""


@dataclass(frozen=True)
class Metric:
    """NaN is a distance that is not known."""

    scorers: Sequence[Scorer]
    weights: Sequence[float]
    fusion: Fusion | None
    """None for one view, whose distances are then its criterion's own."""
    prior: Prior | None = None

    def numbers(self) -> Array:
        """Those of the items that have a model in any of the views."""
        return arrays.union(*(scorer.table.read()[0] for scorer in self.scorers))

    def require_models(self, examples: Sequence[Example]) -> None:
        """Refuse an example that none of the views can describe."""
        for example in examples:
            if not any(scorer.can_describe(example) for scorer in self.scorers):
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

    def to_items(self, examples: Sequence[Example], numbers: Array) -> Array:
        """The distances `(q, n)` from examples to distinct items."""
        batch = self.encode(examples)
        return rounded(self.fused(batch, self.by_view(batch, numbers)))

    def towards(self, targets: Sequence[Example]) -> Callable[[Sequence[Example]], Array]:
        """A function from examples to their distances `(q, n)` to targets, which need not be items."""
        fitted = [(scorer, *scorer.statistics(targets)) for scorer in self.scorers]
        blocks = [(able, scorer.prepare(statistics)) for scorer, able, statistics in fitted]
        without_prior, positions = replace(self, prior=None), np.arange(len(targets))

        def distances(examples: Sequence[Example]) -> Array:
            batch = self.encode(examples)
            return rounded(self.fused(batch, without_prior.to_blocks(batch, positions, blocks)))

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

    def among(self, numbers: Array) -> Array:
        """The distances `(n, n)` between items."""
        if self.fusion is None:
            return self.scorers[0].among(numbers)
        return self.fuse(self.normalised_among(numbers))

    def normalised_among(self, numbers: Array) -> list[Array]:
        """The same in each view, before they are fused."""
        matrices = [scorer.among(numbers) for scorer in self.scorers]
        scales = map(_scale_of_items, self.scorers, matrices)
        return list(map(self.weighted_fusion.normalise, matrices, scales))

    def fuse(self, normalised: Sequence[Array], weights: Sequence[float] | None = None) -> Array:
        """The views' normalised distances as one, under its own weights or others."""
        return replace(self.weighted_fusion, weights=weights or self.weights).fuse(normalised)

    @property
    def weighted_fusion(self) -> "WeightedFusion":
        assert self.fusion is not None
        return WeightedFusion(self.fusion, self.weights)

    def for_feedback(self, query: SearchQuery) -> Examples:
        """What a feedback rule is told of a query's examples."""
        given = query.examples
        is_liked = np.arange(len(given)) < len(query.like)
        is_part = np.array([example.is_part for example in given])
        far = self.fusion.far if self.fusion else None
        return Examples(is_liked, is_part, far, lambda: self.between(given))

    def encode(self, examples: Sequence[Example]) -> Batch:
        return [scorer.encode(examples) for scorer in self.scorers]

    def by_view(self, batch: Batch, numbers: Array) -> list[Array]:
        """Each view's own distances `(q, n)` to distinct items, in any order."""
        ascending = np.sort(numbers)
        found = self.to_blocks(batch, ascending, [s.prepared_rows(ascending) for s in self.scorers])
        return [distances[:, np.searchsorted(ascending, numbers)] for distances in found]

    def to_blocks(self, batch: Batch, numbers: Array, blocks: Sequence[Prepared]) -> list[Array]:
        """Each view's own distances to the ascending `numbers`. NaN where its block lacks one."""
        return [
            self.aligned(view.scorer, view.distances(block), block[0], numbers)
            for view, block in zip(batch, blocks, strict=True)
        ]

    def aligned(self, scorer: Scorer, distances: Array, held: Array, numbers: Array) -> Array:
        """With the priors added, and a column for each of `numbers`."""
        if self.prior and (weight := scorer.criterion.prior_weight):
            distances = distances + weight * self.prior(held)
        if len(held) == len(numbers):
            return distances
        aligned = np.full((len(distances), len(numbers)), np.nan)
        aligned[:, np.searchsorted(numbers, held)] = distances
        return aligned

    def normalised(self, batch: Batch, by_view: Sequence[Array]) -> list[Array]:
        return list(map(self.weighted_fusion.normalise, by_view, (view.scale for view in batch)))

    def fused(self, batch: Batch, by_view: Sequence[Array]) -> Array:
        if self.fusion is None:
            return by_view[0]
        return self.weighted_fusion.fuse(self.normalised(batch, by_view))


@dataclass(frozen=True)
class WeightedFusion:
    """A fusion with the views' weights. It checks what the plugin returns, and fills in gaps."""

    fusion: Fusion
    weights: Sequence[float]

    def normalise(self, distances: Array, view: FusedView) -> Array:
        with blame(self.fusion):
            return shaped(self.fusion.normalise(distances, view), distances.shape)

    def fuse(self, normalised: Sequence[Array]) -> Array:
        with blame(self.fusion):
            fused = shaped(self.fusion.fuse(normalised, self.weights), normalised[0].shape)
            if (gaps := np.isnan(fused)).any():
                filled = self._filled(np.array([x[gaps] for x in normalised]))
                fused = fused.copy()
                fused[gaps] = self.fusion.fuse(list(filled), self.weights)
            return fused

    def merge(self, normalised: Array) -> Array:
        with blame(self.fusion):
            merged = self.fusion.merge(self._filled(normalised), self.weights)
            return shaped(merged, normalised.shape[1:], known=True)

    def _filled(self, normalised: Array) -> Array:
        """Where a view has no distance for a pair, the mean of the other views stands in."""
        weights, known = np.array(self.weights)[:, None], ~np.isnan(normalised)
        with np.errstate(invalid="ignore"):
            mean = np.nansum(weights * normalised, axis=0) / (weights * known).sum(axis=0)
        return np.where(known, normalised, mean)


def combined(feedback: Feedback, distances: Array, examples: Examples) -> Array:
    """From each example's distances `(e, n)` to the query's."""
    if len(distances) == 1:
        return np.asarray(distances[0])
    with blame(feedback):
        return shaped(feedback.combine(distances, examples), distances.shape[1:])


def rounded(distances: Array) -> Array:
    """To 11 digits. The last ones vary with a row's place in a matrix product, and would break ties."""
    bits = np.ascontiguousarray(distances, dtype=np.float64).view(np.int64)
    return ((bits + (1 << 15)) & -(1 << 16)).view(np.float64)


def _scale_of_items(scorer: Scorer, among: Array) -> FusedView:
    zero = among.diagonal()[:, None]
    is_text, unit = np.zeros(zero.shape, dtype=bool), lambda: np.full(zero.shape, scorer.typical)
    return FusedView(scorer.criterion.heavy_tailed, is_text, zero, unit, scorer.stored.name)
