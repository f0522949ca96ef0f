"""One run of `index` or `add`, from its arguments to its report."""

import contextlib
import logging
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from semblant.base.errors import InputError, some
from semblant.base.reports import Progress, counted, shown
from semblant.images.reader import Decoding, ImageLike
from semblant.indexing import configure, identity, remote, roots, training, workers, writer
from semblant.indexing.describe import Describer, Description, Job
from semblant.indexing.plan import Arrival, Plan, Planner
from semblant.indexing.report import IndexReport
from semblant.indexing.roots import Place
from semblant.indexing.writer import Origin, Writer
from semblant.plugins import scheduling
from semblant.sources.excludes import as_globs
from semblant.sources.scan import File
from semblant.storage.snapshot import Snapshot
from semblant.storage.workspace import Workspace
from semblant.views import calibration, filling
from semblant.views.view import View

_DescribeAll: TypeAlias = Callable[
    [Describer, Iterable[tuple[Origin, Job]]], Generator[tuple[Origin, Description], None, None]
]

log = logging.getLogger(__name__)


def index(
    workspace: Workspace,
    paths: Sequence[str | os.PathLike[str]],
    *,
    specs: Sequence[str],
    decoding_changes: Mapping[str, Any],
    excludes: Sequence[str],
    jobs: int | None,
    refresh: bool,
    progress: Progress,
    scheduler: str | None = None,
) -> IndexReport:
    # The scheduler comes first, so that a wrong address changes nothing.
    with _describing(workspace, jobs, scheduler) as describe_all:
        return _index(
            workspace, paths, specs, decoding_changes, excludes, describe_all, refresh, progress
        )


@contextlib.contextmanager
def _describing(
    workspace: Workspace, jobs: int | None, scheduler: str | None
) -> Iterator[_DescribeAll]:
    if scheduler is None:
        yield partial(workers.describe_all, workers=jobs)
    elif jobs is not None:
        raise InputError("a scheduler's workers take the place of jobs; leave one or the other out")
    else:
        with contextlib.closing(scheduling.connect(scheduler, workspace.registry)) as connected:
            yield partial(remote.describe_all, workers=connected)


def _index(
    workspace: Workspace,
    paths: Sequence[str | os.PathLike[str]],
    specs: Sequence[str],
    decoding_changes: Mapping[str, Any],
    excludes: Sequence[str],
    describe_all: _DescribeAll,
    refresh: bool,
    progress: Progress,
) -> IndexReport:
    def begin(snapshot: Snapshot) -> tuple[list[Place], dict[int, View], Decoding]:
        manifest = snapshot.manifest
        if not (paths or manifest.folders or manifest.count):
            raise InputError(
                "the collection knows no folder yet; name one: `semblant index FOLDER`"
            )
        views = configure.add_views(snapshot, specs, workspace.registry)
        places = roots.register(snapshot, paths)
        decoding = replace(manifest.decoding, **decoding_changes)
        # New views and new decoding settings are for the whole collection.
        if decoding != manifest.decoding or any(v.count == 0 for v in manifest.views):
            places += roots.register(snapshot, [])
        configure.change_decoding(snapshot, decoding)
        given = {text: as_globs(text) for text in (roots.anchored(e, snapshot) for e in excludes)}
        manifest.excludes = list(dict.fromkeys([*manifest.excludes, *given]))
        manifest.globs = {
            t: g for t, g in (manifest.globs | given).items() if t in manifest.excludes
        }
        return places, views, decoding

    places, views, decoding = workspace.write(begin)
    describer = Describer(workspace.reader(decoding), views)
    with workspace.read() as snapshot:
        planner = Planner(snapshot, places, describer.reader.suffixes, rehash=refresh)
        plan = planner.plan()
    workspace.write(lambda snapshot: writer.apply(snapshot, plan))
    with workspace.read() as snapshot:
        lacking = _lacking(snapshot, plan, views)

    moved = {item.number for item, _ in plan.moved}
    report = IndexReport(
        moved=len(moved),
        removed=len(plan.removed),
        unchanged=len(plan.unchanged.keys() - moved - lacking.keys()),
        skipped=planner.scan.skipped,
        missing=plan.missing,
        offloaded=plan.offloaded,
    )
    for failure in plan.failed:
        writer.fail(report, failure)
    for folder in plan.missing:
        log.warning(
            "%s is missing or has no image left, so its items are kept as they were; bring it back, "
            "follow it with `semblant relocate`, or drop it with `semblant remove`",
            shown(folder),
        )
    work: list[tuple[Origin, Job]] = [(new, Job(new.path, tuple(views))) for new in plan.arrivals]
    work += lacking.values()
    _run(workspace, describer, work, report, describe_all, progress, files=True, refresh=refresh)
    return report


def add(
    workspace: Workspace,
    images: Iterable[tuple[str, ImageLike]],
    *,
    specs: Sequence[str],
    jobs: int | None,
    progress: Progress,
) -> IndexReport:
    views, decoding = workspace.write(
        lambda c: (configure.add_views(c, specs, workspace.registry), c.manifest.decoding)
    )

    def work() -> Iterator[tuple[Origin, Job]]:
        for item_id, image in images:
            yield checked_id(item_id), Job(image, tuple(views))

    report = IndexReport()
    describer = Describer(workspace.reader(decoding), views)
    listed = list(work()) if isinstance(images, Sized) else work()
    describe_all = partial(workers.describe_all, workers=jobs)
    _run(workspace, describer, listed, report, describe_all, progress)
    return report


def checked_id(item_id: object) -> str:
    if not isinstance(item_id, str) or not item_id or "\0" in item_id:
        raise InputError(f"{item_id!r} cannot be an id; give a string, not empty and with no NUL")
    return str(item_id)


def _lacking(
    snapshot: Snapshot, plan: Plan, views: Mapping[int, View]
) -> dict[int, tuple[Origin, Job]]:
    """A job for each unchanged file, by its number, that has no model yet in some view."""
    wanted: dict[int, list[int]] = {}
    for stored in snapshot.manifest.views:
        if stored.key in views and stored.count < snapshot.manifest.count:
            held = snapshot.statistics(stored).read()[0]
            for number in np.setdiff1d([*plan.unchanged], held).tolist():
                wanted.setdefault(number, []).append(stored.key)
    jobs: dict[int, tuple[Origin, Job]] = {}
    items = snapshot.items.get(sorted(wanted))
    ctimes = snapshot.items.get_ctimes(np.array([item.number for item in items])).tolist()
    for item, ctime in zip(items, ctimes, strict=True):
        path, file = plan.unchanged[item.number], File(item.size, item.modified, ctime)
        arrival = Arrival(path, Place(item.folder, item.path), file)
        jobs[item.number] = arrival, Job(path, tuple(wanted[item.number]))
    return jobs


def _run(
    workspace: Workspace,
    describer: Describer,
    work: Iterable[tuple[Origin, Job]],
    report: IndexReport,
    describe_all: _DescribeAll,
    progress: Progress,
    *,
    files: bool = False,
    refresh: bool = False,
) -> None:
    with workspace.read() as snapshot:
        empty = {view.key for view in snapshot.manifest.views if not view.count}
    describer, work = training.prepared(workspace, describer, work, progress)
    total = len(work) if isinstance(work, Sized) else 0
    gathered = Writer(workspace, describer.views, describer.reader.decoding, report)
    with contextlib.closing(describe_all(describer, work)) as described:
        try:
            for done, (origin, description) in enumerate(described, start=1):
                gathered.add(origin, description)
                progress("Indexing", done, max(total, done))
        finally:
            gathered.commit()

    def finish(snapshot: Snapshot) -> dict[str, list[str]]:
        for stored in list(snapshot.manifest.views):
            # A view that has never given a model would make every later run fail in the same way.
            if stored.layout is None and report.failed and stored.key in describer.views:
                snapshot.remove_view(stored)
        identity.relink(snapshot, workspace.registry, everywhere=files)
        filling.catch_up(snapshot, workspace.registry)
        calibration.renew(snapshot, workspace.registry, always=refresh)
        return _unmodelled(snapshot, empty & describer.views.keys())

    for view, ids in workspace.write(finish).items():
        report.unmodelled[view] = len(ids)
        log.warning(
            "the view %s has no model of %s (%s), as no pixels were at hand; "
            "index their files, or give them to `add` again",
            *(view, counted(len(ids), "item"), some(ids)),
        )


def _unmodelled(snapshot: Snapshot, keys: set[int]) -> dict[str, list[str]]:
    """By view, the ids of the items that it lacks, for the views with these keys."""
    found = {}
    for view in snapshot.manifest.views:
        if view.key in keys and view.count < snapshot.manifest.count:
            numbers, columns = snapshot.items.table.read(["id"])
            lacking = ~np.isin(numbers, snapshot.statistics(view).read()[0])
            found[view.name] = columns["id"][lacking].tolist()
    return found
