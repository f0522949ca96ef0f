"""What it adds to a collection."""

from __future__ import annotations

from typing import TYPE_CHECKING

from semblant import Collection
from semblant.components.clusterer import DEFAULT_CLUSTERER
from semblant.images.arguments import Images, Regions
from semblant.images.reader import ImageLike
from semblant.storage.scope import narrowed
from semblant.utils.arguments import (
    Specs,
    check_whole,
    listed,
    texts_of,
)
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress, quiet
from semblant_analysis.mapper import DEFAULT_MAPPER

if TYPE_CHECKING:
    from semblant.search.priors import Priors
    from semblant.storage.labels import Labels
    from semblant.storage.scope import Named
    from semblant.utils.distances import Distances
    from semblant_analysis.classification.bayes_error import BayesErrors
    from semblant_analysis.classification.classify import Posteriors
    from semblant_analysis.classification.doubts import Doubts
    from semblant_analysis.clustering.result import Clustering
    from semblant_analysis.mapping.result import Map
    from semblant_analysis.outliers import Outliers
    from semblant_analysis.vectors import Vectors
    from semblant_studies.study import Study


def distances(
    collection: Collection,
    images: Images = (),
    *,
    views: Specs = (),
    criterion: str | None = None,
    within: Named | None = None,
    where: str | None = None,
    progress: Progress = quiet,
) -> Distances:
    """The distances between all pairs of `images`, or else of the items."""
    from semblant_analysis import distances

    with collection.snapshot() as snapshot:
        metric = snapshot.metric(texts_of(views, "views"), criterion)
        chosen = snapshot.examples(listed(images))
        if (scope := narrowed(within, where)) is not None or not chosen:
            chosen += snapshot.examples_within(scope)
        return distances.distances(metric, chosen, progress)


def vectors(
    collection: Collection, view: str, *, within: Named | None = None, where: str | None = None
) -> Vectors:
    """A vector for each item in a view: its point, or else its model's embedding."""
    from semblant_analysis.vectors import vectors_of

    with collection.snapshot() as snapshot:
        return vectors_of(snapshot, view, narrowed(within, where))


def classify(
    collection: Collection,
    images: Images,
    *,
    region: Regions = None,
    labels: Labels | None = None,
    priors: Priors | None = None,
    views: Specs = (),
    criterion: str = "bayes",
    k: int | None = None,
    progress: Progress = quiet,
) -> Posteriors:
    """Each image's posterior over the classes: the folders, or those in `labels`.

    It is calibrated on held-out items, unless the criterion has settings, as `bayes(samples=5)` does.
    """
    from semblant_analysis.classification import classify, models

    with collection.snapshot() as snapshot:
        metric = snapshot.metric(texts_of(views, "views"), criterion)
        chosen = snapshot.examples(listed(images), region)
        metric.require_models(chosen)
        return classify.classify(
            models.ClassModels(snapshot, metric.scorers, labels),
            chosen,
            calibrate="(" not in criterion,
            priors=priors,
            k=k,
            progress=progress,
        )


def doubts(
    collection: Collection,
    *,
    labels: Labels | None = None,
    views: Specs = (),
    progress: Progress = quiet,
) -> Doubts:
    """The items that another class suits better than their own, the most doubtful first."""
    from semblant_analysis.classification import doubts, models

    with collection.snapshot() as snapshot:
        criterion = collection.registry.defaults.prior_criterion
        scorers = snapshot.metric(texts_of(views, "views"), criterion).scorers
        return doubts.find(snapshot, models.ClassModels(snapshot, scorers, labels), progress)


def outliers(
    collection: Collection,
    *,
    k: int = 20,
    views: Specs = (),
    within: Named | None = None,
    where: str | None = None,
    progress: Progress = quiet,
) -> Outliers:
    """The `k` items that are least likely under the others."""
    from semblant_analysis import outliers

    check_whole(k, "k")
    with collection.snapshot() as snapshot:
        return outliers.find(
            snapshot, texts_of(views, "views"), narrowed(within, where), k, progress
        )


def bayes_error(
    collection: Collection,
    first: ImageLike,
    second: ImageLike,
    *,
    views: Specs = (),
    labels: Labels | None = None,
    prior: float = 0.5,
) -> BayesErrors:
    """How far two images or classes can be told apart in each view. `prior` is the first's."""
    from semblant_analysis.classification import bayes_error

    with collection.snapshot() as snapshot:
        return bayes_error.between(
            snapshot, (first, second), texts_of(views, "views"), labels, prior
        )


def cluster(
    collection: Collection,
    k: int | None = None,
    *,
    study: str | Study | None = None,
    consensus: bool = False,
    views: Specs = (),
    criterion: str | None = None,
    clusterer: str = DEFAULT_CLUSTERER,
    within: Named | None = None,
    where: str | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> Clustering:
    """Put the items, or a study's, into `k` groups: by `views`, or by the study's `consensus`."""
    from semblant_analysis.clustering import cluster
    from semblant_studies import persistence

    if consensus and (views or criterion):
        raise InputError("a consensus takes no view or criterion; leave one or the other out")
    with collection.snapshot() as snapshot:
        return cluster.cluster(
            snapshot,
            None if consensus else snapshot.metric(texts_of(views, "views"), criterion),
            None if study is None else persistence.given(snapshot, study),
            snapshot.scope(within, where),
            k=k,
            spec=clusterer,
            seed=seed,
            progress=progress,
        )


def map(
    collection: Collection,
    study: str | Study | None = None,
    *,
    views: Specs = (),
    criterion: str | None = None,
    mapper: str = DEFAULT_MAPPER,
    within: Named | None = None,
    where: str | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> Map:
    """Lay the items, or a study's, out in the plane: by `views`, or else the study's consensus."""
    from semblant_analysis.mapping import mapping
    from semblant_studies import persistence

    specs = texts_of(views, "views")
    by_consensus = study is not None and not specs and criterion is None
    with collection.snapshot() as snapshot:
        return mapping.make(
            snapshot,
            None if by_consensus else snapshot.metric(specs, criterion),
            None if study is None else persistence.given(snapshot, study),
            snapshot.scope(within, where),
            spec=mapper,
            seed=seed,
            progress=progress,
        )
