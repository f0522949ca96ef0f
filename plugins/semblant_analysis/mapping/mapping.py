"""`Collection.map`."""

import contextlib
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from logging.handlers import BufferingHandler

import numpy as np
from scipy.sparse.csgraph import connected_components

from semblant import Collection, Metric, Named, in_full
from semblant.utils.arguments import Specs, check_text, check_whole, texts_of
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import some
from semblant.utils.reports import Progress, quiet
from semblant_analysis.choosing import choose
from semblant_analysis.clustering.grouping import MAX_SQUARE
from semblant_analysis.mapper import Mapper
from semblant_analysis.mapping import layout
from semblant_analysis.mapping.colouring import colouring
from semblant_analysis.mapping.fit import Fit, on_principal_axes
from semblant_analysis.mapping.result import Map
from semblant_analysis.views import names
from semblant_studies import Study, describe_metric, study_of

_MEASURED = 1000
# From this many items on, a view's map takes long enough to be kept in the search cache.
_KEPT_FROM = 4096

log = logging.getLogger("semblant.analysis")


def map_(
    collection: Collection,
    study: str | Study | None = None,
    *,
    views: Specs = (),
    criterion: str | None = None,
    mapper: str = "mds",
    within: Named | None = None,
    where: str | None = None,
    colour_by: str | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> Map:
    """Lay the items, or a study's, out in the plane: by `views`, or else the study's consensus."""
    check_text(mapper, "the mapper")
    check_text(colour_by, "colour_by")
    check_whole(seed, "the seed", 0)
    built, specs = collection.registry.mappers.build(mapper), texts_of(views, "views")
    given = None if study is None else study_of(collection, study)
    with collection.snapshot() as snapshot:
        by_consensus = given is not None and not specs and criterion is None
        metric = None if by_consensus else snapshot.metric(specs, criterion)
        scope = snapshot.scope(within, where)
        with _logged_warnings() as warnings:
            ids, numbers, space, given = choose(snapshot, metric, given, scope)
        if colour_by is not None:  # A wrong name is refused before the long wait.
            colouring(snapshot, colour_by, numbers[:0])
        # People see few of a large set's pairs, so a sample would lose most that is known.
        most = built.landmarks if metric else max(built.landmarks, MAX_SQUARE)

        def lay_out() -> Arrays:
            with _logged_warnings() as own:
                points = layout.in_space(built, space, most, seed, progress)
            return {"points": points, "warnings": np.array(own, dtype=object)}

        if metric and len(numbers) >= _KEPT_FROM:
            made = _cached(metric, built, (seed, numbers.tobytes()), lay_out)
        else:
            made = lay_out()
        points = made["points"]
        shown = np.flatnonzero(~np.isnan(points[:, 0]))
        # Not the landmarks again, which fit better than the rest.
        sample = np.sort(
            np.random.default_rng([seed, 1]).permutation(shown)[: max(most, _MEASURED)]
        )
        distances = space.symmetric(layout.among(space, sample, "Measuring", progress))
    gaps = []
    if lost := [ids[n] for n in np.flatnonzero(np.isnan(points[:, 0]))]:
        gaps.append(f"left off, with no known distance to what is on the map: {some(lost)}")
    if len(sample) == len(shown) and (sets := connected_components(~np.isnan(distances))[0]) > 1:
        gaps.append(
            f"the items fall into {sets} sets with no known pair between them, so where those lie "
            "to each other means nothing; have some items of each judged together"
        )
    for gap in gaps:
        log.warning("%s", gap)
    fit = Fit.of(distances, points[sample])
    found = Map(
        ids=[ids[n] for n in shown],
        points=on_principal_axes(points[shown]) * fit.scale,
        numbers=numbers[shown],
        stress=fit.stress,
        metric_stress=fit.metric_stress,
        accuracy=_accuracy(given, points) if given and given.kind == "triplets" else None,
        measured=len(sample),
        mapper=in_full(mapper, built),
        study=given.name if given else None,
        view=describe_metric(metric, is_default=not specs)[0]["view"] if metric else None,
        views=names(metric) if metric else [],
        warnings=[*warnings, *made["warnings"].tolist(), *gaps],
        _collection=collection,
    )
    return found if colour_by is None else found.coloured(colour_by)


def _cached(metric: Metric, mapper: Mapper, request: object, make: Callable[[], Arrays]) -> Arrays:
    """One map is kept in the search cache for each choice of views, criteria and mapper."""
    views = [(s.stored.key, s.criterion, s.criterion.version) for s in metric.scorers]
    versions = [scorer.version for scorer in metric.scorers], mapper.version
    first, content = metric.scorers[0], (versions, metric.fusion, metric.weights, request)
    return first.files.state(first.family("map", (views, mapper)), content, make)[0]


@contextlib.contextmanager
def _logged_warnings() -> Iterator[list[str]]:
    """A list that has this thread's warnings when the block ends. A server logs on other threads."""
    logger, handler = logging.getLogger("semblant"), BufferingHandler(sys.maxsize)
    thread, messages = threading.get_ident(), list[str]()
    handler.addFilter(lambda record: record.thread == thread and record.levelno >= logging.WARNING)
    logger.addHandler(handler)
    try:
        yield messages
    finally:
        logger.removeHandler(handler)
    messages += [record.getMessage() for record in handler.buffer]


def _accuracy(study: Study, points: Array) -> float:
    """The share of the triplets that the map obeys."""
    near, far = (
        np.hypot(*(points[study.about[:, 0]] - points[study.about[:, n]]).T) for n in (1, 2)
    )
    return float(np.average((near < far) + (near == far) / 2, weights=study.weights))
