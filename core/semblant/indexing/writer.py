"""Committing described images to the store, each item together with its models."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from semblant.indexing import identity
from semblant.indexing.describe import Describer, Description
from semblant.indexing.plan import Arrival, Plan
from semblant.indexing.report import IndexReport
from semblant.indexing.roots import Place
from semblant.sources.scan import Failure
from semblant.storage.fields import values, writing
from semblant.storage.fields.tables import OF_FILES, VALUE
from semblant.storage.items import NO_FOLDER, Item
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils import arrays
from semblant.utils.arrays import Arrays
from semblant.utils.errors import PluginError, StoreError
from semblant.utils.reports import shown
from semblant.views import calibration, filling
from semblant.views.view import View

Origin = Arrival | str
"""Where an image came from: a file, or the caller, who gave this id."""

# The most work that a crash can cost, and the most models that are held in memory.
_COMMIT_SECONDS = 2.0
_COMMIT_IMAGES = 1024
_ID_OF_A_FILE = (
    "that is the id of an indexed file; give another id, or change the file and index it"
)

log = logging.getLogger(__name__)


@dataclass
class _Stored:
    """What a commit did to the items."""

    described: dict[int, Description] = field(default_factory=dict)
    edited: dict[int, Item] = field(default_factory=dict)
    added: int = 0
    refused: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)


class Writer:
    """Gathers descriptions and commits them every few seconds, counting in `report`."""

    def __init__(
        self,
        workspace: Workspace,
        describer: Describer,
        report: IndexReport,
        fields: Mapping[str, Any],
    ) -> None:
        """`fields` are the caller's own, by id. They are committed with their images."""
        self._fields = fields
        self._workspace = workspace
        self._views = describer.views
        self._decoding = describer.reader.decoding
        self._report = report
        self._pending: list[tuple[Origin, Description]] = []
        self._committed = time.monotonic()
        with workspace.read() as snapshot:
            self._layouts = {v.key: v.layout for v in snapshot.manifest.views if v.layout}

    def add(self, origin: Origin, description: Description) -> None:
        self._drop_unfit(description)
        self._note(origin if isinstance(origin, str) else origin.path, description)
        if description.statistics or not description.is_modelled:
            self._pending.append((origin, description))
        overdue = time.monotonic() - self._committed > _COMMIT_SECONDS
        if overdue or len(self._pending) >= _COMMIT_IMAGES:
            self.commit()

    def commit(self) -> None:
        pending, self._pending = self._pending, []
        if pending:
            self._commit(pending)
        self._committed = time.monotonic()

    def _commit(self, pending: Sequence[tuple[Origin, Description]]) -> None:
        stored = self._workspace.write(lambda snapshot: self._store(snapshot, pending))
        modelled = sum(description.is_modelled for _, description in pending)
        self._report.added += stored.added
        self._report.removed += len(stored.replaced)
        self._report.replaced += stored.replaced
        self._report.updated += max(modelled - stored.added - len(stored.refused), 0)
        self._report.fields_read += len(pending) - modelled
        for item_id in stored.refused:
            fail(self._report, Failure(item_id, _ID_OF_A_FILE))

    def _note(self, name: str, description: Description) -> None:
        self._report.out_of_range += description.out_of_range
        if description.problems:
            fail(self._report, Failure(name, " | ".join(dict.fromkeys(description.problems))))

    def _drop_unfit(self, description: Description) -> None:
        """Take out the models that would make a commit fail, and with it the other views'."""
        offered, description.statistics = description.statistics, {}
        for key, statistics in offered.items():
            with description.noting_problems():
                view = self._views[key]
                if key not in self._layouts:
                    view.calibrate(statistics)
                    self._layouts[key] = arrays.layout(statistics)
                _check_layout(view, statistics, self._layouts[key])
                description.statistics[key] = statistics

    def _store(
        self, snapshot: StoreSnapshot, pending: Sequence[tuple[Origin, Description]]
    ) -> _Stored:
        stored = _put_items(snapshot, pending)
        _put_fields(snapshot, described := stored.described)
        given = {o: snapshot.items.with_callers_id(o) for o, _ in pending if isinstance(o, str)}
        numbers = {o: n for o, n in given.items() if n in described and o in self._fields}
        writing.put(snapshot, {o: self._fields[o] for o in numbers}, numbers)
        self._put_models(snapshot, described, set(stored.edited))
        return stored

    def _put_models(
        self, snapshot: StoreSnapshot, described: Mapping[int, Description], edited: set[int]
    ) -> None:
        if snapshot.manifest.decoding != self._decoding:
            raise StoreError(
                "another run has changed the working size or range; run this one again"
            )
        for stored in snapshot.manifest.views:
            rows: dict[int, Arrays] = {
                number: description.statistics[stored.key]
                for number, description in described.items()
                if stored.key in description.statistics
            }
            if stored in snapshot.manifest.views_from_pixels:
                snapshot.delete_statistics(stored, np.array([*edited - rows.keys()]))
            if rows:
                block = arrays.concatenate(list(rows.values()))
                # Another writer may have stored the view's first model since this one began.
                _check_layout(self._views[stored.key], block, stored.layout)
                snapshot.put_statistics(stored, np.array([*rows]), block)
                # A first calibration lets others search while this run goes on.
                if stored.calibration is None:
                    calibration.calibrate(snapshot, stored, self._views[stored.key])
        filling.follow(snapshot, self._workspace.registry, np.array([*described]))


class Filler(Writer):
    """Adds models to the items of files, in a run's second pass, and changes nothing else."""

    def __init__(
        self, workspace: Workspace, describer: Describer, report: IndexReport, uncounted: set[str]
    ) -> None:
        """Only the paths in `uncounted` are news to the report. The first pass has dealt with the rest."""
        super().__init__(workspace, describer, report, {})
        self._uncounted = uncounted
        self._failed = {failure.path for failure in self._report.failed}

    def _note(self, name: str, description: Description) -> None:
        description.out_of_range &= name in self._uncounted
        if name not in self._failed:
            super()._note(name, description)

    def _commit(self, pending: Sequence[tuple[Origin, Description]]) -> None:
        files = [(origin, found) for origin, found in pending if isinstance(origin, Arrival)]

        def store(snapshot: StoreSnapshot) -> int:
            """A file that has been removed or edited since the first pass is left to the next run."""
            items, described, news = snapshot.items, {}, 0
            for file, description in files:
                number = items.in_folder(file.place.folder, file.place.path)
                if number is not None and items.get([number])[0].digest == description.digest:
                    described[number] = description
                    news += file.path in self._uncounted
            self._put_models(snapshot, described, set())
            return news

        self._report.updated += self._workspace.write(store)


def _put_fields(snapshot: StoreSnapshot, described: Mapping[int, Description]) -> None:
    for name, kind in OF_FILES.items():
        given = {number: description.fields.get(name) for number, description in described.items()}
        rows = {
            n: None if value is None else values.stored(value, kind) for n, value in given.items()
        }
        snapshot.fields.put(snapshot.fields.of_files(name), kind, rows)
    for number, description in described.items():
        snapshot.items.put_preview(number, description.preview)


def _check_layout(view: View, statistics: Arrays, expected: dict[str, str] | None) -> None:
    if expected not in (None, found := arrays.layout(statistics)):
        raise PluginError(
            f"{view.name} gave a model of {found} where the others are {expected}; "
            "tell the author of its plugin"
        )


def fail(report: IndexReport, failure: Failure) -> None:
    report.failed.append(failure)
    log.warning("%s: %s", shown(failure.path), shown(failure.reason))


def apply(snapshot: StoreSnapshot, plan: Plan) -> None:
    """Carry out the parts of a plan that need no decoding."""
    items = snapshot.items
    # Another writer may have dealt with an item since the plan was made.
    planned = [*plan.removed, *(item for item, _ in (*plan.touched, *plan.moved))]
    current = set(items.get([item.number for item in planned]))
    identity.remove(snapshot, [item for item in plan.removed if item in current])
    touched = [(item, at) for item, at in plan.touched if item in current]
    changed = [_at(item, at) for item, at in touched if item.modified != at.file.modified]
    moves = [(item, to) for item, to in plan.moved if item in current]
    for item, _ in moves:
        items.withdraw(item)
    for item, arrival in moves:
        _check_folder(snapshot, place := arrival.place)
        if (other := items.in_folder(place.folder, place.path)) is not None:
            identity.remove(snapshot, items.get([other]))
        item_id = items.free_id(place.folder, place.path)
        changed.append(_at(replace(item, id=item_id), arrival))
        items.enter(changed[-1])
    items.put(changed)
    items.put_ctimes({item.number: at.file.ctime for item, at in (*touched, *moves)})
    items.put_inodes({item.number: at.inode for item, at in (*touched, *moves)})
    for folder in snapshot.manifest.folders:
        found = [place.path for place in plan.mounts if place.folder == folder.key]
        folder.mounts = sorted({*folder.mounts, *found})
    if moves:  # A new name may be one that a study is waiting for.
        for study in snapshot.manifest.studies:
            study.looked_up_to = 0


def _put_items(snapshot: StoreSnapshot, pending: Sequence[tuple[Origin, Description]]) -> _Stored:
    """Write the items' records."""
    items = snapshot.items

    def number_of(origin: Origin) -> int | None:
        if isinstance(origin, str):
            return items.with_callers_id(origin)
        _check_folder(snapshot, origin.place)
        number = items.in_folder(origin.place.folder, origin.place.path)
        # Another writer may have brought the file in through a folder above or below this one.
        return items.spelt(origin.path) if number is None else number

    known = [number for origin, _ in pending if (number := number_of(origin)) is not None]
    records = {item.number: item for item in items.get(known)}
    stored, files = _Stored(), {}
    others, doubtful = _overwritten(
        snapshot,
        [
            (records[n], new)
            for o, new in pending
            if isinstance(o, Arrival) and (n := number_of(o)) is not None
        ],
    )
    identity.remove(snapshot, others)
    stored.replaced = [item.id for item in others]
    for origin, description in pending:
        if (number := number_of(origin)) is None:
            name = origin
            if not isinstance(name, str):
                name = items.free_id(name.place.folder, name.place.path)
            stored.added += 1
            old = Item(items.new_number(), name, description.digest)
        else:
            old = records[number]
            if old.digest != description.digest:
                if isinstance(origin, str) and old.folder != NO_FOLDER:
                    stored.refused.append(origin)
                    continue
                stored.edited.setdefault(number, old)
            items.withdraw(old)
        width, height = description.size
        item = replace(old, digest=description.digest, width=width, height=height)
        if not isinstance(origin, str):
            item, files[item.number] = _at(item, origin), origin
        elif item.folder == NO_FOLDER:
            item = replace(item, size=description.length)
        records[item.number], stored.described[item.number] = item, description
        items.enter(item)
    identity.edit(snapshot, [*stored.edited.values()], doubtful)
    items.put(records[number] for number in stored.described)
    items.put_ctimes({number: arrival.file.ctime for number, arrival in files.items()})
    items.put_inodes({number: arrival.inode for number, arrival in files.items()})
    stamps = np.array([arrival.stamp for arrival in files.values()], np.int64)
    snapshot.fields.stamps.put(np.array([*files]), {VALUE: stamps})
    return stored


def _overwritten(
    snapshot: StoreSnapshot, files: Sequence[tuple[Item, Description]]
) -> tuple[list[Item], set[int]]:
    """The items whose file holds another picture now, and the numbers of those whose file may."""
    is_edit = {
        item: snapshot.items.is_edit(item, new.preview)
        for item, new in (files if identity.has_user_data(snapshot) else ())
        if item.digest != new.digest and new.preview
    }
    others = [item for item, found in is_edit.items() if found is False]
    return others, {item.number for item, found in is_edit.items() if found is None}


def _check_folder(snapshot: StoreSnapshot, place: Place) -> None:
    if place.folder not in snapshot.items.roots:
        raise StoreError("another run has removed a folder that this one reads; run it again")


def _at(item: Item, arrival: Arrival) -> Item:
    place, (size, modified, _) = arrival.place, arrival.file
    return replace(item, folder=place.folder, path=place.path, size=size, modified=modified)
