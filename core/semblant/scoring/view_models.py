"""The statistics of examples in one view: stored if they can be, and otherwise computed."""

from collections.abc import Sequence

import numpy as np

from semblant.components.extractor import Samples
from semblant.plugins.registry import Registry
from semblant.scoring.examples import Example
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError
from semblant.views import selection
from semblant.views.learned import LearnedView

_EXTRACT_BATCH = 16


class ViewModels:
    def __init__(self, snapshot: StoreSnapshot, stored: StoredView, registry: Registry) -> None:
        self.stored = stored
        self.view = selection.build(snapshot, stored, registry)
        if not stored.count:
            raise InputError(f"the view {stored.name} holds no image yet; run `semblant index`")
        self.table = snapshot.statistics(stored)
        self.reference, self.calibration = snapshot.calibration(stored)
        self._sources = [
            ViewModels(snapshot, snapshot.manifest.view(k), registry) for k in stored.sources
        ]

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
        positions = np.r_[np.flatnonzero(held), np.array(others, dtype=int)]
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
        for example in (example for example in examples if extractor not in example.samples):
            if example.features is not None:
                example.samples[extractor] = Samples(example.features)
            elif example.text is not None:
                example.samples[extractor] = self.view.extract_text(example.text)
            elif extractor and extractor.query_side:
                pixels = example.pixels_at(extractor.query_side)
                example.samples[extractor] = self.view.extract_query(pixels)
        if new := [example for example in examples if extractor not in example.samples]:
            extracted = self.view.extract([example.pixels for example in new])
            for example, samples in zip(new, extracted, strict=True):
                example.samples[extractor] = samples
        return [example.samples[extractor] for example in examples]

    def _can_compute(self, example: Example) -> bool:
        if self.stored.key in example.fitted:
            return True
        if self._sources:
            return all(source.can_describe(example) for source in self._sources)
        return self.has_samples(example)

    def _computed(self, examples: Sequence[Example]) -> list[Arrays]:
        key = self.stored.key
        new = [example for example in examples if key not in example.fitted]
        if new and isinstance(self.view, LearnedView):
            return [self.view.derive([source.statistics(examples)[1] for source in self._sources])]
        for example, samples in zip(new, self.samples(new), strict=True):
            example.fitted[key] = self.view.fit(samples)
        blocks = [example.fitted[key] for example in examples]
        for found in map(arrays.layout, blocks):
            if found != self.stored.layout:
                raise InputError(
                    f"the view {self.stored.name} holds {self.stored.layout}, and the query is "
                    f"{found}; give features like its own, or choose another view"
                )
        return blocks


def _numbers(examples: Sequence[Example]) -> Array:
    return np.array([e.item.number if e.item and e.is_stored else -1 for e in examples])
