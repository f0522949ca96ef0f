"""One run of `index` or `add`, from its options to its report."""

import contextlib
import itertools
import logging
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, Sized
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from semblant.components.stages import first_stages
from semblant.images.reader import Decoding, ImageLike
from semblant.indexing import annotation, identity, new_views, workers
from semblant.indexing.changes import FileChanges, FoundFile, number_at
from semblant.indexing.extraction import ExtractAll, ExtractionJob, FeatureExtraction
from semblant.indexing.report import IndexReport
from semblant.indexing.writer import NO_COMPANIONS, Target, Writer
from semblant.search import preparation
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.fields import writing
from semblant.storage.items import FINGERPRINTS, NO_FOLDER
from semblant.storage.retained import Retained
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.arguments import check_jobs
from semblant.utils.errors import InputError, SemblantError, blame, some
from semblant.utils.reports import Progress, counted
from semblant.views import calibration, filling

_Task: TypeAlias = tuple[Target, ExtractionJob]

_TRAINING_IMAGES = 256

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Options:
    """As `Collection.index` and `Collection.add` take them."""

    views: Sequence[str]
    neural: bool
    annotators: Sequence[str]
    previews: bool | None
    jobs: int | None
    progress: Progress
    decoding: Mapping[str, Any] = field(default_factory=dict)
    exclude: Sequence[str] = ()
    scheduler: str | None = None
    refresh: bool = False

    def __post_init__(self) -> None:
        check_jobs(self.jobs)


def index(workspace: Workspace, paths: Sequence[str], options: Options) -> IndexReport:
    add_roots = workspace.registry.provider("add_roots", "folders")
    scan_files = workspace.registry.provider("scan_files", "folders")

    def begin(snapshot: StoreSnapshot) -> tuple[list[Any], FeatureExtraction]:
        places = add_roots(snapshot=snapshot, paths=paths, exclude=options.exclude)
        extraction, is_new = run.configure(snapshot)
        if paths and is_new:  # New views, annotators and settings are for the whole collection.
            places += add_roots(snapshot=snapshot, paths=(), exclude=())
        return places, extraction

    with _workers(workspace, options) as extract_all:
        run = _Run(workspace, options, extract_all)
        places, extraction = workspace.write_as(CollectionSnapshot, begin)
        with workspace.read_as(CollectionSnapshot) as snapshot:
            changes: FileChanges = scan_files(
                snapshot=snapshot, places=places, rehash=options.refresh
            )
        run.report = report = changes.report
        if changes.removed or changes.touched or changes.moved or changes.mounts:
            workspace.write(changes.apply)

        quick, slow = _quick_and_slow(extraction)
        with workspace.read() as snapshot:
            new = [
                _task(snapshot, changes, f, [*quick.views], [*quick.annotators])
                for f in changes.new
            ]
            tasks = new + _backlog(snapshot, changes, changes.unchanged, quick)
            lacking = _lacking_models(snapshot, changes.unchanged, extraction)
        report.moved, report.removed = len(changes.moved), len(changes.removed)
        moved = {item.number for item, _ in changes.moved}
        report.unchanged = len(changes.unchanged.keys() - moved - lacking.keys())
        run.extract(quick, tasks, "Indexing")

        if slow.views or slow.annotators:
            run.counted = {target.name for target, _ in tasks if target.has_views}
            with workspace.read() as snapshot:
                stored = {
                    n: f.address for f in changes.new if (n := number_at(snapshot, f)) is not None
                }
                tasks = _backlog(snapshot, changes, changes.unchanged | stored, slow)
            if tasks:
                preparation.prepare(workspace)
            names = ", ".join([*(view.name for view in slow.views.values()), *slow.annotators])
            run.extract(slow, tasks, f"Searchable; filling in {names}")

    preparation.prepare(workspace)
    if report.removed:
        with workspace.read() as snapshot:
            report.waiting = len(Retained(snapshot).waiting())
    return report


def add(
    workspace: Workspace,
    images: Iterable[tuple[str, ImageLike]],
    fields: Mapping[str, Any],
    options: Options,
) -> IndexReport:
    def begin(snapshot: StoreSnapshot) -> FeatureExtraction:
        extraction = run.configure(snapshot)[0]
        writing.checked(snapshot, fields)
        return extraction

    def tasks() -> Iterator[_Task]:
        unused = set(fields)
        for item_id, image in images:
            unused.discard(item_id := checked_id(item_id))
            yield (
                Target(item_id),
                ExtractionJob(image, [*extraction.views], [*extraction.annotators]),
            )
        if unused:
            raise InputError(
                f"fields are given for {some(sorted(unused))}, but no image; check the ids"
            )

    with _workers(workspace, options) as extract_all:
        run = _Run(workspace, options, extract_all, fields)
        extraction = workspace.write(begin)
        run.extract(extraction, list(tasks()) if isinstance(images, Sized) else tasks(), "Indexing")
    with workspace.read_as(CollectionSnapshot) as snapshot:
        for _, stage in first_stages(workspace.registry):
            try:
                with blame(stage):
                    stage.prepare(snapshot)
            except SemblantError as error:  # The images are in the store all the same.
                log.warning("searches are not made ready: %s", error)
    return run.report


def checked_id(item_id: object) -> str:
    if not isinstance(item_id, str) or not item_id or "\0" in item_id:
        raise InputError(f"{item_id!r} cannot be an id; give a string, not empty and with no NUL")
    return str(item_id)


@dataclass
class _Run:
    workspace: Workspace
    options: Options
    extract_all: ExtractAll
    fields: Mapping[str, Any] | None = None
    """The caller's own. None in a run of `index`."""
    report: IndexReport = field(default_factory=IndexReport)
    counted: Set[str] = frozenset()

    def __post_init__(self) -> None:
        self._specs = new_views.download(
            self.workspace, self.options.views, neural=self.options.neural
        )

    def configure(self, snapshot: StoreSnapshot) -> tuple[FeatureExtraction, bool]:
        """Record the options. Also say whether they leave work for the items that are there."""
        manifest, options = snapshot.manifest, self.options
        before = [replace(stored) for stored in manifest.annotators]
        views = new_views.record(snapshot, self._specs)
        annotators = annotation.record(snapshot, options.annotators)
        _change_decoding(snapshot, replace(manifest.decoding, **options.decoding))
        # The views and annotators that this run begins to fill.
        self._begun: set[int | str] = {view.key for view in manifest.views if not view.count}
        self._begun |= {stored.name for stored in manifest.annotators if stored not in before}
        lacks_previews = options.previews and not manifest.previews
        if options.previews not in (None, manifest.previews):
            manifest.previews = bool(options.previews)
            if not manifest.previews:
                snapshot.items.drop_previews()
        extraction = FeatureExtraction(self.workspace.reader(manifest.decoding), views, annotators)
        return extraction, bool(self._begun or lacks_previews)

    def extract(self, extraction: FeatureExtraction, tasks: Iterable[_Task], title: str) -> None:
        """One pass: get the views ready, extract and commit, then calibrate."""
        workspace, progress, targets = self.workspace, self.options.progress, deque[Target]()
        total = len(tasks) if isinstance(tasks, Sized) else 0
        views = new_views.download_deferred(workspace, extraction.views, progress)
        if any(view.needs_training for view in views.values()):
            sample, tasks = _training_sample(tasks)
            if images := [job.image for _, job in sample]:
                views = new_views.train(workspace, views, extraction.reader, images, progress)
        extraction = replace(extraction, views=views)

        def jobs() -> Iterator[ExtractionJob]:
            for target, job in tasks:
                targets.append(target)
                yield job

        writer = Writer(workspace, extraction, self.report, self.fields or {}, self.counted)
        with contextlib.closing(self.extract_all(extraction, jobs())) as results:
            try:
                for done, features in enumerate(results, start=1):
                    writer.add(targets.popleft(), features)
                    progress(title, done, max(total, done))
            finally:
                writer.commit()
        for kind, name, ids in workspace.write(partial(self._finish, extraction)):
            if kind == "view":
                self.report.unmodelled[name] = len(ids)
            log.warning(
                "the %s %s has no %s of %s (%s), as no pixels were at hand; "
                "index their files, or give them to `add` again",
                *(kind, name, "model" if kind == "view" else "fields"),
                *(counted(len(ids), "item"), some(ids)),
            )

    def _finish(
        self, extraction: FeatureExtraction, snapshot: StoreSnapshot
    ) -> list[tuple[str, str, list[str]]]:
        """Give each view and annotator that this run began and left unfilled, with the ids it lacks."""
        manifest, registry, is_index = snapshot.manifest, snapshot.registry, self.fields is None
        for view in [view for view in manifest.views if view.key in extraction.views]:
            # A view that has never given a model would make every later run fail in the same way.
            if view.layout is None and self.report.failed:
                snapshot.remove_view(view)
        identity.relink(snapshot, registry, everywhere=is_index)
        filling.catch_up(snapshot, registry)
        calibration.renew(snapshot, registry, always=self.options.refresh)
        gaps = []
        for view in manifest.views:
            if view.key in self._begun & extraction.views.keys() and view.count < manifest.count:
                numbers, columns = snapshot.items.table.read(["id"])
                lacking = ~np.isin(numbers, snapshot.statistics(view).read()[0])
                gaps.append(("view", view.name, columns["id"][lacking].tolist()))
        for stored in manifest.annotators:
            is_new = stored.name in self._begun
            if manifest.count and (is_new or (is_index and stored.is_behind)):
                numbers, columns = snapshot.items.table.read(["id", "folder", "width"])
                lacking = (annotation.stamps(snapshot, stored)[numbers] == 0) & (
                    columns["width"] > 0
                )
                stored.is_behind = bool((lacking & (columns["folder"] != NO_FOLDER)).any())
                if is_new and (
                    ids := columns["id"][lacking & (columns["folder"] == NO_FOLDER)].tolist()
                ):
                    gaps.append(("annotator", stored.name, ids))
        return gaps


def _workers(
    workspace: Workspace, options: Options
) -> contextlib.AbstractContextManager[ExtractAll]:
    """A scheduler is reached before anything is written, so that a wrong address changes nothing."""
    if options.scheduler is None:
        return contextlib.nullcontext(partial(workers.extract_all, processes=options.jobs))
    connect = workspace.registry.provider("open_scheduler", "a scheduler's address")
    return connect(address=options.scheduler, registry=workspace.registry)  # type: ignore[no-any-return]


def _change_decoding(snapshot: StoreSnapshot, decoding: Decoding) -> None:
    """Adopt new decoding settings. The models that were made under the old ones are dropped."""
    if decoding == snapshot.manifest.decoding:
        return
    from_pixels = snapshot.manifest.views_from_pixels
    modelled = {int(n) for view in from_pixels for n in snapshot.statistics(view).read()[0]}
    for item in snapshot.items.get(sorted(modelled)):
        file = snapshot.items.file(item)
        if not (file.exists() if file else snapshot.items.original(item)):
            raise InputError(
                f"a new working size or range means reading every image again, and {item.id} has "
                "no file at hand; bring it back, remove it, or index into a new store"
            )
    for view in from_pixels:
        snapshot.statistics(view).drop()
        view.count, view.calibration = 0, None
    snapshot.manifest.decoding = decoding


def _quick_and_slow(extraction: FeatureExtraction) -> tuple[FeatureExtraction, FeatureExtraction]:
    """The work of the two passes. If every view is slow, they are all in the first."""
    views, annotators = extraction.views, extraction.annotators
    first = {key: view for key, view in views.items() if not view.is_slow} or views
    rest = {key: view for key, view in views.items() if key not in first}
    quick, slow = ({n: a for n, a in annotators.items() if a.is_slow == s} for s in (False, True))
    reader = extraction.reader
    return FeatureExtraction(reader, first, quick), FeatureExtraction(reader, rest, slow)


def _training_sample(tasks: Iterable[_Task]) -> tuple[list[_Task], Iterable[_Task]]:
    """A random sample, or a stream's first images; and all of the tasks."""
    if isinstance(tasks, Sequence):
        chosen = np.random.default_rng(0).permutation(len(tasks))[:_TRAINING_IMAGES]
        return [tasks[n] for n in chosen], tasks
    sample = list(itertools.islice(rest := iter(tasks), _TRAINING_IMAGES))
    return sample, itertools.chain(sample, rest)


def _lacking_models(
    snapshot: StoreSnapshot, numbers: Iterable[int], extraction: FeatureExtraction
) -> dict[int, list[int]]:
    """By number, the keys of the views in which an item has no model yet."""
    lacking = defaultdict(list)
    for stored in snapshot.manifest.views:
        if stored.key in extraction.views and stored.count < snapshot.manifest.count:
            for number in np.setdiff1d([*numbers], snapshot.statistics(stored).read()[0]).tolist():
                lacking[number].append(stored.key)
    return lacking


def _backlog(
    snapshot: StoreSnapshot,
    changes: FileChanges,
    addresses: Mapping[int, str],
    extraction: FeatureExtraction,
) -> list[_Task]:
    """Tasks for those of some items that lack a model, an annotator's current fields or a preview."""
    views, annotators = _lacking_models(snapshot, addresses, extraction), defaultdict(list)
    numbers = np.fromiter(addresses, np.int64)
    for stored in snapshot.manifest.annotators:
        if annotator := extraction.annotators.get(stored.name):
            now: Any = NO_COMPANIONS
            if annotator.uses_companions and changes.companions:
                now = [changes.companions.get(a, (NO_COMPANIONS,))[0] for a in addresses.values()]
            for number in numbers[annotation.stamps(snapshot, stored)[numbers] != now].tolist():
                annotators[number].append(stored.name)
    # A fingerprint takes a preview's place while previews are turned off.
    keys = snapshot.kv.keys(FINGERPRINTS) if snapshot.manifest.previews else ()
    no_preview = {int(key.removeprefix(FINGERPRINTS)) for key in keys} & addresses.keys()
    tasks = []
    for item in snapshot.items.get(sorted({*views, *annotators, *no_preview})):
        file = FoundFile(addresses[item.number], item.folder, item.path)
        target, job = _task(snapshot, changes, file, views[item.number], annotators[item.number])
        tasks.append((replace(target, file=None, item=item), job))
    return tasks


def _task(
    snapshot: StoreSnapshot,
    changes: FileChanges,
    file: FoundFile,
    views: Sequence[int],
    annotators: Sequence[str],
) -> _Task:
    stamp, names = changes.companions.get(file.address, (NO_COMPANIONS, []))
    readable, (above, slash, _) = (
        partial(snapshot.items.readable, file.folder),
        file.path.rpartition("/"),
    )
    companions = {name: readable(above + slash + name) for name in names}
    job = ExtractionJob(readable(file.path), views, annotators, companions)
    return Target(file.address, file, has_views=bool(views), stamp=stamp), job
