"""`Collection.cluster`."""

from pathlib import Path

import numpy as np

from semblant import Collection, Member, Named
from semblant.utils.arguments import Specs, check_text, check_whole, texts_of
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress, quiet
from semblant_analysis.choosing import choose
from semblant_analysis.clustering import grouping
from semblant_analysis.clustering.result import Clustering
from semblant_analysis.views import names
from semblant_studies import Study, match_groups, study_of


def cluster(
    collection: Collection,
    k: int | None = None,
    *,
    study: str | Study | None = None,
    consensus: bool = False,
    views: Specs = (),
    criterion: str | None = None,
    clusterer: str = "pair-group",
    within: Named | None = None,
    where: str | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> Clustering:
    """Put the items, or a study's, into `k` groups: by `views`, or by the study's `consensus`."""
    if consensus and (views or criterion):
        raise InputError("a consensus takes no view or criterion; leave one or the other out")
    check_text(clusterer, "the clusterer")
    check_whole(k, "k")
    check_whole(seed, "the seed", 0)
    built = collection.registry.clusterers.build(clusterer)
    given = None if study is None else study_of(collection, study)
    with collection.snapshot() as snapshot:
        metric = None if consensus else snapshot.metric(texts_of(views, "views"), criterion)
        ids, numbers, space, given = choose(snapshot, metric, given, snapshot.scope(within, where))
        sorts = given if given and given.kind == "sorts" else None
        if k is None:
            if sorts is None:
                raise InputError("the number of groups is not known; give it with -k")
            k = min(sorts.usual_groups, space.count)
        groups, tree = grouping.in_space(built, space, k, seed, progress)
        items, reader = snapshot.items, snapshot.reader
        listed = items.get(numbers[numbers >= 0])
        files: dict[str, Path | Member] = {
            i.id: file for i in listed if (file := items.original(i))
        }
        pictures = {
            i.id: file if isinstance(file := files.get(i.id), Path) else items.thumbnail(i)
            for i in listed
        }
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    groups = np.argsort(np.lexsort((firsts, -sizes)))[groups] + 1
    match = match_groups(groups, sorts, collection.registry, progress)._asdict() if sorts else {}
    by_id = dict(zip(ids, groups.tolist(), strict=True))
    return Clustering(
        by_id,
        tree,
        given.left_out if given else (),
        files,
        pictures,
        reader,
        **match,
        views=names(metric) if metric else (),
    )
