"""One view with one criterion: the checked way from examples and blocks to distances."""

import contextlib
import functools
import sys
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array, Arrays
from semblant.base.errors import InputError, StoreError, blame
from semblant.components.criterion import LinearCriterion, Queries
from semblant.index.examples import Example, SamplesNeededError
from semblant.index.modeller import Modeller
from semblant.index.rows import Rows
from semblant.index.view_files import ViewFiles
from semblant.storage.cache import Prepared
from semblant.storage.cache_folder import MappedBlock, digest
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import Snapshot
from semblant.storage.table import Block
from semblant.storage.workspace import Workspace

# From this many items on, building an index in each process takes as long as a search.
_KEPT_FROM = 4096
_LAYOUT = 2
_STAND_IN_SAMPLES = 1024
_OWN_AT_ONCE = 8


class Scorer:
    def __init__(
        self,
        workspace: Workspace,
        snapshot: Snapshot,
        stored: StoredView,
        criterion: str | None = None,
    ) -> None:
        self.modeller = Modeller(snapshot, stored, workspace.registry)
        self.stored, self.view = stored, self.modeller.view
        self.table, self.calibration = self.modeller.table, self.modeller.calibration
        self.spec = criterion or self.view.default_criterion(part=False)
        self.criterion = self.view.criterion(self.spec, workspace.registry)
        self.cache, self.manifest = workspace.cache, snapshot.manifest
        self.files = ViewFiles(workspace.files, self.manifest, self.table)
        self.rows = Rows(stored, self.files, self.cache)
        self.registry = workspace.registry
        self.version = stored.calibration, stored.changed
        """New whenever the view's rows or calibration are."""
        self.extent = self.version, self.manifest.settled
        self._latest: Prepared | None = None
        self._scoring: tuple[list[Example], Scoring] | None = None

    def scoring(self, examples: Sequence[Example]) -> "Scoring":
        """It works while this scorer lives. The last is kept, as each stage asks for the same."""
        if self._scoring is None or self._scoring[0] != list(examples):
            able, statistics = self.modeller.statistics(examples)
            # A cycle would hold the query's pixels until garbage is collected.
            owner = weakref.proxy(self)
            scoring = Scoring(owner, len(examples), able, statistics, [examples[n] for n in able])
            self._scoring = list(examples), scoring
        return self._scoring[1]

    def among(self, numbers: Array) -> Array:
        """The distances `(n, n)` between items, from their stored models alone; NaN if one has none."""
        found, prepared = self.prepared_rows(numbers)
        with blame(self.criterion):
            known = self.criterion.among(prepared) if len(found) else np.empty((0, 0))
        if known is None:
            known = Scoring(self, len(found), np.arange(len(found)), self.table.get(found)[1])(
                (found, prepared)
            )
        if len(found) == len(numbers):
            return known
        distances, able = np.full((len(numbers), len(numbers)), np.nan), np.isin(numbers, found)
        distances[np.ix_(able, able)] = known
        return distances

    def models(self, statistics: Arrays) -> Arrays:
        return self.view.smooth(statistics, self.calibration)

    def prepare(self, statistics: Arrays) -> Arrays:
        if not statistics:
            return {}
        models = self.models(statistics)
        with blame(self.criterion):
            return self.criterion.prepare(models, self.calibration)

    @property
    def keeps_blocks(self) -> bool:
        """Whether its prepared blocks are kept in the search cache."""
        return self.criterion.is_index and self.stored.count >= _KEPT_FROM

    def prepared_block(self, block: Block) -> Prepared:
        def made() -> Prepared:
            with contextlib.suppress(OSError, StoreError):
                if kept := self.files.folder.existing(self._family_of(block), block.keys):
                    return MappedBlock(kept).read()
            return self._prepared(block)

        key = block.keys, self.stored.calibration, self.criterion
        if self.keeps_blocks:
            return self.cache.get((key, "mapped"), lambda: self.keep(block)).read()
        return self._remembered(self.cache.get(key, made))

    def keep(self, block: Block) -> MappedBlock:
        """The prepared block in the search cache, where it is written if need be."""

        def write(path: Path) -> None:
            MappedBlock.write(path, self._prepared(block))

        return self.files.one(self._family_of(block), block.keys, write, MappedBlock)

    def prepared_rows(self, numbers: Array) -> Prepared:
        if self._latest and len(numbers):
            held, prepared = self._latest
            rows = held.searchsorted(numbers)
            if np.array_equal(held.take(rows, mode="clip"), numbers):
                return numbers, arrays.take(prepared, rows)
        found, statistics = self.rows.get(numbers)
        return self._remembered((found, self.prepare(statistics)))

    def family(self, kind: str) -> str:
        """The start of the names of files that are made from this calibration for this criterion."""
        criterion = self.criterion
        meaning = _LAYOUT, type(criterion).__module__, criterion, criterion.version, sys.byteorder
        return f"{digest(self.stored.calibration)}-{digest(meaning)}-{kind}"

    def _family_of(self, block: Block) -> str:
        return self.family(f"block{block.index}-")

    def _prepared(self, block: Block) -> Prepared:
        numbers, statistics = block.read()
        # A copy, as the cache outlives the snapshot that the block's memory belongs to.
        return numbers, self.prepare(arrays.concatenate([statistics]))

    def _remembered(self, prepared: Prepared) -> Prepared:
        """Keep a linear criterion's prepared rows, as the next stage asks for a subset of them."""
        numbers = prepared[0]
        if (
            isinstance(self.criterion, LinearCriterion)
            and len(numbers)
            and (np.diff(numbers) > 0).all()
        ):
            self._latest = prepared
        return prepared


class Scoring:
    """A batch of queries, encoded once for any number of blocks. The `able` ones have a model."""

    def __init__(
        self,
        scorer: Scorer,
        count: int,
        able: Array,
        statistics: Arrays,
        examples: Sequence[Example] = (),
    ) -> None:
        self.scorer, self.count, self.able = scorer, count, able
        self.statistics, self._examples = statistics, examples

    def __call__(self, prepared: Prepared) -> Array:
        """The distances `(q, n)` to a block."""
        shape = len(self.able), len(prepared[0])
        return self.spread(self._score(prepared[1], shape) if all(shape) else np.empty(shape))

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
            return self.scorer.criterion.encode(self._queries())

    @property
    def is_text(self) -> Array:
        worded = self.able[[example.text is not None for example in self._examples]]
        return np.isin(np.arange(self.count), worded)

    @functools.cached_property
    def own(self) -> Array:
        """Each query's distance to its own model."""
        own = np.zeros(len(self.able))
        for start in range(0, len(own) if self.scorer.criterion.lowest else 0, _OWN_AT_ONCE):
            rows = slice(start, start + _OWN_AT_ONCE)
            few, statistics = np.arange(len(own[rows])), arrays.take(self.statistics, rows)
            scoring = Scoring(self.scorer, len(few), few, statistics, self._examples[rows])
            own[rows] = scoring((few, self.scorer.prepare(statistics))).diagonal()
        return self.spread(own)

    def _score(self, block: Arrays, shape: tuple[int, int]) -> Array:
        criterion, encoded = self.scorer.criterion, self.encoded
        with blame(criterion):
            distances = np.asarray(criterion.score(encoded, block), dtype=np.float64)
            return arrays.shaped(distances, shape, known=True)

    def _queries(self) -> Queries:
        scorer, view, examples = self.scorer, self.scorer.view, self._examples
        models = functools.cache(lambda: scorer.models(self.statistics))

        def has_samples(index: int) -> bool:
            return bool(examples) and scorer.modeller.has_samples(examples[index])

        def samples(index: int) -> Array:
            if has_samples(index):
                if examples[index].is_remote and view.extractor not in examples[index].samples:
                    raise SamplesNeededError(scorer.stored.name, scorer.spec)
                return scorer.modeller.samples([examples[index]])[0].values
            if not view.density.can("draw"):
                name = examples[index].name if examples else "every item"
                raise InputError(f"{scorer.spec} needs the pixels of {name}; give the image itself")
            model = arrays.row(models(), index)
            return view.density.draw(model, _STAND_IN_SAMPLES, np.random.default_rng(0))

        return Queries(
            len(self.able), view.density, scorer.calibration, models, samples, has_samples
        )
