"""The public face of a collection. Each method takes arguments apart and hands the work on.

It imports that work only then, so that a search loads nothing else.
"""

from __future__ import annotations

import contextlib
import dataclasses
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from semblant.base.arguments import (
    PathLike,
    Specs,
    as_rows,
    check_jobs,
    check_whole,
    listed,
    names_of,
    texts_of,
)
from semblant.base.errors import InputError
from semblant.base.names import on_disk
from semblant.base.reports import Progress, quiet
from semblant.bundled import CollectionMembers
from semblant.components.clusterer import DEFAULT_CLUSTERER
from semblant.components.mapper import DEFAULT_MAPPER
from semblant.images.arguments import Images, Regions, pairs_of
from semblant.images.reader import MAX_PIXELS, ImageLike
from semblant.plugins.registry import Registry
from semblant.search.searchable import Searchable
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage import locating
from semblant.storage.memory import MemoryConnection
from semblant.storage.scope import narrowed
from semblant.storage.workspace import Workspace
from semblant.views import selection
from semblant.views.view import View

if TYPE_CHECKING:
    from semblant.base.arrays import Array, Arrays
    from semblant.base.distances import Distances
    from semblant.indexing.report import IndexReport
    from semblant.maintenance.info import Info
    from semblant.maintenance.removal import Removal
    from semblant.maintenance.upkeep import Upkeep
    from semblant.search.options import SearchOptions
    from semblant.search.priors import Priors
    from semblant.shards.splitting import SplitReport
    from semblant.storage.labels import Labels
    from semblant.storage.records import Records
    from semblant.storage.scope import Named
    from semblant.studies.studies import Studies
    from semblant.studies.study import Study
    from semblant.studies.verdicts import Verdicts
    from semblant.tasks.classification.bayes_error import BayesErrors
    from semblant.tasks.classification.classify import Posteriors
    from semblant.tasks.classification.doubts import Doubts
    from semblant.tasks.clustering.result import Clustering
    from semblant.tasks.duplicates.moves import Moves
    from semblant.tasks.duplicates.report import Duplicates
    from semblant.tasks.evaluation.report import Evaluation
    from semblant.tasks.evaluation.study_report import StudyEvaluation
    from semblant.tasks.fields.fields import Fields
    from semblant.tasks.fields.listing import Items
    from semblant.tasks.gallery import Gallery
    from semblant.tasks.learning.exchange import ImportedView
    from semblant.tasks.learning.explaining import Explanation
    from semblant.tasks.learning.report import LearnReport
    from semblant.tasks.mapping.result import Map
    from semblant.tasks.outliers import Outliers
    from semblant.tasks.tuning.report import Tuning
    from semblant.tasks.vectors import Vectors

T = TypeVar("T")


def open(
    path: PathLike | None = None,
    *,
    create: bool = False,
    registry: Registry | None = None,
    store: str = "lmdb",
    max_pixels: int | None = None,
) -> Collection:
    """Open the collection at `path`, or one in memory for ":memory:".

    With no path it is $SEMBLANT_STORE, or the nearest `.semblant` from here upwards. `create`
    makes a store of the kind `store` if there is none. Larger images than `max_pixels` are refused.
    """
    registry, max_pixels = registry or Registry(), MAX_PIXELS if max_pixels is None else max_pixels
    if path == ":memory:":
        return Collection(Workspace(MemoryConnection(), None, registry, max_pixels))
    folder = Path(locating.find_store(create=create) if path is None else path).resolve()
    connection = locating.connect(folder, registry, create=create, kind=store)
    with contextlib.ExitStack() as on_error:
        collection = on_error.enter_context(
            Collection(Workspace(connection, folder, registry, max_pixels))
        )
        len(collection)  # Reads the manifest, so that a store of a newer format is refused now.
        on_error.pop_all()
    return collection


class Collection(CollectionMembers, Searchable):
    """A store and the items in it. Get one from `semblant.open`; any thread may use it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @property
    def path(self) -> Path | None:
        """The store's folder, or None in memory."""
        return self._workspace.path

    @property
    def registry(self) -> Registry:
        return self._workspace.registry

    @cached_property
    def studies(self) -> Studies:
        from semblant.studies.studies import Studies

        return Studies(self._workspace)

    @cached_property
    def fields(self) -> Fields:
        from semblant.tasks.fields.fields import Fields

        return Fields(self._workspace)

    @cached_property
    def gallery(self) -> Gallery:
        from semblant.tasks.gallery import Gallery

        return Gallery(self._workspace)

    @cached_property
    def verdicts(self) -> Verdicts:
        from semblant.studies.verdicts import Verdicts

        return Verdicts(self._workspace)

    @cached_property
    def records(self) -> Records:
        from semblant.storage.records import Records

        return Records(self._workspace)

    @cached_property
    def upkeep(self) -> Upkeep:
        from semblant.maintenance.upkeep import Upkeep

        return Upkeep(self._workspace)

    def snapshot(
        self, images: Sequence[ImageLike] = ()
    ) -> contextlib.AbstractContextManager[CollectionSnapshot]:
        return self._workspace.read_as(CollectionSnapshot)

    def write(self, change: Callable[[CollectionSnapshot], T]) -> T:
        """Commit all that `change` does to its snapshot, or nothing. No one else writes meanwhile.

        It may be called again, so it must change nothing else, and must not use the collection.
        """
        return self._workspace.write_as(CollectionSnapshot, change)

    def close(self) -> None:
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        with self._workspace.read() as snapshot:
            return snapshot.manifest.count

    def __contains__(self, item_id: object) -> bool:
        with self._workspace.read() as snapshot:
            return isinstance(item_id, str) and snapshot.items.with_id(item_id) is not None

    def ids(self, within: Named | None = None, *, where: str | None = None) -> list[str]:
        """The items' ids, sorted."""
        with self.snapshot() as snapshot:
            return [item.id for item in snapshot.items_within(within, where)]

    def items(
        self, within: Named | None = None, *, where: str | None = None, fields: Specs = ()
    ) -> Items:
        """The items in order of id, with these fields or with all."""
        from semblant.tasks.fields import listing

        with self.snapshot() as snapshot:
            return listing.items(snapshot, narrowed(within, where), texts_of(fields, "fields"))

    def info(self) -> Info:
        from semblant.maintenance import info

        with self._workspace.read() as snapshot:
            return info.describe(snapshot, self.registry)

    def index(
        self,
        paths: PathLike | Iterable[PathLike] = (),
        *,
        views: Specs = (),
        neural: bool = False,
        max_side: int | Literal["full"] | None = None,
        range: tuple[float, float] | None = None,
        exclude: Specs = (),
        previews: bool | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        refresh: bool = False,
        progress: Progress = quiet,
    ) -> IndexReport:
        """Bring the collection up to date with files, folders, archives or URLs, or all that it knows.

        `views` are added to those that it has, and with `neural` so are DINOv2 and SigLIP, which
        are downloaded. `max_side`, `range`, `exclude` and `previews` are remembered.
        `jobs` counts worker processes: one for each core by default, and 1 works in this one.
        With the address of a `scheduler`, its workers read the files instead.
        `refresh` renews the calibrations however little has changed.
        """
        from semblant.indexing import indexer, request
        from semblant.search import preparation

        check_jobs(jobs)
        if scheduler is not None and jobs is not None:
            raise InputError("a scheduler's workers take the place of jobs; give one or the other")
        changes: dict[str, Any] = {} if range is None else {"range": tuple(map(float, range))}
        if max_side is not None:
            changes["max_side"] = None if max_side == "full" else max_side
        report = indexer.index(
            self._workspace,
            [on_disk(path) for path in names_of(paths)],
            specs=request.requested(self._workspace, texts_of(views, "views"), neural=neural),
            decoding_changes=changes,
            excludes=texts_of(exclude, "exclusions"),
            jobs=jobs,
            scheduler=scheduler,
            previews=previews,
            refresh=refresh,
            progress=progress,
        )
        preparation.prepare(self._workspace)
        return report

    def watch(
        self,
        paths: PathLike | Iterable[PathLike] = (),
        *,
        stop: threading.Event | None = None,
        **options: Any,
    ) -> Iterator[IndexReport]:
        """Run `index` with these options now, and again after every change, until `stop` is set."""
        from semblant.indexing import watching

        named = names_of(paths)

        def places() -> list[str]:
            with self._workspace.read() as snapshot:
                return [*map(on_disk, named)] or [*snapshot.items.roots.values()]

        for _ in watching.turns(places, self.path, stop or threading.Event()):
            yield self.index(named, **options)
            options.pop("refresh", None)

    def add(
        self,
        images: Mapping[str, ImageLike] | Iterable[tuple[str, ImageLike]],
        *,
        views: Specs = (),
        neural: bool = False,
        fields: Mapping[str, Mapping[str, Any]] | None = None,
        previews: bool | None = None,
        jobs: int | None = 1,
        progress: Progress = quiet,
    ) -> IndexReport:
        """Add images by their ids, with their `fields` by id. An id given again is replaced.

        Only their models, fields and previews are kept.
        """
        from semblant.indexing import indexer, request

        check_jobs(jobs)
        pairs = pairs_of(images)
        specs = request.requested(self._workspace, texts_of(views, "views"), neural=neural)
        return indexer.add(
            self._workspace,
            pairs,
            specs=specs,
            fields=fields or {},
            previews=previews,
            jobs=jobs,
            progress=progress,
        )

    def add_vectors(self, view: str, ids: Sequence[str], vectors: Array) -> None:
        """Put your own features, a row for each id, into the `point` view called `view`."""

        self.add_statistics(view, "point", ids, {"point": as_rows(vectors)})

    def add_samples(
        self, view: str, density: str, ids: Sequence[str], samples: Iterable[Array]
    ) -> None:
        """Fit `density` to your own samples, an array `(n, d)` for each id, in the view `view`."""
        from semblant.indexing import supplied

        own = View.supplied(view, density, self.registry)
        supplied.add_samples(self._workspace, own, ids, samples)

    def add_statistics(
        self, view: str, density: str, ids: Sequence[str], statistics: Arrays
    ) -> None:
        """As `add_samples`, with what `density` would fit: named arrays with a row for each id."""
        from semblant.indexing import supplied

        own = View.supplied(view, density, self.registry)
        supplied.add_statistics(self._workspace, own, ids, supplied.as_statistics(own, statistics))

    def remove(
        self,
        items: PathLike | Iterable[PathLike] = (),
        *,
        views: Specs = (),
        exclude: Specs = (),
        missing_ok: bool = False,
    ) -> Removal:
        """Remove items (by id, file or folder), views and exclusions: all of them, or none.

        A name that can mean two things is refused. An `Id` is only ever the item with just that id.
        With `missing_ok`, an item that is not there is no error, so the call can be repeated.
        """
        from semblant.maintenance import removal

        named = names_of(items), texts_of(views, "views"), texts_of(exclude, "exclusions")
        return self._workspace.write(
            lambda snapshot: removal.remove(snapshot, self.registry, *named, missing_ok=missing_ok)
        )

    def distances(
        self,
        images: Images = (),
        *,
        views: Specs = (),
        criterion: str | None = None,
        within: Named | None = None,
        where: str | None = None,
        progress: Progress = quiet,
    ) -> Distances:
        """The distances between all pairs of `images`, or else of the items."""
        from semblant.tasks import distances

        with self.snapshot() as snapshot:
            metric = snapshot.metric(texts_of(views, "views"), criterion)
            chosen = snapshot.examples(listed(images))
            if (scope := narrowed(within, where)) is not None or not chosen:
                chosen += snapshot.examples_within(scope)
            return distances.distances(metric, chosen, progress)

    def vectors(
        self, view: str, *, within: Named | None = None, where: str | None = None
    ) -> Vectors:
        """A vector for each item in a view: its point, or else its model's embedding."""
        from semblant.tasks.vectors import vectors_of

        with self.snapshot() as snapshot:
            return vectors_of(snapshot, view, narrowed(within, where))

    def classify(
        self,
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
        from semblant.tasks.classification import classify, models

        with self.snapshot() as snapshot:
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
        self, *, labels: Labels | None = None, views: Specs = (), progress: Progress = quiet
    ) -> Doubts:
        """The items that another class suits better than their own, the most doubtful first."""
        from semblant.tasks.classification import doubts, models

        with self.snapshot() as snapshot:
            criterion = self.registry.defaults.prior_criterion
            scorers = snapshot.metric(texts_of(views, "views"), criterion).scorers
            return doubts.find(snapshot, models.ClassModels(snapshot, scorers, labels), progress)

    def outliers(
        self,
        *,
        k: int = 20,
        views: Specs = (),
        within: Named | None = None,
        where: str | None = None,
        progress: Progress = quiet,
    ) -> Outliers:
        """The `k` items that are least likely under the others."""
        from semblant.tasks import outliers

        check_whole(k, "k")
        with self.snapshot() as snapshot:
            return outliers.find(
                snapshot, texts_of(views, "views"), narrowed(within, where), k, progress
            )

    def bayes_error(
        self,
        first: ImageLike,
        second: ImageLike,
        *,
        views: Specs = (),
        labels: Labels | None = None,
        prior: float = 0.5,
    ) -> BayesErrors:
        """How far two images or classes can be told apart in each view. `prior` is the first's."""
        from semblant.tasks.classification import bayes_error

        with self.snapshot() as snapshot:
            return bayes_error.between(
                snapshot, (first, second), texts_of(views, "views"), labels, prior
            )

    def evaluate(
        self,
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
        from semblant.tasks.evaluation import experiment, systems

        compared = {"criterion": texts_of(criteria, "criteria")}
        compared |= {
            "fusion": texts_of(fusion, "fusions"),
            "rerankers": texts_of(rerankers, "re-rankers"),
        }
        options: SearchOptions = {"part": part, "rerank": rerank, "exact": exact}
        options |= {"weights": weights, "priors": priors, "labels": labels}
        with self.snapshot() as snapshot:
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
        self,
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
        from semblant.studies import persistence
        from semblant.tasks.evaluation import by_study

        with self.snapshot() as snapshot:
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

    def cluster(
        self,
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
        from semblant.studies import persistence
        from semblant.tasks.clustering import cluster

        if consensus and (views or criterion):
            raise InputError("a consensus takes no view or criterion; leave one or the other out")
        with self.snapshot() as snapshot:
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
        self,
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
        from semblant.studies import persistence
        from semblant.tasks.mapping import mapping

        specs = texts_of(views, "views")
        by_consensus = study is not None and not specs and criterion is None
        with self.snapshot() as snapshot:
            return mapping.make(
                snapshot,
                None if by_consensus else snapshot.metric(specs, criterion),
                None if study is None else persistence.given(snapshot, study),
                snapshot.scope(within, where),
                spec=mapper,
                seed=seed,
                progress=progress,
            )

    def learn(
        self,
        study: str | Study,
        name: str,
        *,
        views: Specs = (),
        learner: str = "metric",
        within: Named | None = None,
        where: str | None = None,
        seed: int = 0,
        replace: bool = False,
        validate: bool = True,
        progress: Progress = quiet,
    ) -> LearnReport:
        """Add the view `name`, which maps `views` to distances that follow a study's.

        To `validate` is to train three times more, for figures on held-out images and subjects.
        """
        from semblant.studies import persistence
        from semblant.tasks.evaluation import by_study
        from semblant.tasks.learning import training

        with self.snapshot() as snapshot:
            training.check_free(snapshot, name, replace=replace)
            shown = by_study.with_images(
                persistence.given(snapshot, study), snapshot.scope(within, where)
            )
            metric = snapshot.metric(texts_of(views, "views"))
            trained = training.train(
                snapshot,
                metric,
                shown,
                name,
                spec=learner,
                seed=seed,
                validate=validate,
                progress=progress,
            )
        self._workspace.write(
            lambda c: training.install(
                c, trained.stored, trained.state, self.registry, replace=replace
            )
        )
        return trained.report

    def tune(
        self,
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
        from semblant.tasks.tuning import tuning

        if labels is not None and study is not None:
            raise InputError("labels and a study are two sources of truth; give one")
        if reset and any(given is not None for given in (labels, study, within, where)):
            raise InputError(
                "a reset learns nothing; leave out --labels, --study, --within and --where"
            )
        with self.snapshot() as snapshot:
            found = tuning.untuned(snapshot)
            if not reset:
                found = tuning.tune(
                    snapshot, labels, study, snapshot.scope(within, where), seed, progress
                )
        self._workspace.write(lambda snapshot: tuning.keep(snapshot, found, study))
        return found

    def duplicates(
        self,
        *,
        within: Named | None = None,
        where: str | None = None,
        against: Named | None = None,
        edited: bool = False,
        keep: Named = "best",
        progress: Progress = quiet,
    ) -> Duplicates:
        """Groups of copies, confirmed against their files, and with `edited` of other versions too.

        With `against`, only the groups that have members both in that set and outside it. `keep` is
        the rule for a group's first: best, largest, smallest, oldest, newest, shortest or a folder.
        """
        from semblant.tasks.duplicates import finding

        with self.snapshot() as snapshot:
            return finding.find(
                snapshot,
                within=within,
                where=where,
                against=against,
                edited=edited,
                keep=keep,
                progress=progress,
            )

    def put_back(
        self,
        folder: PathLike,
        *,
        only: PathLike | Iterable[PathLike] | None = None,
        progress: Progress = quiet,
    ) -> Moves:
        """Return the files that `Duplicates.move` put in `folder`, or `only` these, and index them."""
        from semblant.tasks.duplicates import returning

        report, pictures = returning.put_back(self._workspace, folder, only, progress)
        if pictures:
            self.index(pictures, jobs=1, progress=progress)
        return report

    def split(self, folder: PathLike, count: int, *, progress: Progress = quiet) -> SplitReport:
        """Copy the collection into `count` stores in a new folder, for `semblant.Shards` to search."""
        from semblant.shards import splitting

        check_whole(count, "the count of shards", 0)
        return splitting.split(self._workspace, folder, count, progress)

    def explain_view(self, name: str, *, axes: int = 3, k: int = 6, seed: int = 0) -> Explanation:
        """A learned view's shares of its sources, and the `k` items at each end of its main `axes`."""
        from semblant.tasks.learning import explaining

        with self.snapshot() as snapshot:
            return explaining.explain(snapshot, name, axes=axes, k=k, seed=seed)

    def export_view(self, name: str, path: PathLike) -> None:
        """Write a learned view to a file. It holds no image and no judgement."""
        from semblant.tasks.learning import exchange

        with self._workspace.read() as snapshot:
            exchange.export(
                snapshot, selection.require(name, snapshot.manifest, self.registry), path
            )

    def import_view(
        self, path: PathLike, name: str | None = None, *, replace: bool = False
    ) -> ImportedView:
        """Add a learned view from a file. Any views that it needs are filled by the next `index`."""
        from semblant.tasks.learning import exchange

        return self._workspace.write(
            lambda c: exchange.import_(c, path, name, self.registry, replace=replace)
        )
