"""One view with one criterion: the checked way from examples and blocks to distances."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from semblant import arrays, selection
from semblant.arrays import Array, Arrays
from semblant.components.criterion import Queries
from semblant.errors import InputError, blame
from semblant.ranking.cache import Prepared
from semblant.ranking.examples import Example
from semblant.storage.contents import Contents
from semblant.storage.manifest import StoredView
from semblant.storage.table import Block
from semblant.workspace import Workspace

Scoring = Callable[[Prepared], Array]
"""The distances `(q, n)` from a batch of examples to a block; NaN for those with no model."""

_EXTRACT_BATCH = 16
_STAND_IN_SAMPLES = 1024


class Scorer:
    def __init__(
        self,
        workspace: Workspace,
        contents: Contents,
        stored: StoredView,
        criterion: str | None = None,
        *,
        part: bool = False,
    ) -> None:
        self.stored = stored
        self.view = selection.build(stored, workspace.registry)
        density = self.view.density
        self.spec = criterion or (density.part_criterion if part else density.whole_criterion)
        self.criterion = self.view.criterion(self.spec, workspace.registry)
        if not stored.count:
            raise InputError(f"the view {stored.name} holds no image yet; run `semblant index`")
        self.table = contents.statistics(stored)
        self.reference, self.calibration = contents.calibration(stored)
        self._cache = workspace.cache

    def can_describe(self, example: Example) -> bool:
        return self._can_fit(example) or (
            example.item is not None
            and example.is_stored
            and len(self.table.get(np.array([example.item.number]), ())[0]) > 0
        )

    def statistics(self, examples: Sequence[Example]) -> tuple[Array, Arrays]:
        """The positions of the examples that have statistics in this view, and those as a block."""
        numbers = np.array([e.item.number if e.item and e.is_stored else -1 for e in examples])
        held = np.isin(numbers, (found := self.table.get(numbers[numbers >= 0]))[0])
        positions = np.flatnonzero(held).tolist()
        blocks = [found[1]] if positions else []
        others = [n for n in np.flatnonzero(~held).tolist() if self._can_fit(examples[n])]
        for start in range(0, len(others), _EXTRACT_BATCH):
            blocks += self._fit([examples[n] for n in others[start : start + _EXTRACT_BATCH]])
        positions += others
        if not positions:
            return np.empty(0, dtype=int), {}
        return np.sort(positions), arrays.take(arrays.concatenate(blocks), np.argsort(positions))

    def scoring(self, examples: Sequence[Example]) -> Scoring:
        """Encode the examples once, for any number of blocks."""
        able, statistics = self.statistics(examples)
        if len(able):
            with blame(self.criterion):
                encoded = self.criterion.encode(
                    self._queries([examples[n] for n in able], statistics)
                )

        def score(prepared: Prepared) -> Array:
            shape = len(able), len(prepared[0])
            found = self._score(encoded, prepared[1], shape) if all(shape) else np.empty(shape)
            if len(able) == len(examples):
                return found
            distances = np.full((len(examples), shape[1]), np.nan)
            distances[able] = found
            return distances

        return score

    def prepare(self, statistics: Arrays) -> Arrays:
        if not statistics:
            return {}
        models = self.view.smooth(statistics, self.calibration)
        with blame(self.criterion):
            return self.criterion.prepare(models, self.calibration)

    def prepared_block(self, block: Block) -> Prepared:
        def make() -> Prepared:
            numbers, statistics = block.read()
            # A copy, as the cache outlives the snapshot that the block's memory belongs to.
            return numbers, self.prepare(arrays.concatenate([statistics]))

        return self._cache.get((block.keys, self.stored.calibration, self.criterion), make)

    def prepared_rows(self, numbers: Array) -> Prepared:
        found, statistics = self.table.get(numbers)
        return found, self.prepare(statistics)

    def _score(self, encoded: object, block: Arrays, shape: tuple[int, int]) -> Array:
        with blame(self.criterion):
            distances = np.asarray(self.criterion.score(encoded, block), dtype=np.float64)
            if distances.shape != shape:
                raise ValueError(f"it returned distances of shape {distances.shape}, not {shape}")
            if not distances.min() > -np.inf:
                raise ValueError("it returned NaN or minus infinity")
            return distances

    def _can_fit(self, example: Example) -> bool:
        if example.statistics is not None:
            if (found := arrays.layout(example.statistics)) != self.stored.layout:
                raise InputError(
                    f"the view {self.stored.name} holds {self.stored.layout}, and the query is "
                    f"{found}; give a vector like its own, or choose another view"
                )
            return True
        return example.image is not None and self.view.extractor is not None

    def _fit(self, examples: Sequence[Example]) -> list[Arrays]:
        self._extract([example for example in examples if example.statistics is None])
        return [
            e.statistics or self.view.fit(e.samples[self.view.extractor].values) for e in examples
        ]

    def _extract(self, examples: Sequence[Example]) -> None:
        if new := [example for example in examples if self.view.extractor not in example.samples]:
            extracted = self.view.extract([example.pixels for example in new])
            for example, samples in zip(new, extracted, strict=True):
                example.samples[self.view.extractor] = samples

    def _queries(self, examples: Sequence[Example], statistics: Arrays) -> Queries:
        density = self.view.density
        models = functools.cache(lambda: self.view.smooth(statistics, self.calibration))

        def samples(index: int) -> Array:
            example = examples[index]
            if example.image is not None and self.view.extractor is not None:
                self._extract([example])
                return example.samples[self.view.extractor].values
            if not density.can("draw"):
                raise InputError(
                    f"{self.spec} needs the pixels of {example.name}; give the image itself"
                )
            model = arrays.row(models(), index)
            return density.draw(model, _STAND_IN_SAMPLES, np.random.default_rng(0))

        return Queries(len(examples), density, self.calibration, models, samples)
