"""The public face of a collection. Each method takes arguments apart and hands the work on."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, Unpack

import numpy as np

from semblant import info, removal, selection
from semblant import labels as labelling
from semblant.arrays import Array, Arrays
from semblant.classes import bayes_error, classify
from semblant.clustering import cluster
from semblant.clustering.grouping import DEFAULT_CLUSTERER
from semblant.clustering.result import Clustering
from semblant.duplicates import finding, verdicts
from semblant.duplicates.report import Duplicates
from semblant.errors import InputError
from semblant.evaluation.experiment import Experiment
from semblant.evaluation.report import Evaluation
from semblant.gallery import Gallery
from semblant.images.reader import MAX_PIXELS, Box, ImageLike
from semblant.indexing import indexer, request, supplied
from semblant.indexing.report import IndexReport
from semblant.labels import Labels
from semblant.learning import exchange, training
from semblant.learning.report import Learned
from semblant.ranking import examples, matrix, preparation, search
from semblant.ranking.examples import Inquiry
from semblant.ranking.hits import Hits, Rankings
from semblant.ranking.priors import Priors
from semblant.ranking.reading import Reading
from semblant.ranking.search import SearchOptions
from semblant.records import Records
from semblant.registry import Registry
from semblant.reports import Progress, quiet
from semblant.scope import Within
from semblant.shards import splitting
from semblant.storage import locating
from semblant.storage.memory import MemoryConnection
from semblant.studies import scoring
from semblant.studies.shelf import Studies
from semblant.studies.study import Study
from semblant.tuning import tuning
from semblant.tuning.report import Tuning
from semblant.upkeep.upkeep import Upkeep
from semblant.views import View
from semblant.workspace import Workspace

PathLike: TypeAlias = str | os.PathLike[str]
Specs: TypeAlias = str | Sequence[str]
Images: TypeAlias = ImageLike | Sequence[ImageLike]
Regions: TypeAlias = Box | Sequence[Box | None] | None


def open(
    path: PathLike | None = None,
    *,
    create: bool = False,
    registry: Registry | None = None,
    store: str = "lmdb",
    max_pixels: int | None = None,
) -> "Collection":
    """Open the collection at `path`, or one in memory for ":memory:".

    With no path it is $SEMBLANT_STORE, or the nearest `.semblant` from here upwards. `create`
    makes a store of the kind `store` if there is none. Larger images than `max_pixels` are refused.
    """
    registry, max_pixels = registry or Registry(), max_pixels or MAX_PIXELS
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


class Collection:
    """A store and the items in it. Get one from `semblant.open`; any thread may use it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.studies = Studies(workspace)
        self.verdicts = verdicts.Verdicts(workspace)
        self.gallery = Gallery(workspace)
        self.records = Records(workspace)
        self.upkeep = Upkeep(workspace)

    @property
    def path(self) -> Path | None:
        """The store's folder, or None in memory."""
        return self._workspace.path

    @property
    def registry(self) -> Registry:
        return self._workspace.registry

    def close(self) -> None:
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        with self._workspace.read() as contents:
            return contents.manifest.count

    def __contains__(self, item_id: object) -> bool:
        with self._workspace.read() as contents:
            return isinstance(item_id, str) and contents.items.with_id(item_id) is not None

    def ids(self, within: Within | None = None) -> list[str]:
        """The items' ids, sorted."""
        with self._reading() as reading:
            return [item.id for item in reading.items_within(within)]

    def info(self) -> info.Info:
        with self._workspace.read() as contents:
            return info.describe(contents, self.registry)

    def index(
        self,
        paths: PathLike | Iterable[PathLike] = (),
        *,
        views: Specs = (),
        neural: bool = False,
        max_side: int | Literal["full"] | None = None,
        range: tuple[float, float] | None = None,
        exclude: Specs = (),
        jobs: int | None = None,
        scheduler: str | None = None,
        refresh: bool = False,
        progress: Progress = quiet,
    ) -> IndexReport:
        """Bring the collection up to date with files and folders, or with all that it knows.

        `views` are added to those that it has, and with `neural` so are DINOv2 and SigLIP, which
        are downloaded. `max_side`, `range` and `exclude` are remembered.
        `jobs` counts worker processes: one for each core by default, and 1 works in this one.
        With the address of a `scheduler`, its workers read the files instead.
        `refresh` renews the calibrations however little has changed.
        """
        changes: dict[str, Any] = {} if range is None else {"range": tuple(map(float, range))}
        if max_side is not None:
            changes["max_side"] = None if max_side == "full" else max_side
        report = indexer.index(
            self._workspace,
            _listed(paths),
            specs=request.requested(self._workspace, _listed(views), neural=neural),
            decoding_changes=changes,
            excludes=_listed(exclude),
            jobs=jobs,
            scheduler=scheduler,
            refresh=refresh,
            progress=progress,
        )
        preparation.prepare(self._workspace)
        return report

    def add(
        self,
        images: Iterable[tuple[str, ImageLike]],
        *,
        views: Specs = (),
        neural: bool = False,
        jobs: int | None = 1,
        progress: Progress = quiet,
    ) -> IndexReport:
        """Add pairs of id and image, keeping only their models. An id given again is replaced."""
        specs = request.requested(self._workspace, _listed(views), neural=neural)
        return indexer.add(self._workspace, images, specs=specs, jobs=jobs, progress=progress)

    def add_vectors(self, view: str, ids: Sequence[str], vectors: Array) -> None:
        """Put your own features, a row for each id, into the `point` view called `view`."""
        self.add_statistics(view, "point", ids, {"point": supplied.as_rows(vectors)})

    def add_samples(
        self, view: str, density: str, ids: Sequence[str], samples: Iterable[Array]
    ) -> None:
        """Fit `density` to your own samples, an array `(n, d)` for each id, in the view `view`."""
        own = View.supplied(view, density, self.registry)
        supplied.add_statistics(self._workspace, own, ids, supplied.fitted(own, samples))

    def add_statistics(
        self, view: str, density: str, ids: Sequence[str], statistics: Arrays
    ) -> None:
        """As `add_samples`, with what `density` would fit: named arrays with a row for each id."""
        own = View.supplied(view, density, self.registry)
        supplied.add_statistics(self._workspace, own, ids, supplied.as_statistics(own, statistics))

    def remove(
        self, items: PathLike | Iterable[PathLike] = (), *, views: Specs = (), exclude: Specs = ()
    ) -> removal.Removal:
        """Remove items (by id, file or folder), views and exclusions: all of them, or none."""
        named = _listed(items), _listed(views), _listed(exclude)
        return self._workspace.write(
            lambda contents: removal.remove(contents, self.registry, *named)
        )

    def search(
        self,
        images: Images = (),
        *,
        text: str | None = None,
        vector: Array | None = None,
        samples: Array | None = None,
        region: Regions = None,
        unlike: Images = (),
        unlike_region: Regions = None,
        after: Hits | None = None,
        **options: Unpack[SearchOptions],
    ) -> Hits:
        """The items closest to one query: images, ids, words or your own features, alone or together.

        `region` is a box, or one for each image. Hits are to be `unlike` some other images. `after`
        refines an earlier search, whose posterior is this one's prior.
        """
        with self._reading() as reading:
            like = reading.examples(_listed(images), region, part=search.is_for_part(options))
            if text is not None:
                like.append(examples.of_text(text, reading.reader))
            own = [np.asarray(vector)[None]] if vector is not None else []
            own += [samples] if samples is not None else []
            like += examples.of_features(list(map(supplied.as_samples, own)), reading.reader)
            inquiry = Inquiry(like, reading.examples(_listed(unlike), unlike_region))
            if after is not None:
                inquiry = after.inquiry.followed_by(inquiry)
            return search.search(reading, [inquiry], options, quiet)[0]

    def search_each(
        self,
        images: Images = (),
        *,
        vectors: Array | None = None,
        samples: Iterable[Array] = (),
        region: Regions = None,
        unlike: Images = (),
        progress: Progress = quiet,
        **options: Unpack[SearchOptions],
    ) -> Rankings:
        """As `search`, with each image, or vector, or set of samples, as a query of its own."""
        with self._reading() as reading:
            like = reading.examples(_listed(images), region, part=search.is_for_part(options))
            own = [*map(supplied.as_samples, samples)]
            own += [*supplied.as_rows(vectors)[:, None]] if vectors is not None else []
            like += examples.of_features(own, reading.reader)
            others = reading.examples(_listed(unlike))
            return search.search(reading, [Inquiry([e], others) for e in like], options, progress)

    def distances(
        self,
        images: Images = (),
        *,
        views: Specs = (),
        criterion: str | None = None,
        within: Within | None = None,
        progress: Progress = quiet,
    ) -> matrix.Distances:
        """The distances between all pairs of `images`, or else of the items."""
        with self._reading() as reading:
            ranker = reading.ranker(_listed(views), criterion)
            chosen = reading.examples(_listed(images))
            if within is not None or not chosen:
                chosen += reading.examples_within(within)
            return matrix.distances(ranker, chosen, progress)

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
    ) -> classify.Posteriors:
        """Each image's posterior over the classes: the folders, or those in `labels`."""
        with self._reading() as reading:
            ranker = reading.ranker(_listed(views), criterion)
            chosen = reading.examples(_listed(images), region)
            ranker.require_models(chosen)
            classes = labelling.classes_of_items(reading.contents.items, labels)
            return classify.classify(
                ranker.scorers, chosen, classes, priors=priors, k=k, progress=progress
            )

    def bayes_error(
        self,
        first: ImageLike,
        second: ImageLike,
        *,
        views: Specs = (),
        labels: Labels | None = None,
        prior: float = 0.5,
    ) -> bayes_error.BayesErrors:
        """How far two images or classes can be told apart in each view. `prior` is the first's."""
        with self._reading() as reading:
            return bayes_error.between(reading, (first, second), _listed(views), labels, prior)

    def evaluate(
        self,
        *,
        views: Specs = (),
        criteria: Specs = (),
        measures: Specs = (),
        fused: bool = False,
        part: bool = False,
        rerank: bool | None = None,
        exact: bool = False,
        labels: Labels | None = None,
        qrels: PathLike | None = None,
        queries: PathLike | None = None,
        priors: Priors | None = None,
        within: Within | None = None,
        sample: int | None = None,
        seed: int = 0,
        progress: Progress = quiet,
    ) -> Evaluation:
        """Measure each view with each criterion, or the views `fused`; none means the default.

        The truth is `labels`, `qrels` or else the folders. The queries are the items, or the
        images in the folder `queries`, or a `sample` of either.
        """
        with self._reading() as reading:
            systems = reading.systems(_listed(views), fused=fused)
            rankers = [
                reading.ranker(
                    system,
                    criterion,
                    part=part,
                    rerank=rerank,
                    exact=exact,
                    priors=priors,
                    labels=labels,
                    lenient=True,
                )
                for system in systems
                for criterion in _listed(criteria) or [None]
            ]
            experiment = Experiment(
                reading,
                labels=labels,
                qrels=qrels,
                queries=queries,
                scope=reading.scope(within),
                sample=sample,
                seed=seed,
            )
            return experiment.run(rankers, _listed(measures), progress)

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
        within: Within | None = None,
        seed: int = 0,
        progress: Progress = quiet,
    ) -> scoring.StudyEvaluation:
        """Rank views, or all of them and the default, by how well they agree with a study.

        For sorts, each is clustered into `k` groups: by default as many as people usually made.
        """
        with self._reading() as reading:
            shown = scoring.with_images(reading.study(study), reading.scope(within))
            systems = reading.systems(_listed(views), fused=fused, every=True)
            return scoring.evaluate(
                reading,
                shown,
                [
                    reading.ranker(s, criterion)
                    for s in systems
                    for criterion in _listed(criteria) or [None]
                ],
                specs=_listed(measures),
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
        within: Within | None = None,
        seed: int = 0,
        progress: Progress = quiet,
    ) -> Clustering:
        """Put the items, or a study's, into `k` groups: by `views`, or by the study's `consensus`."""
        if consensus and (views or criterion):
            raise InputError("a consensus takes no view or criterion; leave one or the other out")
        with self._reading() as reading:
            return cluster.cluster(
                reading,
                None if consensus else reading.ranker(_listed(views), criterion),
                None if study is None else reading.study(study),
                reading.scope(within),
                k=k,
                spec=clusterer,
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
        within: Within | None = None,
        seed: int = 0,
        replace: bool = False,
        validate: bool = True,
        progress: Progress = quiet,
    ) -> Learned:
        """Add the view `name`, which maps `views` to distances that follow a study's.

        To `validate` is to train three times more, for figures on held-out images and subjects.
        """
        with self._reading() as reading:
            training.check_free(reading.contents, name, replace=replace)
            shown = scoring.with_images(reading.study(study), reading.scope(within))
            ranker = reading.ranker(_listed(views))
            trained = training.train(
                reading,
                ranker,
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
        within: Within | None = None,
        reset: bool = False,
        seed: int = 0,
        progress: Progress = quiet,
    ) -> Tuning:
        """Learn the default views' weights from `labels`, a `study`, or else the folders.

        They are kept only if they do better on held-out queries. `reset` forgets them instead.
        """
        if labels is not None and study is not None:
            raise InputError("labels and a study are two sources of truth; give one")
        with self._reading() as reading:
            found = tuning.untuned(reading)
            if not reset:
                found = tuning.tune(reading, labels, study, reading.scope(within), seed, progress)
        self._workspace.write(lambda contents: tuning.keep(contents, found))
        return found

    def duplicates(self, *, within: Within | None = None, progress: Progress = quiet) -> Duplicates:
        """Groups of exact and near copies. Nothing is deleted."""
        with self._reading() as reading:
            return finding.find(reading, reading.scope(within), progress)

    def split(
        self, folder: PathLike, count: int, *, progress: Progress = quiet
    ) -> splitting.SplitReport:
        """Copy the collection into `count` stores in a new folder, for `semblant.Shards` to search."""
        return splitting.split(self._workspace, folder, count, progress)

    def export_view(self, name: str, path: PathLike) -> None:
        """Write a learned view to a file. It holds no image and no judgement."""
        with self._workspace.read() as contents:
            exchange.export(
                contents, selection.require(name, contents.manifest, self.registry), path
            )

    def import_view(
        self, path: PathLike, name: str | None = None, *, replace: bool = False
    ) -> exchange.ImportedView:
        """Add a learned view from a file. Any views that it needs are filled by the next `index`."""
        return self._workspace.write(
            lambda c: exchange.import_(c, path, name, self.registry, replace=replace)
        )

    @contextlib.contextmanager
    def _reading(self) -> Iterator[Reading]:
        with self._workspace.read() as contents:
            yield Reading(self._workspace, contents)


def _listed(given: Any) -> list[Any]:
    """One thing or several, as a list. Text, bytes, a path and an array are each one thing."""
    if given is None:
        return []
    single = isinstance(given, str | bytes | bytearray | np.ndarray) or not isinstance(
        given, Iterable
    )
    return [given] if single else list(given)
