"""A cautious search: a weight is doubled or halved only if that helps most classes."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from semblant.components.fusion import Fusion
from semblant.scoring import examples
from semblant.scoring.examples import SearchQuery
from semblant.scoring.fuser import Fuser
from semblant.search.executor import Executor
from semblant.search.options import SearchOptions
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.labels import Labels, classes_of_items
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.arguments import check_whole
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress
from semblant_evaluation import by_study
from semblant_evaluation.tuning.report import Tuning
from semblant_evaluation.tuning.trials import ByClass, ByStudy, Trial
from semblant_studies import persistence
from semblant_studies.study import Study

_ROUNDS = 4
_FOLDS = 2
_LEAST_GAIN = 0.002


def untuned(snapshot: CollectionSnapshot) -> Tuning:
    defaults = {s.stored.name: s.view.weight(part=False) for s in snapshot.metric(()).scorers}
    return Tuning(defaults, defaults)


def tune(
    snapshot: CollectionSnapshot,
    labels: Labels | None,
    study: str | Study | None,
    scope: Array | None,
    seed: int,
    progress: Progress,
) -> Tuning:
    check_whole(seed, "the seed", 0)
    metric, found = snapshot.metric(()), untuned(snapshot)
    if len(metric.scorers) < 2:
        raise InputError("one view has no weight to tune; add more with `semblant index --view`")
    usable = metric.numbers() if scope is None else np.intersect1d(metric.numbers(), scope)
    trial: Trial
    if study is None:
        trial = ByClass(classes_of_items(snapshot, labels), usable, seed)
    else:
        trial = ByStudy(by_study.with_images(persistence.given(snapshot, study), usable), seed)
    defaults = list(found.defaults.values())
    assert metric.fuser is not None
    climb = functools.partial(
        _climb, trial, metric.fuser.fusion, metric.normalised_among(trial.numbers), defaults
    )

    def as_searched(weights: Sequence[float], queries: Array) -> Array:
        # People's distances are compared with the fused ones, which re-ranking would shuffle.
        options: SearchOptions = {"rerank": None if study is None else False, "exact": True}
        options["weights"] = dict(zip(found.defaults, weights, strict=True))
        return trial.values(_searched(snapshot, options, trial.numbers, queries), queries)

    folds = trial.groups[trial.queries] % _FOLDS
    before = as_searched(defaults, trial.queries)
    after = before.copy()
    for fold in range(_FOLDS):
        progress("Tuning", fold, _FOLDS + 1)
        blind = trial.blind(trial.groups % _FOLDS == fold)
        weights = climb(trial.queries[folds != fold], blind)
        if weights != defaults:
            after[folds == fold] = as_searched(weights, trial.queries[folds == fold])
    helped = _sure_gain(after - before, trial.groups[trial.queries]) > 0
    weights = climb(trial.queries) if helped else defaults
    progress("Tuning", _FOLDS + 1, _FOLDS + 1)
    return replace(
        found,
        weights=dict(zip(found.defaults, weights, strict=True)),
        measure=trial.measure,
        queries=len(before),
        before=float(before.mean()),
        after=float(after.mean()),
    )


def keep(snapshot: StoreSnapshot, found: Tuning, study: str | Study | None) -> None:
    name = study.name if isinstance(study, Study) else study
    for view in snapshot.manifest.views:
        view.weight = None if found.weights == found.defaults else found.weights.get(view.name)
        if view.origin != "learned":
            view.study = None if view.weight is None else name


def _searched(
    snapshot: CollectionSnapshot, options: SearchOptions, numbers: Array, rows: Array
) -> Array:
    """The distances that a search among `numbers` gives from some of them. Its own is NaN."""
    items, order = snapshot.items, np.argsort(numbers)
    given = [examples.of_item(item, items, snapshot.reader) for item in items.get(numbers[rows])]
    executor = Executor(snapshot.index(), snapshot.plan(options))
    queries = [SearchQuery([example]) for example in given]
    results = executor.run(queries, len(numbers), numbers[order])
    distances = np.full((len(rows), len(numbers)), np.nan)
    for row, result in zip(distances, results, strict=True):
        row[order[numbers[order].searchsorted(result.numbers)]] = result.distances
    return distances


def _climb(
    trial: Trial,
    fusion: Fusion,
    normalised: Sequence[Array],
    start: list[float],
    queries: Array,
    blind: Array | None = None,
) -> list[float]:
    def values(weights: Sequence[float]) -> Array:
        rows = Fuser(fusion, weights).fuse([view[queries] for view in normalised])
        rows[np.arange(len(queries)), queries] = np.nan
        if blind is not None:
            rows[:, blind] = np.nan
        return trial.values(rows, queries)

    weights, best = start, values(start)
    for _ in range(_ROUNDS):
        before = weights
        for view, factor in itertools.product(range(len(start)), (2, 0.5)):
            tried = [weight * factor if n == view else weight for n, weight in enumerate(weights)]
            found = values(tried)
            if _sure_gain(found - best, trial.groups[queries]) > _LEAST_GAIN:
                weights, best = tried, found
        if weights == before:
            break
    return weights


def _sure_gain(gains: Array, groups: Array) -> float:
    """The mean gain of a group, less two standard errors."""
    if not len(gains):
        return 0.0
    _, groups = np.unique(groups, return_inverse=True)
    means = np.bincount(groups, gains) / np.bincount(groups)
    units = means if len(means) > 2 else gains  # Two classes give no spread, so use queries.
    return float(units.mean() - 2 * units.std() / np.sqrt(max(len(units) - 1, 1)))
