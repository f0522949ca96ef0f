"""`Collection.evaluate_study` (Squire, sections 3.2 and 5)."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semblant import Collection, CollectionSnapshot, Named
from semblant.utils.arguments import Specs, check_text, check_whole, texts_of
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress, Row, quiet
from semblant_studies import statistics
from semblant_studies.comparison import describe_metric
from semblant_studies.distances import Distances
from semblant_studies.evaluation.fit import Fit
from semblant_studies.evaluation.report import StudyEvaluation
from semblant_studies.learning import provenance
from semblant_studies.measures import DEFAULT_CLUSTERER, evaluator, known_mean, or_none, with_each
from semblant_studies.reliability.measuring import DEFAULT_MEASURE, panel_of
from semblant_studies.reliability.panel import Panel
from semblant_studies.reliability.ratings import Raters
from semblant_studies.spaces import Space
from semblant_studies.study import Study, study_of

# A denominator must be this share of the way from chance to 1, or its own error would dominate.
_LEAST_DENOMINATOR = 0.05


class _System(NamedTuple):
    row: Row
    replicates: Array
    """Of its leading measure: a value for each subject, or a pseudo-value for each item."""
    by_subject: dict[str, Array]
    specs: list[Row]


def evaluate_study(
    collection: Collection,
    study: str | Study,
    *,
    views: Specs = (),
    criteria: Specs = (),
    measures: Specs = (),
    fused: bool = False,
    k: int | None = None,
    clusterer: str = DEFAULT_CLUSTERER,
    within: Named | None = None,
    where: str | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> StudyEvaluation:
    """Rank views, or all of them and the default, by how well they agree with a study.

    For sorts, each is clustered into `k` groups: by default as many as people usually made.
    """
    check_text(clusterer, "the clusterer")
    check_whole(k, "k")
    check_whole(seed, "the seed", 0)
    study, registry = study_of(collection, study), collection.registry
    if study.kind != "sorts" and (measures or k or clusterer != DEFAULT_CLUSTERER):
        raise InputError(
            f"{study.name} holds {study.kind}, so nothing is clustered; "
            "leave out --measure, -k and --clusterer"
        )
    specs, found = texts_of(measures, "measures") or [DEFAULT_MEASURE], []
    with collection.snapshot() as snapshot:
        study = study.with_images(snapshot.scope(within, where))
        Distances.check_size(len(study.items))
        rows = _views_of_rows(snapshot, texts_of(views, "views"), fused=fused)
        cells = itertools.product(rows, texts_of(criteria, "criteria") or [None])
        metrics = [(own, snapshot.metric(own, criterion)) for own, criterion in cells]
        k = (k or study.usual_groups) if study.kind == "sorts" else None
        panel, fit = panel_of(study, specs[0], registry, seed, progress), Fit(study)
        people, ceiling, no_share = _denominators(panel, seed)
        for own, metric in metrics:
            row, settings = describe_metric(metric, is_default=not own)
            objects = Space.of_items(snapshot, metric, study.numbers).objects()
            figures, each = fit.figures(objects.distances), {}
            if k:
                groups, _ = objects.clustered(registry.clusterers.build(clusterer), k, seed)
                each = {
                    s: with_each(evaluator(s, registry), groups, study.partitions) for s in specs
                }
                row |= {spec: known_mean(values) for spec, values in each.items()}
                replicates, score = each[specs[0]], row[specs[0]]
                row |= {"sd": _sd(replicates), "low": None, "high": None, "people": panel.mean()}
                row["share"] = _share(score, people, 0)
            else:
                replicates = fit.pseudo_values(objects.distances)
                measure, score = next(iter(figures.items()))
                row |= {measure: score, "low": None, "high": None}
            if isinstance(panel, Raters) and len(study.subjects) > 1:
                each = {"r": panel.with_distances(objects.distances)}
                score = figures["with_subjects"] = known_mean(each["r"])
            row |= {"p": None, **figures, "of_ceiling": _share(score, ceiling, panel.chance)}
            row["ceiling_low"], row["ceiling_high"] = panel.ceiling()
            row["trained"] = provenance.is_trained(snapshot, metric, study)
            found.append(_System(row, replicates, each, settings))
            progress("Evaluating", len(found), len(metrics))
    _rank(found, no_share, seed, is_jackknife=not k)
    return StudyEvaluation(
        study.name,
        len(study.items),
        study.subjects,
        k,
        [system.row for system in found],
        [{name: [*map(or_none, own)] for name, own in s.by_subject.items()} for s in found],
        [system.specs for system in found],
        seed,
        study.left_out,
    )


def _views_of_rows(
    snapshot: CollectionSnapshot, specs: Sequence[str], *, fused: bool
) -> list[Sequence[str]]:
    """An empty list stands for the default views."""
    if fused:
        return [specs]
    chosen = snapshot.views(specs)
    if specs:
        return [[view.name] for view in chosen]
    usable = (view for view in snapshot.usable_views() if snapshot.view(view).finds(part=False))
    return [(), *([view.name] for view in usable if [view] != chosen)]


def _rank(systems: list[_System], no_share: list[str], seed: int, *, is_jackknife: bool) -> None:
    """Sort them by their leading measure, and fill in its intervals and the tests against the best."""
    measure = list(systems[0].row)[2]
    systems.sort(key=lambda system: -(system.row[measure] or 0))
    samples, units = [s.replicates for s in systems], "items" if is_jackknife else "subjects"
    estimates = statistics.estimates(samples, units, seed, is_jackknife=is_jackknife)
    for system, (low, high, _, p, absent) in zip(systems, estimates, strict=True):
        if is_jackknife and low is not None and high is not None:
            low, high = max(low, 0 if measure == "accuracy" else -1), min(high, 1.0)
        system.row.update(low=low, high=high, p=p, absent=absent + no_share)


def _denominators(panel: Panel, seed: int) -> tuple[float | None, float | None, list[str]]:
    """People's agreement and the noise ceiling, if they can be divided by, and else why not."""
    people, ceiling = panel.mean(), panel.ceiling()[0]
    least = panel.chance + _LEAST_DENOMINATOR * (1 - panel.chance)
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


def _sd(values: Array) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.std(ddof=1)) if known.size > 1 else None


def _share(value: float | None, whole: float | None, chance: float) -> float | None:
    return None if value is None or whole is None else (value - chance) / (whole - chance)
