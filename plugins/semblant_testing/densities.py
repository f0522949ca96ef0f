"""The rules for a density, and for each capability that it has."""

import numpy as np

from semblant import Density, Registry
from semblant.utils import arrays
from semblant_testing import components
from semblant_testing.modelling import Modelled, calibrated, view_with
from semblant_testing.rules import (
    blocks_of,
    read_only,
    require,
    require_blockwise,
    require_repeatable,
    require_shape,
    rule,
    stored,
)
from semblant_testing.trial import Trial

_BY_ROW = "work on each row by itself, and leave what they share to `calibrate`"


def check(trial: Trial[Density]) -> None:
    view = view_with(trial.component, trial.component.family or trial.entry.name, trial)
    assert view.extractor is not None
    components.check_spec(view.density, trial.entry)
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
    view, statistics, calibration = modelled.view, modelled.statistics, modelled.calibration

    def smoothed(rows: slice) -> arrays.Arrays:
        return read_only(view.smooth(arrays.take(statistics, rows), calibration))

    require_blockwise(smoothed, modelled.models, _BY_ROW)
    is_ragged = any(isinstance(array, arrays.Ragged) for array in modelled.models.values())
    if view.density.can("embed") or not is_ragged:
        with rule("`embed` gives a finite vector for each model", "return (n, d)"):
            vectors = view.embed(statistics, calibration)
            require_shape(vectors, (len(modelled.samples), vectors.shape[1]))
        require_blockwise(lambda r: view.density.embed(smoothed(r), calibration), vectors, _BY_ROW)


def _check_log_density(modelled: Modelled) -> None:
    density, models = modelled.view.density, modelled.models
    samples = read_only(np.vstack([values[:3] for values in modelled.samples]))
    with rule("`log_density` is finite, as (n, m)", "give every model a floor in `smooth`"):
        logs = density.log_density(models, samples)
        require_shape(logs, (len(modelled.samples), len(samples)))
        arrays.check_numeric({"the logs": logs})
    require_repeatable(lambda: density.log_density(models, samples))
    require_blockwise(
        lambda rows: density.log_density(arrays.take(models, rows), samples[:5]),
        logs[:, :5],
        _BY_ROW,
    )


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
