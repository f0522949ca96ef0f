"""From a request to a `Clustering`."""

import logging

import numpy as np

from semblant.arguments import check_text, check_whole
from semblant.arrays import Array
from semblant.clustering import grouping, naming
from semblant.clustering.result import Clustering
from semblant.clustering.spaces import ConsensusSpace, Space, ViewSpace
from semblant.errors import InputError
from semblant.ranking.ranker import Ranker
from semblant.ranking.reading import Reading
from semblant.reports import Progress, counted
from semblant.studies import agreement, measures, scoring
from semblant.studies.study import Study

log = logging.getLogger(__name__)


def cluster(
    reading: Reading,
    ranker: Ranker | None,
    study: Study | None,
    scope: Array | None,
    *,
    k: int | None,
    spec: str,
    seed: int,
    progress: Progress,
) -> Clustering:
    """By `ranker`'s distances or, if it is None, by the study's consensus."""
    check_text(spec, "the clusterer")
    check_whole(k, "k")
    check_whole(seed, "the seed", 0)
    clusterer, items = reading.registry.clusterers.build(spec), reading.contents.items
    space: Space
    if ranker is None:
        if study is None:
            raise InputError("a consensus is a study's; name one with --study")
        study = study if scope is None else scoring.with_images(study, scope)
        space, names, numbers = ConsensusSpace(study), study.items, study.numbers
    else:
        names, numbers, study = _modelled(reading, ranker, study, scope)
        space = ViewSpace(reading, ranker, numbers)
    sorts = study if study and study.kind == "sorts" else None
    if k is None:
        if sorts is None:
            raise InputError("the number of groups is not known; give it with -k")
        k = min(sorts.usual_groups, space.count)
    groups, tree = grouping.in_space(clusterer, space, k, seed, progress)
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    groups = np.argsort(np.lexsort((firsts, -sizes)))[groups] + 1

    kappa = people = None
    if sorts is not None:
        measure = measures.evaluator("kappa", reading.registry)
        kappa = measures.known_mean(measures.with_each(measure, groups, sorts.partitions))
        people = measures.known_mean(agreement.pairwise(sorts, [measure], progress))
    files = {
        item.id: file for item in items.get(numbers[numbers >= 0]) if (file := items.file(item))
    }
    return Clustering(
        dict(zip(names, groups.tolist(), strict=True)),
        naming.names_for(groups, sorts) if sorts else {},
        kappa,
        people,
        files,
        tree,
        reading.reader,
    )


def _modelled(
    reading: Reading, ranker: Ranker, study: Study | None, scope: Array | None
) -> tuple[list[str], Array, Study | None]:
    """The names and numbers of the items to cluster, and the part of the study that is about them."""
    held = ranker.numbers() if scope is None else np.intersect1d(ranker.numbers(), scope)
    if study is not None:
        shown = scoring.with_images(study, held)
        if scope is None and (lacking := len(study.items) - len(shown.items)):
            log.warning("%s of %s with no image are left out", counted(lacking, "item"), study.name)
        return shown.items, shown.numbers, shown
    if not len(held):
        raise InputError(
            f"none of these images has a model in {ranker.view_name}; use another view"
        )
    numbers, columns = reading.contents.items.table.get(held, ["id"])
    order = np.argsort(columns["id"], kind="stable")
    return columns["id"][order].tolist(), numbers[order], None
