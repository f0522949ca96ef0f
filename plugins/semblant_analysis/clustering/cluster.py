"""From a request to a `Clustering`."""

import logging
from pathlib import Path

import numpy as np

from semblant.scoring.metric import Metric
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.sources import Member
from semblant.utils.arguments import check_text, check_whole
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress, counted
from semblant_analysis.clustering import grouping, naming
from semblant_analysis.clustering.result import Clustering
from semblant_analysis.clustering.spaces import ConsensusSpace, Space, ViewSpace
from semblant_evaluation import by_study
from semblant_studies import measures
from semblant_studies.agreement.sorts import pairwise
from semblant_studies.study import Study

log = logging.getLogger("semblant.analysis")


def cluster(
    snapshot: CollectionSnapshot,
    metric: Metric | None,
    study: Study | None,
    scope: Array | None,
    *,
    k: int | None,
    spec: str,
    seed: int,
    progress: Progress,
) -> Clustering:
    """By `metric`'s distances or, if it is None, by the study's consensus."""
    check_text(spec, "the clusterer")
    check_whole(k, "k")
    check_whole(seed, "the seed", 0)
    clusterer, items = snapshot.registry.clusterers.build(spec), snapshot.items
    space: Space
    if metric is None:
        if study is None:
            raise InputError("a consensus is a study's; name one with --study")
        study = study if scope is None else by_study.with_images(study, scope)
        space, names, numbers = ConsensusSpace(study), study.items, study.numbers
    else:
        names, numbers, study = modelled(snapshot, metric, study, scope)
        space = ViewSpace(snapshot, metric, numbers)
    sorts = study if study and study.kind == "sorts" else None
    if k is None:
        if sorts is None:
            raise InputError("the number of groups is not known; give it with -k")
        k = min(sorts.usual_groups, space.count)
    groups, tree = grouping.in_space(clusterer, space, k, seed, progress)
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    groups = np.argsort(np.lexsort((firsts, -sizes)))[groups] + 1

    kappa = people = None
    by_subject = {}
    if sorts is not None:
        measure = measures.evaluator("kappa", snapshot.registry)
        each = measures.with_each(measure, groups, sorts.partitions)
        by_subject = dict(zip(sorts.subjects, map(measures.or_none, each), strict=True))
        kappa = measures.known_mean(each)
        people = measures.known_mean(pairwise(sorts, [measure], progress))
    listed = items.get(numbers[numbers >= 0])
    files: dict[str, Path | Member] = {i.id: file for i in listed if (file := items.original(i))}
    previews = {i.id: items.preview(i) for i in listed if not isinstance(files.get(i.id), Path)}
    return Clustering(
        dict(zip(names, groups.tolist(), strict=True)),
        naming.names_for(groups, sorts) if sorts else {},
        kappa,
        people,
        files,
        previews,
        tree,
        snapshot.reader,
        by_subject,
        study.left_out if study else (),
    )


def modelled(
    snapshot: CollectionSnapshot, metric: Metric, study: Study | None, scope: Array | None
) -> tuple[list[str], Array, Study | None]:
    """The names and numbers of the items in the views, and the part of the study that is about them."""
    held = metric.numbers() if scope is None else np.intersect1d(metric.numbers(), scope)
    if study is not None:
        shown = by_study.with_images(study, held)
        if scope is None and (lacking := len(study.items) - len(shown.items)):
            log.warning("%s of %s with no image are left out", counted(lacking, "item"), study.name)
        return shown.items, shown.numbers, shown
    if not len(held):
        raise InputError(
            f"none of these images has a model in {metric.view_name}; use another view"
        )
    numbers, columns = snapshot.items.table.get(held, ["id"])
    order = np.argsort(columns["id"], kind="stable")
    return columns["id"][order].tolist(), numbers[order], None
