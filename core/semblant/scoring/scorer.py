"""One view with one criterion: the checked way from examples and blocks to distances."""

import contextlib
import dataclasses
import functools
import math
import sys
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from semblant.components import first_stage
from semblant.components.criterion import LinearCriterion, Queries
from semblant.scoring.examples import Example
from semblant.scoring.view_files import ViewFiles
from semblant.scoring.view_models import ViewModels
from semblant.storage.cache import Prepared
from semblant.storage.cache_folder import MappedBlock, digest
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.table import Block
from semblant.storage.workspace import Workspace
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError, StoreError, blame

if TYPE_CHECKING:
    from semblant.scoring.segment import Columns

SCALE_SAMPLE = 100
"""How many items of a view's reference sample its scale is measured on."""
# From this many items on, building an index in each process takes as long as a search.
_KEPT_FROM = 4096
_LAYOUT = 2
_STAND_IN_SAMPLES = 1024
_OWN_AT_ONCE = 8


class Scorer(ViewModels):
    def __init__(
        self,
        workspace: Workspace,
        snapshot: StoreSnapshot,
        stored: StoredView,
        criterion: str | None = None,
    ) -> None:
        super().__init__(snapshot, stored, workspace.registry)
        self.view_models = self
        self.spec = criterion or self.view.default_criterion(part=False)
        self.criterion = self.view.criterion(self.spec, workspace.registry)
        self.cache, self.manifest = workspace.cache, snapshot.manifest
        self.files = ViewFiles(workspace.files, self.manifest, stored, self.table)
        self.registry = workspace.registry
        self.version = stored.calibration, stored.changed
        """New whenever the view's rows or calibration are."""
        self.extent = self.version, self.manifest.cache_watermark
        """New whenever the files of the search cache are."""
        self._latest: Prepared | None = None
        self._scoring: tuple[list[Example], QueryScorer] | None = None

    def scoring(self, examples: Sequence[Example]) -> "QueryScorer":
        """It works while this scorer lives. The last is kept, as each stage asks for the same."""
        if self._scoring is None or self._scoring[0] != list(examples):
            able, statistics = self.view_models.statistics(examples)
            # A cycle would hold the query's pixels until garbage is collected.
            owner = weakref.proxy(self)
            scoring = QueryScorer(
                owner, len(examples), able, statistics, [examples[n] for n in able]
            )
            self._scoring = list(examples), scoring
        return self._scoring[1]

    def distances(self, examples: Sequence[Example], block: Prepared) -> Array:
        """`(q, n)` to prepared models. An example that the view cannot describe has NaN."""
        return self.scoring(examples)(block)

    def own_distances(self, examples: Sequence[Example]) -> Array:
        """From each example to its own model. It is 0, unless the criterion is a likelihood."""
        return self.scoring(examples).own

    def of_items(self, numbers: Array) -> tuple[Array, "QueryScorer"]:
        """Those of some items that have a model, and their stored models as queries."""
        found, statistics = self.table.get(numbers)
        return found, QueryScorer(self, len(found), np.arange(len(found)), statistics)

    def among(self, numbers: Array) -> Array:
        """The distances `(n, n)` between items, from their stored models alone; NaN if one has none."""
        found, prepared = self.prepared_rows(numbers)
        with blame(self.criterion):
            known = self.criterion.among(prepared) if len(found) else np.empty((0, 0))
        if known is None:
            known = self.of_items(found)[1]((found, prepared))
        if len(found) == len(numbers):
            return known
        distances, able = np.full((len(numbers), len(numbers)), np.nan), np.isin(numbers, found)
        distances[np.ix_(able, able)] = known
        return distances

    @property
    def scale_sample(self) -> Array:
        """For a slow criterion, few enough items that their pairs cost no more than five shortlists."""
        shortlist = self.criterion.shortlist
        count = min(max(math.isqrt(5 * shortlist), 6), SCALE_SAMPLE) if shortlist else SCALE_SAMPLE
        return self.view_models.reference[:count]

    @property
    def typical(self) -> float:
        """The median distance between different pictures of the reference sample."""
        if (kept := self.stored.scales.get(self.spec)) is not None:
            return kept
        # The sample may have lost items since it was calibrated.
        key = "typical", self.stored.key, self.criterion
        return self.cache.get(key, lambda: _median_gap(self.among(self.scale_sample)), self.version)

    @functools.cached_property
    def columns(self) -> "Columns":
        """How a linear criterion's terms lie in float32. It is chosen once for a calibration."""
        from semblant.scoring.segment import Columns

        def choose() -> Arrays:
            sample = self.table.get(self.view_models.reference)[1]
            assert isinstance(self.criterion, LinearCriterion)
            prepared = self.prepare(sample or next(self.table.blocks()).read()[1])
            return Columns.of(prepared, self.criterion.auxiliary).as_arrays()

        def load() -> Columns:
            return Columns.from_arrays(self.files.state(self.family("columns"), (), choose)[0])

        return self.cache.get(("columns", self.stored.key, self.criterion), load, self.version)

    def embedded(self, statistics: Arrays) -> Array:
        """A vector for each model. Those of like items lie near each other."""
        from semblant.views.features import embedded

        return embedded(self.view, statistics, self.calibration)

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
        stage = self._first_stage
        found, statistics = stage.rows(self, numbers) if stage else self.table.get(numbers)
        return self._remembered((found, self.prepare(statistics)))

    def family(self, kind: str, variant: object = None) -> str:
        """The start of the names of files that are made from this calibration for this criterion."""
        criterion = self.criterion
        meaning = _LAYOUT, type(criterion).__module__, criterion, criterion.version, sys.byteorder
        family = self.files.family(f"{digest(meaning)}-{kind}")
        return family if variant is None else f"{family}-{digest(variant)}"

    @functools.cached_property
    def _first_stage(self) -> first_stage.FirstStage | None:
        stages = (stage for _, stage in first_stage.available(self.registry))
        return next((stage for stage in stages if stage.suits(self.stored.count)), None)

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


class QueryScorer:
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

    def reads_samples(self) -> bool:
        """Whether the criterion's `encode` reads the queries' samples, or keeps them for `score`."""
        queries, read = self._queries(), []

        def samples(index: int) -> Array:
            read.append(index)
            return queries.samples(index)

        with blame(self.scorer.criterion):
            encoded = self.scorer.criterion.encode(dataclasses.replace(queries, samples=samples))
        return bool(read) or not _is_plain_data(encoded)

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
            scoring = QueryScorer(self.scorer, len(few), few, statistics, self._examples[rows])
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
            return bool(examples) and scorer.view_models.has_samples(examples[index])

        def samples(index: int) -> Array:
            if has_samples(index):
                return scorer.view_models.samples([examples[index]])[0].values
            if not view.density.can("draw"):
                name = examples[index].name if examples else "every item"
                raise InputError(f"{scorer.spec} needs the pixels of {name}; give the image itself")
            model = arrays.row(models(), index)
            return view.density.draw(model, _STAND_IN_SAMPLES, np.random.default_rng(0))

        return Queries(
            len(self.able), view.density, scorer.calibration, models, samples, has_samples
        )


def _median_gap(distances: Array) -> float:
    excess = distances - distances.diagonal()[:, None]
    excess = excess[np.isfinite(excess)]
    # Not by the largest, or one outlier would make all the others copies of each other.
    large = np.quantile(np.append(excess, 0), 0.75, method="higher")
    large = large if large > 1e-9 else excess.max(initial=1e-3)
    different = excess[excess > 1e-9 * max(large, 1e-3)]
    return float(np.median(different)) if different.size else 1.0


def _is_plain_data(value: object) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return all(map(_is_plain_data, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, np.ndarray | np.generic | arrays.Sparse | arrays.Ragged | int | float)
