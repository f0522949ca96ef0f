"""A view: an extractor with a density, and the checked way to call them."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from semblant.components.component import Component
from semblant.components.criterion import Criterion
from semblant.components.density import Density
from semblant.components.extractor import Extractor, Samples
from semblant.components.pixels import Pixels
from semblant.plugins import settings, specs
from semblant.plugins.catalogue import Registration
from semblant.plugins.registry import Registry
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import SpecError, blame

TRAINING_SAMPLES = 100_000


@dataclass(frozen=True)
class View:
    """An extractor with a density. A view of the caller's own features has no extractor."""

    name: str
    """The spec with only the settings that are not defaults, or a name that the user chose."""
    spec: str
    """The spec with every setting written out."""
    extractor: Extractor | None
    density: Density
    family: str
    trained: Arrays | None = field(default=None, compare=False, repr=False, kw_only=True)
    """What the density's `train` gave, once it has."""

    @classmethod
    @functools.lru_cache(maxsize=64)
    def parse(cls, text: str, registry: Registry) -> "View":
        """The view that `extractor/density` names. A pair that cannot work is refused."""
        parts = specs.parse_parts(text)
        if len(parts) != 2:
            raise SpecError(f"{text!r} is no view; write extractor/density, as in yuv/histogram")
        first, second = parts
        extractor, plain = registry.extractors.build(first), registry.densities.build(second)
        try:
            with blame(plain):
                density = plain.adapt(extractor.domain)
        except SpecError as error:
            others = ", ".join(registry.densities_for(extractor))
            raise SpecError(f"{text}: {error}; {first.name} pairs with {others}") from None
        brief = settings.written(first.name, extractor), settings.written(second.name, plain)
        full = [
            settings.written(part.name, component, every=True)
            for part, component in ((first, extractor), (second, density))
        ]
        return cls(
            "/".join(map(str, brief)),
            "/".join(map(str, full)),
            extractor,
            density,
            density.family or second.name,
        )

    @classmethod
    @functools.lru_cache(maxsize=64)
    def supplied(cls, name: str, density: str, registry: Registry) -> "View":
        """A view whose samples or statistics come from the caller."""
        spec = specs.parse(density)
        built = registry.densities.build(spec).adapt(None)
        full = settings.written(spec.name, built, every=True)
        return cls(name, str(full), None, built, built.family or spec.name)

    @property
    def components(self) -> list[Component]:
        return [part for part in (self.extractor, self.density) if part is not None]

    @property
    def versions(self) -> list[int]:
        return [component.version for component in self.components]

    def extract(self, images: Sequence[Pixels]) -> list[Samples]:
        assert self.extractor is not None
        with blame(self.extractor):
            found = self.extractor.extract_batch(images)
            return [_checked(s, image.size) for image, s in zip(images, found, strict=True)]

    def extract_query(self, image: Pixels) -> Samples:
        assert self.extractor is not None
        with blame(self.extractor):
            return _checked(self.extractor.extract_query(image), image.size)

    def extract_text(self, text: str) -> Samples:
        assert self.extractor is not None
        with blame(self.extractor):
            return _checked(self.extractor.extract_text([text]))

    @property
    def needs_training(self) -> bool:
        return self.trained is None and self.density.can("train")

    def train(self, sets: Iterable[Array], count: int) -> "View":
        """With its density trained on an equal share of each of `count` images' samples."""
        random, share = np.random.default_rng(0), max(1, TRAINING_SAMPLES // count)
        if not (drawn := [own[random.permutation(len(own))[:share]] for own in sets]):
            return self
        with blame(self.density):
            trained = self.density.train(np.concatenate(drawn), 0)
            arrays.check_numeric(trained)
        return replace(self, trained=trained)

    def fit_region(self, crop: Samples, whole: Pixels, region: Sequence[int]) -> Arrays:
        """As `fit`, for a region that the density models in its picture."""
        [samples], box = self.extract([whole]), np.divide(region, whole.full_size * 2)
        with blame(self.density):
            return arrays.as_block(self.density.fit_region(crop, samples, box))

    def fit(self, samples: Samples | Array) -> Arrays:
        """The statistics of one image's samples, as a block of one."""
        whole = samples if isinstance(samples, Samples) else Samples(samples)
        with blame(self.density):
            if self.needs_training:
                raise SpecError(f"{self.name} is not trained yet; give it images or samples first")
            statistics = arrays.as_block(
                self.density.fit_samples(whole)
                if self.trained is None
                else self.density.fit_trained(whole, self.trained)
            )
            arrays.check_numeric(statistics)
            if {len(array) for array in statistics.values()} != {1}:
                raise ValueError("it returned no array, or the rows of several images")
            return statistics

    def derive(self, statistics: Sequence[Arrays]) -> Arrays:
        """A learned view's block, from the same items' block in each of its sources."""
        raise NotImplementedError

    def calibrate(self, statistics: Arrays) -> Arrays:
        with blame(self.density):
            calibration = self.density.calibrate(statistics)
            arrays.check_numeric(calibration)
            return calibration

    def smooth(self, statistics: Arrays, calibration: Arrays) -> Arrays:
        with blame(self.density):
            models = self.density.smooth(statistics, calibration)
            arrays.check_numeric(models)
            return models

    def embed(self, statistics: Arrays, calibration: Arrays) -> Array:
        """A vector for each model. Those of similar pictures lie near each other."""
        models = self.smooth(statistics, calibration)
        with blame(self.density):
            vectors = np.asarray(self.density.embed(models, calibration), dtype=float)
            if vectors.ndim != 2 or not np.isfinite(vectors).all():
                raise ValueError(f"it embedded models with NaN, or in the shape {vectors.shape}")
            return vectors

    def criteria(self, registry: Registry) -> list[str]:
        """The names of those that work on it."""
        return [name for name in registry.criteria.names() if self.takes(name, registry)]

    @property
    def reads_text(self) -> bool:
        return self.extractor is not None and self.extractor.reads_text

    @property
    def is_slow(self) -> bool:
        return self.extractor is not None and self.extractor.is_slow

    def finds(self, *, part: bool) -> bool:
        """Whether a search that names no view uses this one."""
        if not part:
            return self.density.finds_wholes
        return self.density.finds_parts and (self.extractor is None or self.extractor.finds_parts)

    def weight(self, *, part: bool) -> float:
        if part:
            return self.density.part_weight
        return self.extractor.weight if self.extractor else 1.0

    def takes(self, criterion: str, registry: Registry) -> bool:
        name = specs.parse(criterion).name
        return registry.criterion_for(name, type(self.density), self.family) is not None

    def default_criterion(self, *, part: bool) -> str:
        return self.density.part_criterion if part else self.density.whole_criterion

    def criterion(self, text: str, registry: Registry) -> Criterion:
        """The criterion that `text` names, as written for this view's density."""
        spec = specs.parse(text)
        entry = registry.criterion_for(spec.name, type(self.density), self.family)
        if entry is None:
            working = self.criteria(registry)
            raise SpecError(
                f"the criterion {spec.name} does not work on {self.name}; use {', '.join(working)}"
            )
        return _criterion(entry, text)


@functools.lru_cache(maxsize=64)
def _criterion(entry: Registration[Criterion], text: str) -> Criterion:
    return entry.build(specs.parse(text))


def _checked(found: Samples | Array, size: tuple[int, int] | None = None) -> Samples:
    samples = found if isinstance(found, Samples) else Samples(np.asarray(found))
    if samples.values.ndim != 2 or samples.values.size == 0:
        raise ValueError(f"it returned samples of shape {samples.values.shape}, not (n, d)")
    arrays.check_numeric({"the samples": samples.values})
    if samples.positions is not None and np.shape(samples.positions) != (len(samples.values), 2):
        raise ValueError(
            f"it returned positions of shape {np.shape(samples.positions)}, not (n, 2)"
        )
    return samples if samples.size else replace(samples, size=size)
