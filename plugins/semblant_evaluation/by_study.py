"""How well a machine's distances follow a study (Squire, sections 3.2 and 5)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semblant.components.clusterer import DEFAULT_CLUSTERER, Objects
from semblant.plugins.registry import Registry
from semblant.scoring.metric import Metric
from semblant.search.snapshot import CollectionSnapshot
from semblant.utils.arguments import check_text, check_whole
from semblant.utils.arrays import Array
from semblant.utils.distances import check_side
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress, Row
from semblant_analysis.clustering import grouping, spaces
from semblant_evaluation import statistics
from semblant_evaluation.fit import Fit
from semblant_evaluation.study_report import StudyEvaluation
from semblant_studies import measures
from semblant_studies.agreement.measuring import DEFAULT_MEASURE, panel_of
from semblant_studies.agreement.panel import Panel
from semblant_studies.agreement.ratings import Raters
from semblant_studies.learning import provenance
from semblant_studies.measures import known_mean, or_none
from semblant_studies.study import Study

# Of the way from chance to 1. A share of less would be mostly the error of what it is of.
_LEAST_WHOLE = 0.05


class _System(NamedTuple):
    row: Row
    replicates: Array
    """Of its leading measure: a value for each subject, or a pseudo-value for each item."""
    by_subject: dict[str, Array]
    specs: list[Row]


def with_images(study: Study, scope: Array | None = None) -> Study:
    """The part of a study whose items have an image in the collection, and in `scope`."""
    shown = study.among(study.numbers >= 0 if scope is None else np.isin(study.numbers, scope))
    if len(shown.items) < 3:
        raise InputError(
            f"only {len(shown.items)} of the {len(study.items)} items of {study.name} have a usable "
            "image; index their folder"
        )
    return shown


def evaluate(
    snapshot: CollectionSnapshot,
    study: Study,
    metrics: Sequence[Metric],
    *,
    specs: Sequence[str],
    k: int | None,
    clusterer: str,
    seed: int,
    progress: Progress,
) -> StudyEvaluation:
    check_side(len(study.items))
    registry, is_sorts = snapshot.registry, study.kind == "sorts"
    check_text(clusterer, "the clusterer")
    check_whole(k, "k")
    check_whole(seed, "the seed", 0)
    if not is_sorts and (specs or k or clusterer != DEFAULT_CLUSTERER):
        raise InputError(
            f"{study.name} holds {study.kind}, so nothing is clustered; "
            "leave out --measure, -k and --clusterer"
        )
    specs = specs or [DEFAULT_MEASURE]
    groups = (k or study.usual_groups) if is_sorts else None
    panel, fit = panel_of(study, specs[0], registry, seed, progress), Fit(study)
    low, high = panel.ceiling()
    people, ceiling, no_share = _wholes(panel, seed)
    found = []
    for done, metric in enumerate(metrics, start=1):
        space = spaces.ViewSpace(snapshot, metric, study.numbers)
        objects = space.objects(np.arange(len(study.items)))
        figures, each = fit.figures(objects.distances), {}
        if groups:
            each = _with_subjects(study, objects, groups, clusterer, specs, registry, seed)
            replicates, means = each[specs[0]], {s: known_mean(own) for s, own in each.items()}
            score = means[specs[0]]
            lead = means | _spread(replicates, seed)
            lead |= {"people": panel.mean(), "share": _share(score, people, 0)}
        else:
            replicates = fit.pseudo_values(objects.distances)
            measure, score = next(iter(figures.items()))
            lead = {measure: score} | _interval(replicates, 0 if measure == "accuracy" else -1)
        if isinstance(panel, Raters) and len(study.subjects) > 1:
            each = {"r": panel.with_distances(objects.distances)}
            score = figures["with_subjects"] = known_mean(each["r"])
        views = [scorer.stored for scorer in metric.scorers]
        taught = provenance.learned_from(snapshot, views, study)
        row = {"view": metric.view_name, "criterion": metric.criterion_name} | lead
        row |= {"p": None} | figures | {"of_ceiling": _share(score, ceiling, panel.chance)}
        row |= {"ceiling_low": low, "ceiling_high": high}
        row["trained"] = bool(taught) or provenance.tuned_on(views, study)
        found.append(_System(row, replicates, each, metric.specs))
        progress("Evaluating", done, len(metrics))
    found.sort(key=lambda system: -(list(system.row.values())[2] or 0))
    tests = [None, *(statistics.paired_p(s.replicates, found[0].replicates) for s in found[1:])]
    for system, p in zip(found, statistics.holm(tests), strict=True):
        things, count = "subjects" if groups else "items", np.isfinite(system.replicates).sum()
        absent = [statistics.why_no_interval(count, things)] * (system.row["low"] is None)
        absent += [statistics.why_no_test(things)] * (p is None and system is not found[0])
        system.row.update(p=p, absent=absent + no_share)
    return StudyEvaluation(
        study.name,
        len(study.items),
        study.subjects,
        groups,
        [system.row for system in found],
        [{name: [*map(or_none, own)] for name, own in s.by_subject.items()} for s in found],
        [system.specs for system in found],
        seed,
        study.left_out,
    )


def _with_subjects(
    study: Study,
    objects: Objects,
    k: int,
    clusterer: str,
    specs: Sequence[str],
    registry: Registry,
    seed: int,
) -> dict[str, Array]:
    """By each measure, how far a view's `k` groups agree with each subject's."""
    groups, _ = grouping.grouped(registry.clusterers.build(clusterer), objects, k, seed)
    return {
        spec: measures.with_each(measures.evaluator(spec, registry), groups, study.partitions)
        for spec in specs
    }


def _wholes(panel: Panel, seed: int) -> tuple[float | None, float | None, list[str]]:
    """People's agreement and the ceiling, if a share may be given of them, and else why not."""
    people, ceiling = panel.mean(), panel.ceiling()[0]
    least = panel.chance + _LEAST_WHOLE * (1 - panel.chance)
    if people is None or people < least or not panel.is_above_chance(seed):
        why = "do not clearly agree beyond chance"
        why = "have too little in common to be compared" if people is None else why
        return None, None, [f"There is no share of people's agreement, since they {why}."]
    lowest = statistics.interval(panel.with_consensus[0], seed)[0]
    if panel.measure.partition("(")[0] not in (DEFAULT_MEASURE, "r", "same"):
        why = f"{panel.measure} does not allow for chance"
    elif ceiling is None or ceiling < least or (lowest is not None and lowest <= panel.chance):
        why = "that is not clearly above chance"
    else:
        return people, ceiling, []
    return people, None, [f"There is no share of the ceiling, since {why}."]


def _spread(values: Array, seed: int) -> Row:
    known = values[~np.isnan(values)]
    low, high = statistics.interval(known, seed)
    return {"sd": float(known.std(ddof=1)) if known.size > 1 else None, "low": low, "high": high}


def _interval(pseudo_values: Array, least: float) -> Row:
    low, high = statistics.t_interval(pseudo_values)
    return {"low": low and max(low, least), "high": high and min(high, 1.0)}


def _share(value: float | None, whole: float | None, chance: float) -> float | None:
    return None if value is None or whole is None else (value - chance) / (whole - chance)
