"""What it adds to a collection."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from semblant import Collection
from semblant.components.clusterer import DEFAULT_CLUSTERER
from semblant.utils.arguments import (
    PathLike,
    Specs,
    listed,
    texts_of,
)
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress, quiet

if TYPE_CHECKING:
    from semblant.search.options import SearchOptions
    from semblant.search.priors import Priors
    from semblant.storage.labels import Labels
    from semblant.storage.scope import Named
    from semblant_evaluation.report import Evaluation
    from semblant_evaluation.study_report import StudyEvaluation
    from semblant_evaluation.tuning.report import Tuning
    from semblant_studies.study import Study


def evaluate(
    collection: Collection,
    *,
    views: Specs = (),
    criteria: Specs = (),
    measures: Specs = (),
    fused: bool = False,
    fusion: Specs = (),
    rerankers: Specs = (),
    weights: Mapping[str, float] | None = None,
    runs: PathLike | Iterable[PathLike] = (),
    save_runs: PathLike | None = None,
    depth: int | None = None,
    judged_only: bool = False,
    part: bool = False,
    rerank: bool | None = None,
    exact: bool = False,
    labels: Labels | None = None,
    qrels: PathLike | None = None,
    queries: PathLike | None = None,
    priors: Priors | None = None,
    within: Named | None = None,
    where: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> Evaluation:
    """Measure each view, or all `fused`, with each criterion, fusion and re-ranker.

    The truth is `labels`, `qrels` or else the folders. The queries are the items, or the
    images in the folder `queries`, or a `sample` of either. `runs` are outside systems' TREC
    runs, and `save_runs` is a new folder for all the rows' own.
    """
    from semblant_evaluation import experiment, systems

    compared = {"criterion": texts_of(criteria, "criteria")}
    compared |= {
        "fusion": texts_of(fusion, "fusions"),
        "rerankers": texts_of(rerankers, "re-rankers"),
    }
    options: SearchOptions = {"part": part, "rerank": rerank, "exact": exact}
    options |= {"weights": weights, "priors": priors, "labels": labels}
    with collection.snapshot() as snapshot:
        fused = fused or bool(compared["fusion"] or weights)
        chosen, scope = (
            snapshot.systems(texts_of(views, "views"), fused=fused),
            snapshot.scope(within, where),
        )
        trial = experiment.Experiment(
            snapshot,
            labels=labels,
            qrels=qrels,
            queries=queries,
            scope=scope,
            sample=sample,
            seed=seed,
            depth=depth,
            judged_only=judged_only,
        )
        rows, passed_over = systems.contenders(
            snapshot, chosen, compared, options, scope, trial.places
        )
        rows += [row for path in listed(runs) for row in trial.outside(path)]
        found = trial.run(
            rows, texts_of(measures, "measures"), progress, part=part, save_runs=save_runs
        )
    return dataclasses.replace(found, passed_over=passed_over)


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
    from semblant_evaluation import by_study
    from semblant_studies import persistence

    with collection.snapshot() as snapshot:
        shown = by_study.with_images(
            persistence.given(snapshot, study), snapshot.scope(within, where)
        )
        systems = snapshot.systems(texts_of(views, "views"), fused=fused, every=True)
        return by_study.evaluate(
            snapshot,
            shown,
            [
                snapshot.metric(s, criterion)
                for s in systems
                for criterion in texts_of(criteria, "criteria") or [None]
            ],
            specs=texts_of(measures, "measures"),
            k=k,
            clusterer=clusterer,
            seed=seed,
            progress=progress,
        )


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
    from semblant_evaluation.tuning import tuning

    if labels is not None and study is not None:
        raise InputError("labels and a study are two sources of truth; give one")
    if reset and any(given is not None for given in (labels, study, within, where)):
        raise InputError(
            "a reset learns nothing; leave out --labels, --study, --within and --where"
        )
    with collection.snapshot() as snapshot:
        found = tuning.untuned(snapshot)
        if not reset:
            found = tuning.tune(
                snapshot, labels, study, snapshot.scope(within, where), seed, progress
            )
    collection.write(lambda snapshot: tuning.keep(snapshot, found, study))
    return found
