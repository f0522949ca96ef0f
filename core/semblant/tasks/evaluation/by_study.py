"""How well a machine's distances follow a study (Squire, sections 3.2 and 5)."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from semblant.base.arguments import check_text, check_whole
from semblant.base.arrays import Array
from semblant.base.distances import check_side
from semblant.base.errors import InputError
from semblant.base.files import writing
from semblant.base.reports import Progress, Report, Row, counted
from semblant.components.clusterer import DEFAULT_CLUSTERER
from semblant.index.metric import Metric
from semblant.search.searcher import Searcher
from semblant.studies import measures
from semblant.studies.measures import known_mean
from semblant.studies.study import Study
from semblant.tasks import agreement
from semblant.tasks.clustering import grouping, spaces
from semblant.tasks.evaluation import statistics, typesetting
from semblant.tasks.evaluation.report import versions
from semblant.tasks.evaluation.typesetting import Figure
from semblant.tasks.learning import provenance


@dataclass(frozen=True)
class StudyEvaluation(Report):
    """Systems, best first, by their agreement with a study."""

    study: str
    items: int
    subjects: list[str]
    groups: int | None
    systems: list[Row]
    by_subject: list[dict[str, list[float | None]]]
    specs: list[list[Row]]
    seed: int

    def rows(self) -> list[Row]:
        return self.systems

    def tables(self) -> list[list[Row]]:
        hidden = ["people", "low", "high"] + ["trained"] * (
            not any(r["trained"] for r in self.systems)
        )
        return [[{k: v for k, v in row.items() if k not in hidden} for row in self.systems]]

    def notes(self) -> list[str]:
        notes = [
            f"{counted(self.items, 'item')} and {counted(len(self.subjects), 'subject')} of {self.study}."
        ]
        if self.groups:
            notes[0] += (
                f" Each view is clustered into {self.groups} groups, and compared with each subject."
            )
        if people := self.systems[0].get("people"):
            notes.append(f"The share is of the agreement between people, {people:.4f}.")
        notes.append("r is the correlation of a view's distances with people's.")
        if any(row["trained"] for row in self.systems):
            notes.append(
                "A trained view was learned or tuned on this study or its images, which flatters it."
            )
        return notes

    def to_markdown(self) -> str:
        return typesetting.markdown(self._typeset(), self.notes())

    def to_latex(self) -> str:
        return typesetting.latex(self._typeset(), self.notes())

    def _typeset(self) -> list[dict[str, str | Figure]]:
        return [
            {name: str(x) if isinstance(x, str | bool) else Figure(x) for name, x in row.items()}
            for row in self.tables()[0]
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the figures, with full specs, versions, the seed and each subject's values, as JSON."""
        details = zip(self.systems, self.specs, self.by_subject, strict=True)
        record = {
            "versions": versions(),
            "seed": self.seed,
            "study": self.study,
            "groups": self.groups,
        }
        record |= {
            "subjects": self.subjects,
            "systems": [r | {"specs": s, "values": v} for r, s, v in details],
        }
        with writing(path) as file:
            file.write_text(json.dumps(record, indent=1))

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """A bar for each system, as a matplotlib figure, saved if `path` is given."""
        from semblant.drawing import plots

        measure = list(self.systems[0])[2]
        heights = {f"{row['view']}, {row['criterion']}": row[measure] or 0 for row in self.systems}
        return plots.bars(heights, measure, self.systems[0].get("people"), path)


def with_images(study: Study, scope: Array | None = None) -> Study:
    """The part of a study whose items have an image in the collection, and in `scope`."""
    shown = study.among(study.numbers >= 0 if scope is None else np.isin(study.numbers, scope))
    if len(shown.items) < 3:
        raise InputError(
            f"only {len(shown.items)} of the {len(study.items)} items of {study.name} have a usable "
            "image; index their folder"
        )
    return shown


def fit_of(study: Study, distances: Array) -> Row:
    """The correlation with people's distances, and for triplets the share that are obeyed."""
    fit: Row = {}
    if study.kind == "triplets":
        near, far = (distances[study.about[:, 0], study.about[:, n]] for n in (1, 2))
        obeyed = (near < far) + (near == far) / 2
        fit["accuracy"] = float(np.average(obeyed, weights=study.weights))
    judgements = study.judgements()
    ours, theirs = distances[*judgements.pairs.T], judgements.distances
    known = np.isfinite(ours)
    varied = known.sum() > 2 and np.ptp(ours[known]) > 0 and np.ptp(theirs[known]) > 0
    return fit | {"r": float(np.corrcoef(ours[known], theirs[known])[0, 1]) if varied else None}


def evaluate(
    searcher: Searcher,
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
    registry, is_sorts = searcher.registry, study.kind == "sorts"
    check_text(clusterer, "the clusterer")
    check_whole(k, "k")
    check_whole(seed, "the seed", 0)
    if not is_sorts and (specs or k or clusterer != DEFAULT_CLUSTERER):
        raise InputError(
            f"{study.name} holds {study.kind}, so nothing is clustered; "
            "leave out --measure, -k and --clusterer"
        )
    evaluators = {
        spec: measures.evaluator(spec, registry) for spec in (specs or ["kappa"]) if is_sorts
    }
    people = None
    if is_sorts:
        k = k or study.usual_groups
        people = known_mean(agreement.pairwise(study, list(evaluators.values())[:1], progress))
    found = []
    for done, metric in enumerate(metrics, start=1):
        space = spaces.ViewSpace(searcher, metric, study.numbers)
        objects = space.objects(np.arange(len(study.items)))
        row: Row = {"view": metric.view_name, "criterion": metric.criterion_name}
        values = {}
        if k and is_sorts:
            groups, _ = grouping.grouped(registry.clusterers.build(clusterer), objects, k, seed)
            values = {
                s: measures.with_each(e, groups, study.partitions) for s, e in evaluators.items()
            }
            row |= {spec: known_mean(each) for spec, each in values.items()}
            row |= _spread(next(iter(values.values())), people, seed)
        row |= fit_of(study, objects.distances)
        views = [scorer.stored for scorer in metric.scorers]
        taught = provenance.learned_from(searcher.snapshot, views, study)
        row["trained"] = bool(taught) or provenance.tuned_on(views, study)
        each = {spec: list(map(measures.or_none, listed)) for spec, listed in values.items()}
        found.append((row, each, metric.specs))
        progress("Evaluating", done, len(metrics))
    found.sort(key=lambda entry: -(list(entry[0].values())[2] or 0))
    rows, by_subject, full = map(list, zip(*found, strict=True))
    groups_made = k if is_sorts else None
    return StudyEvaluation(
        study.name, len(study.items), study.subjects, groups_made, rows, by_subject, full, seed
    )


def _spread(values: Array, people: float | None, seed: int) -> Row:
    known = values[~np.isnan(values)]
    low, high = statistics.interval(known, seed) if known.size else (None, None)
    share = float(known.mean() / people) if known.size and people and people > 0 else None
    deviation = float(known.std(ddof=1)) if known.size > 1 else None
    return {"sd": deviation, "low": low, "high": high, "people": people, "share": share}
