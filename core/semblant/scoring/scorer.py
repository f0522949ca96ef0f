"""One view's stored models, and one criterion's distances to them."""

import contextlib
import functools
import math
import sys
import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from semblant.components.criterion import LinearCriterion
from semblant.components.extractor import Samples
from semblant.scoring.examples import Example
from semblant.scoring.queries import EncodedQueries
from semblant.scoring.view_files import ViewFiles
from semblant.storage.cache import LACKING, Prepared
from semblant.storage.cache_folder import MappedBlock, NotPreparedError, digest
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.table import Block
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError, StoreError, blame
from semblant.views import selection

# From this many items on, building an index in each process takes as long as a search.
_KEPT_FROM = 4096
_LAYOUT = 2
_EXTRACT_BATCH = 16


class Scorer:
    """Statistics are stored, `models` smooths them, and `prepare` readies those for the criterion."""

    SCALE_SAMPLE = 100
    """How many items of a view's reference sample its scale is measured on."""

    def __init__(
        self, snapshot: StoreSnapshot, stored: StoredView, criterion: str | None = None
    ) -> None:
        self.registry, self.cache = snapshot.registry, snapshot.cache
        self.manifest, self.stored = snapshot.manifest, stored
        self.view = selection.build(snapshot, stored)
        if not stored.count:
            raise InputError(f"the view {stored.name} holds no image yet; run `semblant index`")
        self.table = snapshot.statistics(stored)
        self.reference, self.calibration = snapshot.calibration(stored)
        self.spec = criterion or self.view.default_criterion(part=False)
        self.criterion = self.view.criterion(self.spec, self.registry)
        self.files = ViewFiles(snapshot.workspace.files, self.manifest, stored, self.table)
        self.version = stored.calibration, stored.changed
        """It changes with the view's rows and calibration."""
        self._sources = [Scorer(snapshot, self.manifest.view(key)) for key in stored.sources]
        self._last_rows: Prepared | None = None
        self._last_queries: tuple[list[Example], EncodedQueries] | None = None

    @functools.cached_property
    def files_version(self) -> object:
        """It changes with the view's files in the search cache, and so not with each added item."""

        def content() -> str:
            return digest([block.keys for block in self.files.blocks()])

        watermark = self.manifest.cache_watermark
        keys = self.cache.get(("files", self.stored.key), content, (self.version, watermark))
        return self.stored.calibration, watermark, keys

    def can_describe(self, example: Example) -> bool:
        return self._can_compute(example) or len(self.table.get(_numbers([example]), ())[0]) > 0

    def statistics(self, examples: Sequence[Example]) -> tuple[Array, Arrays]:
        """The positions of the examples that have statistics in this view, and those as a block."""
        numbers = _numbers(examples)
        found, stored = self.table.get(numbers)
        held = np.isin(numbers, found)
        others = [n for n in np.flatnonzero(~held).tolist() if self._can_compute(examples[n])]
        blocks = [stored] if len(found) else []
        for start in range(0, len(others), _EXTRACT_BATCH):
            blocks += self._computed([examples[n] for n in others[start : start + _EXTRACT_BATCH]])
        positions = np.concatenate([np.flatnonzero(held), np.array(others, dtype=int)])
        if not blocks:
            return positions, {}
        return np.sort(positions), arrays.take(arrays.concatenate(blocks), np.argsort(positions))

    def has_samples(self, example: Example) -> bool:
        if self.view.extractor is None:
            return example.features is not None and not self._sources
        return example.image is not None or (example.text is not None and self.view.reads_text)

    def samples(self, examples: Sequence[Example]) -> list[Samples]:
        """Each example's samples. They are kept, for other views with the same extractor."""
        extractor = self.view.extractor
        for example in (example for example in examples if extractor not in example.cache.samples):
            if example.features is not None:
                example.cache.samples[extractor] = Samples(example.features)
            elif example.text is not None:
                example.cache.samples[extractor] = self.view.extract_text(example.text)
            elif extractor and extractor.query_side:
                pixels = example.pixels_at(extractor.query_side)
                example.cache.samples[extractor] = self.view.extract_query(pixels)
        if new := [example for example in examples if extractor not in example.cache.samples]:
            extracted = self.view.extract([example.pixels for example in new])
            for example, samples in zip(new, extracted, strict=True):
                example.cache.samples[extractor] = samples
        return [example.cache.samples[extractor] for example in examples]

    def models(self, statistics: Arrays) -> Arrays:
        return self.view.smooth(statistics, self.calibration)

    def embedded(self, statistics: Arrays) -> Array:
        """A vector for each model. Those of similar pictures lie near each other."""
        return self.view.embed(statistics, self.calibration)

    def prepare(self, statistics: Arrays) -> Arrays:
        if not statistics:
            return {}
        models = self.models(statistics)
        with blame(self.criterion):
            return self.criterion.prepare(models, self.calibration)

    def encode(self, examples: Sequence[Example]) -> EncodedQueries:
        """Valid while this scorer lives. The last batch is kept, as each stage asks for the same."""
        if self._last_queries is None or self._last_queries[0] != list(examples):
            able, statistics = self.statistics(examples)
            # A reference cycle would hold the query's pixels until garbage is collected.
            owner, described = weakref.proxy(self), [examples[n] for n in able]
            encoded = EncodedQueries(owner, len(examples), able, statistics, described)
            self._last_queries = list(examples), encoded
        return self._last_queries[1]

    def encode_items(self, numbers: Array) -> tuple[Array, EncodedQueries]:
        """Those of some items that have a model, and their stored models as queries."""
        found, statistics = self.table.get(numbers)
        return found, EncodedQueries(self, len(found), np.arange(len(found)), statistics)

    def distances(self, examples: Sequence[Example], block: Prepared) -> Array:
        """`(q, n)` to prepared models. An example that the view cannot describe has NaN."""
        return self.encode(examples).distances(block)

    def own_distances(self, examples: Sequence[Example]) -> Array:
        """From each example to its own model. It is 0, unless the criterion is a likelihood."""
        return self.encode(examples).own_distances

    def among(self, numbers: Array) -> Array:
        """The distances `(n, n)` between items, from their stored models alone; NaN if one has none."""
        found, prepared = self.prepared_rows(numbers)
        with blame(self.criterion):
            known = self.criterion.among(prepared) if len(found) else np.empty((0, 0))
        if known is None:
            known = self.encode_items(found)[1].distances((found, prepared))
        if len(found) == len(numbers):
            return known
        distances, able = np.full((len(numbers), len(numbers)), np.nan), np.isin(numbers, found)
        distances[np.ix_(able, able)] = known
        return distances

    @property
    def scale_sample(self) -> Array:
        """For a slow criterion, few enough items that their pairs cost no more than five shortlists."""
        shortlist, sample = self.criterion.shortlist, self.reference[: self.SCALE_SAMPLE]
        return sample[: max(math.isqrt(5 * shortlist), 6)] if shortlist else sample

    @property
    def typical(self) -> float:
        """The median distance between different pictures of the reference sample."""
        if (kept := self.stored.scales.get(self.spec)) is not None:
            return kept
        # The sample may have lost items since it was calibrated.
        key = "typical", self.stored.key, self.criterion
        return self.cache.get(key, lambda: _median_gap(self.among(self.scale_sample)), self.version)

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
            with contextlib.suppress(NotPreparedError):
                return self.cache.get((key, "mapped"), lambda: self.keep(block)).read()
            if (lacking := LACKING.get()) is not None:
                lacking.append(block.index)
        return self._remembered(self.cache.get(key, made))

    def keep(self, block: Block) -> MappedBlock:
        """The prepared block in the search cache, where it is written if need be."""

        def write(path: Path) -> None:
            MappedBlock.write(path, self._prepared(block))

        return self.files.one(self._family_of(block), block.keys, write, MappedBlock)

    def prepared_rows(self, numbers: Array) -> Prepared:
        if self._last_rows and len(numbers):
            held, prepared = self._last_rows
            rows = held.searchsorted(numbers)
            if np.array_equal(held.take(rows, mode="clip"), numbers):
                return numbers, arrays.take(prepared, rows)
        found, statistics = self.table.get(numbers)
        return self._remembered((found, self.prepare(statistics)))

    def family(self, kind: str, variant: object = None) -> str:
        """The start of the names of files that are made from this calibration for this criterion."""
        criterion = self.criterion
        meaning = _LAYOUT, type(criterion).__module__, criterion, criterion.version, sys.byteorder
        family = self.files.family(f"{digest(meaning)}-{kind}")
        return family if variant is None else f"{family}-{digest(variant)}"

    def _family_of(self, block: Block) -> str:
        return self.family(f"block{block.index}-")

    def _prepared(self, block: Block) -> Prepared:
        numbers, statistics = block.read()
        # A copy, as the cache outlives the snapshot that the block's memory belongs to.
        return numbers, self.prepare(arrays.concatenate([statistics]))

    def _remembered(self, prepared: Prepared) -> Prepared:
        """Keep a linear criterion's prepared rows, as the next stage asks for a subset of them."""
        numbers, is_linear = prepared[0], isinstance(self.criterion, LinearCriterion)
        if is_linear and len(numbers) and (np.diff(numbers) > 0).all():
            self._last_rows = prepared
        return prepared

    def _can_compute(self, example: Example) -> bool:
        if self.stored.key in example.cache.statistics:
            return True
        if self._sources:
            return all(source.can_describe(example) for source in self._sources)
        return self.has_samples(example)

    def _computed(self, examples: Sequence[Example]) -> list[Arrays]:
        key = self.stored.key
        new = [example for example in examples if key not in example.cache.statistics]
        if new and self._sources:
            parts = [source.statistics(examples)[1] for source in self._sources]
            return [self.view.derive(parts)]
        for example, samples in zip(new, self.samples(new), strict=True):
            if example.region and self.view.density.can("fit_region"):
                whole = replace(example, region=None).pixels
                example.cache.statistics[key] = self.view.fit_region(samples, whole, example.region)
            else:
                example.cache.statistics[key] = self.view.fit(samples)
        blocks = [example.cache.statistics[key] for example in examples]
        for found in map(arrays.layout, blocks):
            if found != self.stored.layout:
                raise InputError(
                    f"the view {self.stored.name} holds {self.stored.layout}, and the query is "
                    f"{found}; give features like its own, or choose another view"
                )
        return blocks


def _numbers(examples: Sequence[Example]) -> Array:
    return np.array([e.item.number if e.item and e.is_stored else -1 for e in examples])


def _median_gap(distances: Array) -> float:
    excess = distances - distances.diagonal()[:, None]
    excess = excess[np.isfinite(excess)]
    # Copies are told by the upper quartile, since beside one outlier all others would seem so.
    large = np.quantile(np.append(excess, 0), 0.75, method="higher")
    large = large if large > 1e-9 else excess.max(initial=1e-3)
    different = excess[excess > 1e-9 * max(large, 1e-3)]
    return float(np.median(different)) if different.size else 1.0
