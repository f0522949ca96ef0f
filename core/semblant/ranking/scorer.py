"""One view with one criterion: the checked way from examples and blocks to distances."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from semblant import arrays
from semblant.arrays import Array, Arrays
from semblant.components.criterion import Queries
from semblant.errors import InputError, blame
from semblant.ranking.cache import Prepared
from semblant.ranking.examples import Example
from semblant.ranking.modeller import Modeller
from semblant.storage.contents import Contents
from semblant.storage.manifest import StoredView
from semblant.storage.table import Block
from semblant.workspace import Workspace

Scoring = Callable[[Prepared], Array]
"""The distances `(q, n)` from a batch of examples to a block; NaN for those with no model."""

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
        self.modeller = Modeller(contents, stored, workspace.registry)
        self.stored, self.view = stored, self.modeller.view
        self.table, self.calibration = self.modeller.table, self.modeller.calibration
        self.spec = criterion or self.view.default_criterion(part=part)
        self.criterion = self.view.criterion(self.spec, workspace.registry)
        self._cache = workspace.cache

    def scoring(self, examples: Sequence[Example]) -> Scoring:
        """Encode the examples once, for any number of blocks."""
        able, statistics = self.modeller.statistics(examples)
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

    def _queries(self, examples: Sequence[Example], statistics: Arrays) -> Queries:
        density = self.view.density
        models = functools.cache(lambda: self.view.smooth(statistics, self.calibration))

        def samples(index: int) -> Array:
            example = examples[index]
            if example.image is not None and self.view.extractor is not None:
                return self.modeller.samples([example])[0].values
            if not density.can("draw"):
                raise InputError(
                    f"{self.spec} needs the pixels of {example.name}; give the image itself"
                )
            model = arrays.row(models(), index)
            return density.draw(model, _STAND_IN_SAMPLES, np.random.default_rng(0))

        return Queries(len(examples), density, self.calibration, models, samples)
