"""The rules for a density, and for each capability that it has."""

import numpy as np

from semblant.components.density import Density
from semblant.plugins.registry import Registry
from semblant.utils import arrays
from semblant.views.features import embedded
from semblant_testing import components
from semblant_testing.modelling import Modelled, calibrated, view_with
from semblant_testing.rules import (
    ROUNDING,
    blocks_of,
    read_only,
    require,
    require_repeatable,
    require_same,
    require_shape,
    rule,
    stored,
)
from semblant_testing.trial import Trial

_BY_ROW = "work on each row by itself, and leave what they share to `calibrate`"


def check(trial: Trial[Density]) -> None:
    family = trial.component.family or (trial.entry.name if trial.entry else "")
    view = view_with(trial.component, family, trial)
    assert view.extractor is not None
    components.check_spec(view.density)
    with rule("adapting twice changes nothing", "keep the settings that are filled in already"):
        again = view.density.adapt(view.extractor.domain)
        require(again == view.density, f"it gave {again!r} after {view.density!r}")
    modelled = Modelled.of(view)
    require_repeatable(lambda: view.calibrate(modelled.statistics))
    require_repeatable(lambda: view.smooth(modelled.statistics, modelled.calibration))
    flat = slice(modelled.ordinary.stop, modelled.ordinary.stop + 1)
    calibrated(view, arrays.take(modelled.statistics, flat), on="one flat image alone")
    _check_blocks(modelled)
    if view.density.can("log_density"):
        _check_log_density(modelled)
    if view.density.can("draw"):
        _check_draw(modelled)
    if view.density.can("pool"):
        _check_pool(modelled)
    _check_criteria(modelled, trial.registry)


def _check_blocks(modelled: Modelled) -> None:
    view, calibration = modelled.view, modelled.calibration
    is_ragged = any(isinstance(array, arrays.Ragged) for array in modelled.models.values())
    vectors = None
    if view.density.can("embed") or not is_ragged:
        with rule("`embed` gives a finite vector for each model", "return (n, d)"):
            vectors = embedded(view, modelled.statistics, calibration)
            require_shape(vectors, (len(modelled.samples), vectors.shape[1]))
    with rule("results do not depend on block size", _BY_ROW):
        for rows in blocks_of(len(modelled.samples)):
            models = view.smooth(arrays.take(modelled.statistics, rows), calibration)
            require_same(models, arrays.take(modelled.models, rows), ROUNDING)
            if vectors is not None:
                found = view.density.embed(read_only(models), calibration)
                require_same(found, vectors[rows], ROUNDING)


def _check_log_density(modelled: Modelled) -> None:
    density, models = modelled.view.density, modelled.models
    samples = read_only(np.vstack([values[:3] for values in modelled.samples]))
    with rule("`log_density` is finite, as (n, m)", "give every model a floor in `smooth`"):
        logs = density.log_density(models, samples)
        require_shape(logs, (len(modelled.samples), len(samples)))
        arrays.check_numeric({"the logs": logs})
    require_repeatable(lambda: density.log_density(models, samples))
    with rule("results do not depend on block size", _BY_ROW):
        for rows in blocks_of(len(logs)):
            found = density.log_density(arrays.take(models, rows), samples[:5])
            require_same(found, logs[rows, :5], ROUNDING)


def _check_draw(modelled: Modelled) -> None:
    def draw(index: int) -> arrays.Array:
        model = arrays.row(modelled.models, index)
        return modelled.view.density.draw(model, 7, np.random.default_rng(0))

    with rule("`draw` gives finite samples, like the extractor's", "return (count, d)"):
        for index, samples in enumerate(modelled.samples):
            require_shape(draw(index), (7, samples.shape[1]))
            arrays.check_numeric({"the samples": draw(index)})
    require_repeatable(lambda: draw(0))


def _check_pool(modelled: Modelled) -> None:
    view, statistics = modelled.view, modelled.statistics
    with rule("`pool` gives statistics like those of `fit`", "return one model, not a block"):
        for rows in blocks_of(len(modelled.samples)):
            pooled = stored(arrays.as_block(view.density.pool(arrays.take(statistics, rows))))
            shapes = [{name: a.shape[1:] for name, a in b.items()} for b in (pooled, statistics)]
            require(shapes[0] == shapes[1], f"it gave {shapes[0]}, not {shapes[1]}")
            view.smooth(pooled, modelled.calibration)
    require_repeatable(lambda: view.density.pool(statistics))


def _check_criteria(modelled: Modelled, registry: Registry) -> None:
    view, few = modelled.view, slice(2)
    density = view.density
    defaults = [density.whole_criterion] + [density.part_criterion] * density.finds_parts
    remedy = "write `log_density`, or set `whole_criterion` and `part_criterion`"
    for spec in defaults:
        with rule("its default criteria work on it", remedy):
            require(view.takes(spec, registry), f"{spec} does not")
    for spec in (*defaults, *view.criteria(registry)):
        with rule("its family's criteria can score it", "hold the arrays that they read", on=spec):
            distances = modelled.distances(view.criterion(spec, registry), few, few)
            require(np.min(distances) > -np.inf, "that gave NaN or minus infinity")
