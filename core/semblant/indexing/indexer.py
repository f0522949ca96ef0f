"""One run of `index` or `add`, from its arguments to its report."""

import contextlib
import logging
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from semblant.images.reader import ImageLike
from semblant.indexing import (
    configure,
    identity,
    request,
    roots,
    training,
    work_list,
    workers,
    writer,
)
from semblant.indexing.companions import Companions
from semblant.indexing.describe import Describer, Description, Job
from semblant.indexing.plan import Planner
from semblant.indexing.report import IndexReport
from semblant.indexing.roots import Place
from semblant.indexing.writer import Filler, Origin, Writer
from semblant.search import preparation
from semblant.sources.excludes import as_globs
from semblant.storage.fields import writing
from semblant.storage.retained import Retained
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.errors import InputError, some
from semblant.utils.reports import Progress, counted, shown
from semblant.views import calibration, filling
from semblant_shards import indexing as remote
from semblant_shards import scheduling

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
    previews: bool | None = None,
) -> IndexReport:
    # The scheduler comes first, so that a wrong address changes nothing.
    with _describing(workspace, jobs, scheduler) as describe_all:
        changes = specs, decoding_changes, excludes, previews
        places, describer = workspace.write(lambda s: _begin(workspace, s, paths, *changes))
        return _index(workspace, places, describer, describe_all, refresh, progress)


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


def _begin(
    workspace: Workspace,
    snapshot: StoreSnapshot,
    paths: Sequence[str | os.PathLike[str]],
    specs: Sequence[str],
    decoding_changes: Mapping[str, Any],
    excludes: Sequence[str],
    previews: bool | None,
) -> tuple[list[Place], Describer]:
    manifest = snapshot.manifest
    if not (paths or manifest.folders or manifest.count):
        raise InputError("the collection knows no folder yet; name one: `semblant index FOLDER`")
    views = configure.add_views(snapshot, specs, workspace.registry)
    places = roots.register(snapshot, paths)
    decoding = replace(manifest.decoding, **decoding_changes)
    # New views and new settings are for the whole collection.
    is_new = decoding != manifest.decoding or (previews and not manifest.previews)
    if is_new or any(view.count == 0 for view in manifest.views):
        places += roots.register(snapshot, [])
    configure.change_decoding(snapshot, decoding)
    configure.change_previews(snapshot, previews)
    given = {text: as_globs(text) for text in (roots.anchored(e, snapshot) for e in excludes)}
    manifest.excludes = list(dict.fromkeys([*manifest.excludes, *given]))
    manifest.globs = {t: g for t, g in (manifest.globs | given).items() if t in manifest.excludes}
    return places, Describer(workspace.reader(decoding), views)


def _index(
    workspace: Workspace,
    places: Sequence[Place],
    describer: Describer,
    describe_all: _DescribeAll,
    refresh: bool,
    progress: Progress,
) -> IndexReport:
    slow = {key: view for key, view in describer.views.items() if view.is_slow}
    if slow == describer.views:  # There is nothing to search in before them.
        describer, slow = _fetched(workspace, describer, progress), {}
    quick = replace(describer, views={k: v for k, v in describer.views.items() if k not in slow})
    with workspace.read() as snapshot:
        planner = Planner(snapshot, places, describer.reader.suffixes, rehash=refresh)
        plan = planner.plan()
    workspace.write(lambda snapshot: writer.apply(snapshot, plan))
    with workspace.read() as snapshot:
        lacking = work_list.lacking(snapshot, plan.unchanged, quick.views)
        waiting = work_list.lacking(snapshot, plan.unchanged, slow).keys() - lacking.keys()
        companions = Companions(planner.scan, describer.reader)
        work = work_list.of(snapshot, plan, companions, tuple(quick.views), lacking)

    moved = {item.number for item, _ in plan.moved}
    report = IndexReport(
        moved=len(moved),
        removed=len(plan.removed),
        unchanged=len(plan.unchanged.keys() - moved - lacking.keys() - waiting),
        skipped=planner.scan.skipped,
        extras=describer.reader.extras_for(planner.scan.skipped),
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
    run = partial(_run, workspace, report, describe_all, progress, refresh=refresh)
    run(quick, work, partial(Writer, fields={}), files=True)
    if slow:
        with workspace.read() as snapshot:
            work = work_list.left(snapshot, plan, slow)
        if work:
            preparation.prepare(workspace)
        describer = _fetched(workspace, Describer(describer.reader, slow), progress)
        filler = partial(Filler, uncounted={plan.unchanged[number] for number in waiting})
        names = ", ".join(view.name for view in slow.values())
        run(describer, work, filler, task=f"Searchable; filling in {names}")
    with workspace.read() as snapshot:
        report.waiting = len(Retained(snapshot).waiting()) if report.removed else 0
    return report


def _fetched(workspace: Workspace, describer: Describer, progress: Progress) -> Describer:
    """With those of its views pinned whose download was put off."""
    pinned = request.fetch_the_rest(workspace, describer.views, progress)
    return replace(describer, views={**describer.views, **pinned})


def add(
    workspace: Workspace,
    images: Iterable[tuple[str, ImageLike]],
    *,
    specs: Sequence[str],
    fields: Mapping[str, Any],
    previews: bool | None,
    jobs: int | None,
    progress: Progress,
) -> IndexReport:
    def begin(snapshot: StoreSnapshot) -> Describer:
        writing.checked(snapshot, fields)
        configure.change_previews(snapshot, previews)
        views, manifest = (
            configure.add_views(snapshot, specs, workspace.registry),
            snapshot.manifest,
        )
        return Describer(workspace.reader(manifest.decoding), views)

    def work() -> Iterator[tuple[Origin, Job]]:
        for item_id, image in images:
            unused.discard(checked_id(item_id))
            yield str(item_id), Job(image, tuple(describer.views))
        if unused:
            raise InputError(
                f"fields are given for {some(sorted(unused))}, but no image; check the ids"
            )

    describer, report, unused = workspace.write(begin), IndexReport(), set(fields)
    describer = _fetched(workspace, describer, progress)
    listed = list(work()) if isinstance(images, Sized) else work()
    describe_all = partial(workers.describe_all, workers=jobs)
    _run(
        workspace, report, describe_all, progress, describer, listed, partial(Writer, fields=fields)
    )
    return report


def checked_id(item_id: object) -> str:
    if not isinstance(item_id, str) or not item_id or "\0" in item_id:
        raise InputError(f"{item_id!r} cannot be an id; give a string, not empty and with no NUL")
    return str(item_id)


def _run(
    workspace: Workspace,
    report: IndexReport,
    describe_all: _DescribeAll,
    progress: Progress,
    describer: Describer,
    work: Iterable[tuple[Origin, Job]],
    make_writer: Callable[[Workspace, Describer, IndexReport], Writer],
    *,
    task: str = "Indexing",
    files: bool = False,
    refresh: bool = False,
) -> None:
    with workspace.read() as snapshot:
        empty = {view.key for view in snapshot.manifest.views if not view.count}
    describer, work = training.prepared(workspace, describer, work, progress)
    total = len(work) if isinstance(work, Sized) else 0
    gathered = make_writer(workspace, describer, report)
    with contextlib.closing(describe_all(describer, work)) as described:
        try:
            for done, (origin, description) in enumerate(described, start=1):
                gathered.add(origin, description)
                progress(task, done, max(total, done))
        finally:
            gathered.commit()

    def finish(snapshot: StoreSnapshot) -> dict[str, list[str]]:
        for stored in list(snapshot.manifest.views):
            # A view that has never given a model would make every later run fail in the same way.
            if stored.layout is None and report.failed and stored.key in describer.views:
                snapshot.remove_view(stored)
        identity.relink(snapshot, workspace.registry, everywhere=files)
        if snapshot.manifest.has_unread_fields:
            snapshot.manifest.has_unread_fields = work_list.has_unread(snapshot)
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


def _unmodelled(snapshot: StoreSnapshot, keys: set[int]) -> dict[str, list[str]]:
    """By view, the ids of the items that it lacks, for the views with these keys."""
    found = {}
    for view in snapshot.manifest.views:
        if view.key in keys and view.count < snapshot.manifest.count:
            numbers, columns = snapshot.items.table.read(["id"])
            lacking = ~np.isin(numbers, snapshot.statistics(view).read()[0])
            found[view.name] = columns["id"][lacking].tolist()
    return found
