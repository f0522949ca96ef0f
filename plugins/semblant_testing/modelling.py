"""The pictures as one density's models, for the checks of densities and criteria."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from semblant import Criterion, Density, Domain, Extractor, Pixels, Queries, Samples, View
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError, SemblantError, SpecError, blame
from semblant_testing import pictures
from semblant_testing.rules import read_only, require, require_repeatable, rule, stored
from semblant_testing.trial import Trial

ALL = slice(None)


@dataclass(frozen=True)
class Modelled:
    """A small collection, all of it read-only. The `ordinary` pictures come first."""

    view: View
    samples: list[Array]
    statistics: Arrays
    calibration: Arrays
    models: Arrays
    ordinary: slice

    @classmethod
    def of(cls, view: View) -> "Modelled":
        usual = pictures.ordinary()
        images = usual | pictures.awkward()
        extracted = [
            replace(s, values=read_only(s.values)) for s in view.extract([*images.values()])
        ]
        samples = [found.values for found in extracted]
        if view.needs_training:
            untrained, few = view, samples[len(usual) + 3]
            with rule("`train` works on any samples", "allow for fewer than it would like"):
                untrained.train([few], 1).fit(extracted[0])
                view = untrained.train(samples, len(samples))
            require_repeatable(lambda: untrained.train(samples, len(samples)).trained)
            view = replace(view, trained=stored(view.trained or {}))
        fitted: list[Arrays] = []
        for name, values in zip(images, extracted, strict=True):
            with rule("any samples give finite statistics", "guard divisions and logs", on=name):
                fitted.append(view.fit(values))
            with rule("all statistics have one layout", "fix each array's type and shape", on=name):
                first, last = arrays.layout(fitted[0]), arrays.layout(fitted[-1])
                require(first == last, f"it gave {last} after {first}")
        require_repeatable(lambda: view.fit(extracted[0]))
        statistics = stored(arrays.concatenate(fitted))
        return cls(view, samples, statistics, *calibrated(view, statistics), slice(len(usual)))

    def queries(self, rows: slice = ALL) -> Queries:
        samples, models = self.samples[rows], read_only(arrays.take(self.models, rows))
        density = self.view.density
        return Queries(len(samples), density, self.calibration, lambda: models, samples.__getitem__)

    def prepared(self, criterion: Criterion, rows: slice = ALL) -> Arrays:
        """Read-only, as every search shares it."""
        models = read_only(arrays.take(self.models, rows))
        return read_only(criterion.prepare(models, self.calibration))

    def distances(self, criterion: Criterion, asked: slice = ALL, held: slice = ALL) -> Array:
        encoded = criterion.encode(self.queries(asked))
        return criterion.score(encoded, self.prepared(criterion, held))


def calibrated(view: View, statistics: Arrays, on: str = "") -> tuple[Arrays, Arrays]:
    """The calibration of a block, and its models."""
    with rule("any collection gives finite models", "guard divisions and logs", on=on):
        calibration = stored(view.calibrate(statistics))
        return calibration, read_only(view.smooth(statistics, calibration))


def view_with(density: Density, family: str, trial: Trial[Any]) -> View:
    """With the extractor that was named, or else with the first one that the density takes."""
    refusal = None
    for extractor in _extractors(trial):
        with rule("`adapt` gives a density, or raises SpecError", "return self, or a copy of it"):
            try:
                with blame(density):
                    adapted = density.adapt(extractor.domain)
            except SpecError as error:
                refusal = error
                continue
            require(type(adapted) is type(density), f"it gave {adapted!r}")
            return View(family, "", extractor, adapted, family)
    raise InputError(f"{density!r} takes no extractor at hand ({refusal}); name one as extractor=")


class _Colours(Extractor):
    @property
    def domain(self) -> Domain:
        return Domain(dimensions=3, low=0, high=256)

    def extract(self, image: Pixels) -> Samples:
        colours = image.rgb[::2, ::2]
        positions = 2 * np.indices(colours.shape[:2])[::-1].reshape(2, -1).T + 0.5
        return Samples(colours.reshape(-1, 3).astype("float32"), positions)


def _extractors(trial: Trial[Any]) -> Iterator[Extractor]:
    if trial.extractor:
        yield trial.registry.extractors.build(trial.extractor).fetch()
        return
    yield _Colours()
    for name in trial.registry.extractors.names():
        with contextlib.suppress(SemblantError):
            extractor = trial.registry.extractors.build(name)
            if type(extractor).fetch is Extractor.fetch:  # Nothing is downloaded unasked.
                yield extractor
