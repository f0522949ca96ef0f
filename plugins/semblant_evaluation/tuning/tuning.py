"""`Collection.tune`. It doubles or halves one weight at a time, if that helps most classes."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from semblant import (
    Collection,
    CollectionSnapshot,
    Labels,
    Metric,
    Named,
    SearchOptions,
    SearchQuery,
)
from semblant.utils.arguments import check_whole
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress, quiet
from semblant_evaluation.tuning.report import Tuning
from semblant_evaluation.tuning.trials import ByClass, ByStudy, Trial
from semblant_studies import Study, study_of
from semblant_tables import classes_of_items

_ROUNDS = 4
_FOLDS = 2
_LEAST_GAIN = 0.002


def tune(
    collection: Collection,
    *,
    labels: Labels | None = None,
    study: str | Study | None = None,
    within: Named | None = None,
    where: str | None = None,
    reset: bool = False,
    seed: int = 0,
    progress: Progress = quiet,
) -> Tuning:
    """Learn the default views' weights from `labels`, a `study`, or else the folders.

    They are kept only if they do better on held-out queries. `reset` forgets them instead.
    """
    if labels is not None and study is not None:
        raise InputError("labels and a study are two sources of truth; give one")
    if reset and any(given is not None for given in (labels, study, within, where)):
        raise InputError(
            "a reset learns nothing; leave out --labels, --study, --within and --where"
        )
    check_whole(seed, "the seed", 0)
    chosen = None if study is None else study_of(collection, study)
    with collection.snapshot() as snapshot:
        metric = _untuned(snapshot).metric(())
        defaults = {s.stored.name: w for s, w in zip(metric.scorers, metric.weights, strict=True)}
        found = Tuning(defaults, defaults)
        if not reset:
            trial = _trial(snapshot, metric, labels, chosen, snapshot.scope(within, where), seed)
            found = _tuned(snapshot, metric, trial, defaults, progress)

    def keep(snapshot: CollectionSnapshot) -> None:
        for view in snapshot.manifest.views:
            view.weight = None if found.weights == defaults else found.weights.get(view.name)
            if view.origin != "learned":
                view.study = None if view.weight is None or chosen is None else chosen.name

    collection.write(keep)
    return found


def _untuned(snapshot: CollectionSnapshot) -> CollectionSnapshot:
    """A draft without the weights of an earlier tuning."""
    draft = CollectionSnapshot.draft_of(snapshot)
    for view in draft.manifest.views:
        view.weight = None
    return draft


def _trial(
    snapshot: CollectionSnapshot,
    metric: Metric,
    labels: Labels | None,
    study: Study | None,
    scope: Array | None,
    seed: int,
) -> Trial:
    if len(metric.scorers) < 2:
        raise InputError("one view has no weight to tune; add more with `semblant index --view`")
    usable = metric.numbers() if scope is None else np.intersect1d(metric.numbers(), scope)
    if study is None:
        return ByClass(classes_of_items(snapshot, labels), usable, seed)
    return ByStudy(study.with_images(usable), seed)


def _tuned(
    snapshot: CollectionSnapshot,
    metric: Metric,
    trial: Trial,
    by_view: dict[str, float],
    progress: Progress,
) -> Tuning:
    """The weights that cross-validation supports."""
    defaults, normalised = list(by_view.values()), metric.normalised_among(trial.numbers)
    climb = functools.partial(_climb, trial, metric, normalised, defaults)

    def as_searched(weights: Sequence[float], queries: Array) -> Array:
        # People's distances are compared with the fused ones, which re-ranking would shuffle.
        options: SearchOptions = {
            "rerank": False if isinstance(trial, ByStudy) else None,
            "exact": True,
        }
        options["weights"] = dict(zip(by_view, weights, strict=True))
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
    helped = _gain_lower_bound(after - before, trial.groups[trial.queries]) > 0
    weights = climb(trial.queries) if helped else defaults
    progress("Tuning", _FOLDS + 1, _FOLDS + 1)
    tuned = dict(zip(by_view, weights, strict=True))
    means = float(before.mean()), float(after.mean())
    return Tuning(by_view, tuned, trial.measure, len(before), *means)


def _searched(
    snapshot: CollectionSnapshot, options: SearchOptions, numbers: Array, rows: Array
) -> Array:
    """The distances that a search among `numbers` gives from some of them. Its own is NaN."""
    order, examples = np.argsort(numbers), snapshot.examples_of(snapshot.items.get(numbers[rows]))
    queries = [SearchQuery([example]) for example in examples]
    results = snapshot.run(snapshot.plan(options), queries, len(numbers), numbers[order])
    distances = np.full((len(rows), len(numbers)), np.nan)
    for row, result in zip(distances, results, strict=True):
        row[order[numbers[order].searchsorted(result.numbers)]] = result.distances
    return distances


def _climb(
    trial: Trial,
    metric: Metric,
    normalised: Sequence[Array],
    start: list[float],
    queries: Array,
    blind: Array | None = None,
) -> list[float]:
    def values(weights: Sequence[float]) -> Array:
        rows = metric.fuse([view[queries] for view in normalised], weights)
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
            if _gain_lower_bound(found - best, trial.groups[queries]) > _LEAST_GAIN:
                weights, best = tried, found
        if weights == before:
            break
    return weights


def _gain_lower_bound(gains: Array, groups: Array) -> float:
    """The mean gain of a group, less two standard errors."""
    if not len(gains):
        return 0.0
    _, groups = np.unique(groups, return_inverse=True)
    means = np.bincount(groups, gains) / np.bincount(groups)
    units = means if len(means) > 2 else gains  # Two classes give no spread, so use queries.
    return float(units.mean() - 2 * units.std() / np.sqrt(max(len(units) - 1, 1)))
