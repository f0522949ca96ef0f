"""A batch of queries as one criterion has encoded it, once for any number of blocks."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from semblant.components.criterion import Queries
from semblant.components.stages import FusedView
from semblant.scoring.examples import Example
from semblant.storage.cache import Prepared
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError, blame

if TYPE_CHECKING:
    from semblant.scoring.scorer import Scorer

_DRAWN_SAMPLES = 1024
_OWN_AT_ONCE = 8
# Words are far from every picture, and by very little more or less. One standard deviation of their
# distances is scaled to this, which is about that of a picture's distances.
_TEXT_SPREAD = 0.15


@dataclass(eq=False)
class EncodedQueries:
    scorer: Scorer
    count: int
    able: Array
    """The positions of the queries that have a model in the view. The others' distances are NaN."""
    statistics: Arrays
    """Those of the `able` ones, as are `examples`. Stored models have no examples."""
    examples: Sequence[Example] = ()

    def distances(self, prepared: Prepared) -> Array:
        """`(q, n)` to a block."""
        shape = len(self.able), len(prepared[0])
        if not all(shape):
            return self.spread(np.empty(shape))
        with blame(criterion := self.scorer.criterion):
            found = np.asarray(criterion.score(self.encoded, prepared[1]), dtype=np.float64)
            return self.spread(arrays.shaped(found, shape, known=True))

    def spread(self, found: Array) -> Array:
        """A row for every query, from those of the `able` ones. The others get NaN."""
        if len(self.able) == self.count:
            return found
        rows = np.full((self.count, *found.shape[1:]), np.nan, dtype=found.dtype)
        rows[self.able] = found
        return rows

    @functools.cached_property
    def encoded(self) -> Any:
        with blame(self.scorer.criterion):
            return self.scorer.criterion.encode(self.queries())

    @property
    def is_text(self) -> Array:
        worded = self.able[[example.text is not None for example in self.examples]]
        return np.isin(np.arange(self.count), worded)

    @functools.cached_property
    def own_distances(self) -> Array:
        """From each query to its own model."""
        own = np.zeros(len(self.able))
        for start in range(0, len(own) if self.scorer.criterion.lowest else 0, _OWN_AT_ONCE):
            rows = slice(start, start + _OWN_AT_ONCE)
            few, statistics = np.arange(len(own[rows])), arrays.take(self.statistics, rows)
            batch = EncodedQueries(self.scorer, len(few), few, statistics, self.examples[rows])
            own[rows] = batch.distances((few, self.scorer.prepare(statistics))).diagonal()
        return self.spread(own)

    @functools.cached_property
    def scale(self) -> FusedView:
        """What a fusion needs to normalise these queries' distances."""
        scorer, zero, is_text = self.scorer, self.own_distances[:, None], self.is_text[:, None]
        text_unit = np.ones_like(zero)
        if is_text.any():
            usual = self.distances(scorer.prepared_rows(scorer.scale_sample))
            text_unit = np.maximum(usual.std(axis=1, keepdims=True), 1e-6) / _TEXT_SPREAD
            zero = np.where(is_text, np.median(usual, axis=1, keepdims=True) - text_unit, zero)
        return FusedView(
            scorer.criterion.heavy_tailed,
            is_text,
            zero,
            lambda: np.where(is_text, text_unit, scorer.typical),
            scorer.stored.name,
        )

    def queries(self) -> Queries:
        """As the criterion's `encode` is handed them."""
        scorer, density, examples = self.scorer, self.scorer.view.density, self.examples
        statistics = self.statistics  # The closures below must not hold `self`, which holds them.
        models = functools.cache(lambda: scorer.models(statistics))

        def has_samples(index: int) -> bool:
            return bool(examples) and scorer.has_samples(examples[index])

        def samples(index: int) -> Array:
            if has_samples(index):
                return scorer.samples([examples[index]])[0].values
            if not density.can("draw"):
                name = examples[index].name if examples else "every item"
                raise InputError(f"{scorer.spec} needs the pixels of {name}; give the image itself")
            model = arrays.row(models(), index)
            return density.draw(model, _DRAWN_SAMPLES, np.random.default_rng(0))

        return Queries(len(self.able), density, scorer.calibration, models, samples, has_samples)
