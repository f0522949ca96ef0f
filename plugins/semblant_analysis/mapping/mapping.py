"""From a request to a `Map`."""

import logging
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components

from semblant.plugins import settings
from semblant.scoring.metric import Metric
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.cache_folder import CacheFolder, digest
from semblant.utils.arguments import check_text, check_whole
from semblant.utils.arrays import Array
from semblant.utils.errors import some
from semblant.utils.reports import Progress
from semblant_analysis.clustering import cluster, grouping
from semblant_analysis.clustering.spaces import ConsensusSpace, Space, ViewSpace
from semblant_analysis.mapper import Mapper
from semblant_analysis.mapping import caveats, layout
from semblant_analysis.mapping.fit import Fit, on_principal_axes
from semblant_analysis.mapping.result import Map
from semblant_evaluation import by_study
from semblant_studies.study import Study

_MEASURED = 1000
# From this many items on, a view's map takes long enough to be kept in the search cache.
_KEPT_FROM = 4096

log = logging.getLogger("semblant.analysis")


def make(
    snapshot: CollectionSnapshot,
    metric: Metric | None,
    study: Study | None,
    scope: Array | None,
    *,
    spec: str,
    seed: int,
    progress: Progress,
) -> Map:
    """By `metric`'s distances or, if it is None, by the study's consensus."""
    check_text(spec, "the mapper")
    check_whole(seed, "the seed", 0)
    mapper = snapshot.registry.mappers.build(spec)
    space: Space
    with caveats.collected() as warnings:
        if metric is not None:
            names, numbers, study = cluster.modelled(snapshot, metric, study, scope)
            space, most = ViewSpace(snapshot, metric, numbers), mapper.landmarks
            points = _of_view(snapshot, metric, mapper, numbers, seed, progress, warnings)
        else:
            assert study is not None
            study = study if scope is None else by_study.with_images(study, scope)
            names, numbers = study.items, study.numbers
            # People see few of a large set's pairs, so a sample would lose most that is known.
            space, most = ConsensusSpace(study), max(mapper.landmarks, grouping.MAX_SQUARE)
            points = layout.in_space(mapper, space, most, seed, progress)

    shown, logged = np.flatnonzero(~np.isnan(points[:, 0])), len(warnings)
    if lost := [names[n] for n in np.flatnonzero(np.isnan(points[:, 0]))]:
        warnings.append(f"left off, with no known distance to what is on the map: {some(lost)}")
    # Not the landmarks again, which fit better than the rest.
    sample = np.sort(np.random.default_rng([seed, 1]).permutation(shown)[: max(most, _MEASURED)])
    distances = space.objects(sample).distances
    fit = Fit.of(distances, points[sample])
    sets = connected_components(~np.isnan(distances))[0] if len(sample) == len(shown) else 1
    if sets > 1:
        warnings.append(
            f"the items fall into {sets} sets with no known pair between them, so where those lie "
            "to each other means nothing; have some items of each judged together"
        )
    for warning in warnings[logged:]:
        log.warning("%s", warning)
    return Map(
        ids=[names[n] for n in shown],
        points=on_principal_axes(points[shown]) * fit.scale,
        numbers=numbers[shown],
        stress=fit.stress,
        metric_stress=fit.metric_stress,
        accuracy=_accuracy(study, points) if study and study.kind == "triplets" else None,
        measured=len(sample),
        mapper=settings.in_full(spec, mapper),
        study=study.name if study else None,
        view=metric.view_name if metric else None,
        warnings=warnings,
        _workspace=snapshot.workspace,
    )


def _of_view(
    snapshot: CollectionSnapshot,
    metric: Metric,
    mapper: Mapper,
    numbers: Array,
    seed: int,
    progress: Progress,
    warnings: list[str],
) -> Array:
    """A kept map adds to `warnings` those of the time that it was made."""

    def points() -> Array:
        space = ViewSpace(snapshot, metric, numbers)
        return layout.in_space(mapper, space, mapper.landmarks, seed, progress)

    if len(numbers) < _KEPT_FROM:
        return points()
    views = [(s.stored.key, s.criterion, s.criterion.version) for s in metric.scorers]
    family = metric.scorers[0].family(f"map{digest((views, mapper))}-")
    versions = [scorer.version for scorer in metric.scorers]
    content = versions, metric.fuser, mapper.version, seed, numbers.tobytes()

    def write(path: Path) -> None:
        with caveats.collected() as own, path.open("wb") as file:
            np.savez(file, points=points(), warnings=np.array(own, dtype=str))

    def read(folder: CacheFolder) -> Array:
        folder.prune([""], family, [path := folder.file(family, content, write)])
        with np.load(path) as kept:
            warnings.extend(kept["warnings"].tolist())
            return np.asarray(kept["points"])

    return snapshot.workspace.files.or_rebuilt(family, read)


def _accuracy(study: Study, points: Array) -> float:
    """The share of the triplets that the map obeys."""
    near, far = (
        np.hypot(*(points[study.about[:, 0]] - points[study.about[:, n]]).T) for n in (1, 2)
    )
    return float(np.average((near < far) + (near == far) / 2, weights=study.weights))
