"""One run of `index` or `add`, from its options to its report."""

import contextlib
import itertools
import logging
import multiprocessing
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from semblant.images.reader import ImageLike
from semblant.indexing import annotation, identity, new_views, switches
from semblant.indexing.changes import FileChanges, number_at
from semblant.indexing.extraction import ExtractAll, ExtractionJob, FeatureExtraction
from semblant.indexing.report import IndexReport
from semblant.indexing.tasks import FileTasks, Task, lacking_models
from semblant.indexing.writer import Target, Writer
from semblant.search import preparation
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.fields import writing
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.arguments import check_jobs
from semblant.utils.errors import InputError, some
from semblant.utils.names import checked_id
from semblant.utils.reports import Progress, counted
from semblant.views import calibration, filling

_TRAINING_IMAGES = 256
_NO_PIXELS = (
    "the %s of %s (%s), as no pixels were at hand; index their files, or give them to `add` again"
)

log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class Run:
    """Its options are those of `Collection.index` and `Collection.add`."""

    workspace: Workspace
    views: Sequence[str]
    neural: bool
    annotators: Sequence[str]
    previews: bool | None
    jobs: int | None
    progress: Progress
    decoding: Mapping[str, Any] = field(default_factory=dict)
    scheduler: str | None = None
    refresh: bool = False
    switches: Mapping[str, bool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_jobs(self.jobs)
        self._report = IndexReport()
        self._counted: set[str] = set()
        self._fields: Mapping[str, Any] | None = None
        """The caller's own, in a run of `add`."""

    def index(self, paths: Sequence[str], exclude: Sequence[str]) -> IndexReport:
        add_roots = self.workspace.registry.provider("add_roots", "folders")

        def begin(snapshot: StoreSnapshot) -> list[Any]:
            places: list[Any] = add_roots(snapshot=snapshot, paths=paths, exclude=exclude)
            for _, missing in snapshot.registry.implementations("missing_views"):
                if specs := missing(snapshot=snapshot):
                    new_views.record(snapshot, specs)
            if self._record_options(snapshot) and paths:
                places += add_roots(snapshot=snapshot, paths=(), exclude=())
            return places

        with self._ready():
            places = self.workspace.write_as(CollectionSnapshot, begin)
            changes = self._scan(places)
            quick, slow = self._extraction.passes()
            self._first_pass(changes, quick)
            if slow.views or slow.annotators:
                self._second_pass(changes, slow)
        preparation.prepare(self.workspace, self.progress)
        if self._report.removed:
            with self.workspace.read() as snapshot:
                self._report.waiting = sum(bool(left.fields) for left in snapshot.departed())
        return self._report

    def add(
        self, images: Iterable[tuple[str, ImageLike]], fields: Mapping[str, Any]
    ) -> IndexReport:
        def begin(snapshot: StoreSnapshot) -> None:
            self._record_options(snapshot)
            writing.checked(snapshot, fields)

        def tasks() -> Iterator[Task]:
            needs, unused = ([*self._extraction.views], [*self._extraction.annotators]), set(fields)
            for item_id, image in images:
                unused.discard(item_id := checked_id(item_id))
                yield Target(item_id), ExtractionJob(image, *needs)
            if unused:
                raise InputError(
                    f"fields are given for {some(sorted(unused))}, but no image; check the ids"
                )

        self._fields = fields
        with self._ready():
            self.workspace.write(begin)
            self._extract(self._extraction, [*tasks()] if isinstance(images, Sized) else tasks())
        preparation.update_indexes(self.workspace, self.progress)
        return self._report

    @contextlib.contextmanager
    def _ready(self) -> Iterator[None]:
        """Reach the scheduler and download the models first, so that a fault changes nothing."""
        registry = self.workspace.registry
        self._extract_all: ExtractAll = FeatureExtraction.each
        with contextlib.ExitStack() as stack:
            if self.scheduler is not None:
                connect = registry.provider("open_scheduler", "a scheduler's address")
                connection = connect(address=self.scheduler, registry=registry)
                self._extract_all = stack.enter_context(connection)
            # A daemon, as a task queue's worker often is, may not start processes.
            elif self.jobs != 1 and not multiprocessing.current_process().daemon:
                self._extract_all = registry.provider("local_workers", "jobs")(processes=self.jobs)
            self._specs = new_views.download(self.workspace, self.views, neural=self.neural)
            yield

    def _record_options(self, snapshot: StoreSnapshot) -> bool:
        """Say whether they leave work to do in the whole collection."""
        manifest = snapshot.manifest
        before = [replace(stored) for stored in manifest.annotators]
        views = new_views.record(snapshot, self._specs)
        were_on, switched = manifest.switches, switches.record(snapshot, self.switches)
        annotators = annotation.record(snapshot, [*switched, *self.annotators])
        new_views.change_decoding(snapshot, replace(manifest.decoding, **self.decoding))
        reader = self.workspace.reader(manifest.decoding)
        self._extraction = FeatureExtraction(reader, views, annotators)
        self._new_views = {view.key for view in manifest.views if not view.count}
        self._new_annotators = {each.name for each in manifest.annotators if each not in before}
        lacks_previews = self.previews and not manifest.previews
        if self.previews not in (None, manifest.previews):
            manifest.previews = bool(self.previews)
            if not manifest.previews:
                snapshot.items.drop_previews()
        is_switched = manifest.switches != were_on
        return bool(self._new_views or self._new_annotators or lacks_previews or is_switched)

    def _scan(self, places: list[Any]) -> FileChanges:
        """Compare the files with the items, and store the changes that need no decoding."""
        scan = self.workspace.registry.provider("scan_files", "folders")
        with self.workspace.read_as(CollectionSnapshot) as snapshot:
            changes: FileChanges = scan(snapshot=snapshot, places=places, rehash=self.refresh)
            lacking = lacking_models(snapshot, changes.unchanged, self._extraction)
        if changes.removed or changes.touched or changes.moved or changes.mounts:
            self.workspace.write(changes.apply)
        self._report, moved = changes.report, {item.number for item, _ in changes.moved}
        self._report.moved, self._report.removed = len(moved), len(changes.removed)
        self._report.unchanged = len(changes.unchanged.keys() - moved - lacking.keys())
        return changes

    def _first_pass(self, changes: FileChanges, quick: FeatureExtraction) -> None:
        with self.workspace.read() as snapshot:
            files = FileTasks(snapshot, changes, quick)
            tasks = [*files.new_files(changes.new), *files.backlog(changes.unchanged)]
        self._extract(quick, tasks, later=files.new_files(changes.found_later()))
        self._counted = {target.name for target, _ in tasks if target.has_views}
        self._counted |= {file.address for file in changes.new}

    def _second_pass(self, changes: FileChanges, slow: FeatureExtraction) -> None:
        """The slow views and annotators, once the collection can be searched."""
        with self.workspace.read() as snapshot:
            found = ((number_at(snapshot, file), file.address) for file in changes.new)
            added = {number: address for number, address in found if number is not None}
            tasks = FileTasks(snapshot, changes, slow).backlog(changes.unchanged | added)
        if tasks:
            preparation.prepare(self.workspace, self.progress)
        names = ", ".join([*(view.name for view in slow.views.values()), *slow.annotators])
        self._extract(slow, tasks, f"Searchable; filling in {names}")

    def _extract(
        self,
        extraction: FeatureExtraction,
        tasks: Iterable[Task],
        title: str = "Indexing",
        later: Iterable[Task] = (),
    ) -> None:
        """Make the views ready, extract and commit the tasks' features, and calibrate."""
        total, targets = len(tasks) if isinstance(tasks, Sized) else 0, deque[Target]()
        sample: list[Task] = []
        if later and not total:
            tasks = later
        if any(view.needs_training for view in extraction.views.values()):
            sample, tasks = _training_sample(tasks)
        images = [job.image for _, job in sample]
        extraction = new_views.prepared(self.workspace, extraction, images, self.progress)

        def jobs() -> Iterator[ExtractionJob]:
            for target, job in itertools.chain(tasks, later):
                targets.append(target)
                yield job

        writer = Writer(self.workspace, extraction, self._report, self._fields or {}, self._counted)
        with contextlib.closing(self._extract_all(extraction, jobs())) as results:
            try:
                for done, features in enumerate(results, start=1):
                    writer.add(targets.popleft(), features)
                    self.progress(title, done, max(total, done + len(targets)))
                writer.commit(then=partial(self._finish, extraction))
            finally:
                writer.commit()  # What was extracted is kept, whatever stopped the run.
        self._warn_of_gaps(extraction)

    def _finish(self, extraction: FeatureExtraction, snapshot: StoreSnapshot) -> None:
        manifest, is_index = snapshot.manifest, self._fields is None
        for view in [view for view in manifest.views if view.key in extraction.views]:
            # A view that has never given a model would make every later run fail in the same way.
            if view.layout is None and self._report.failed:
                snapshot.remove_view(view)
        identity.relink(snapshot, everywhere=is_index)
        filling.catch_up(snapshot)
        calibration.renew(snapshot, always=self.refresh)
        for stored in manifest.annotators:
            if is_index and stored.is_behind:
                stored.is_behind = bool(annotation.unseen(snapshot, stored, with_files=True))

    def _warn_of_gaps(self, extraction: FeatureExtraction) -> None:
        """Name the items that a new view or annotator could not be given."""
        with self.workspace.read() as snapshot:
            manifest, gaps = snapshot.manifest, {}
            for view in manifest.views:
                if (
                    view.key in self._new_views & {*extraction.views}
                    and view.count < manifest.count
                ):
                    numbers, columns = snapshot.items.table.read(["id"])
                    ids = columns["id"][~np.isin(numbers, snapshot.statistics(view).read()[0])]
                    gaps[f"view {view.name} has no model"] = ids.tolist()
                    self._report.unmodelled[view.name] = len(ids)
            for stored in manifest.annotators:
                if stored.name in self._new_annotators & {*extraction.annotators}:
                    unseen = annotation.unseen(snapshot, stored, with_files=False)
                    failed = {failure.path for failure in self._report.failed}
                    gaps[f"annotator {stored.name} has no fields"] = sorted({*unseen} - failed)
        for gap, names in gaps.items():
            if names:
                log.warning(_NO_PIXELS, gap, counted(len(names), "item"), some(names))


def _training_sample(tasks: Iterable[Task]) -> tuple[list[Task], Iterable[Task]]:
    """A random sample, or a stream's first images; and all of the tasks."""
    if isinstance(tasks, Sequence):
        chosen = np.random.default_rng(0).permutation(len(tasks))[:_TRAINING_IMAGES]
        return [tasks[n] for n in chosen], tasks
    sample = list(itertools.islice(rest := iter(tasks), _TRAINING_IMAGES))
    return sample, itertools.chain(sample, rest)
