"""Committing extracted features to the store, each item together with its models and fields."""

import time
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from semblant.indexing import annotation, identity
from semblant.indexing.changes import FoundFile, located, number_at, put_marks
from semblant.indexing.extraction import ExtractedFeatures, FeatureExtraction
from semblant.indexing.report import Failure, IndexReport
from semblant.storage.fields import writing
from semblant.storage.items import NO_FOLDER, Item
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils import arrays, parts
from semblant.utils.arrays import Arrays
from semblant.utils.errors import PluginError, StoreError
from semblant.views import calibration, filling
from semblant.views.view import View

NO_COMPANIONS = 1
"""The stamp of a picture that has none, and of every picture if an annotator does not use them."""
# The most work that a crash can cost, and the most models that are held in memory.
_COMMIT_SECONDS = 2.0
_COMMIT_IMAGES = 1024
_ID_OF_A_FILE = (
    "that is the id of an indexed file; give another id, or change the file and index it"
)


@dataclass(frozen=True)
class Target:
    """Where a job's result goes: to a new or edited `file`, to a known `item`, or else to an id."""

    name: str
    """The file's address, or the id that the caller gave."""
    file: FoundFile | None = None
    item: Item | None = None
    """It only lacks some models or fields, and its record stays as it is."""
    has_views: bool = True
    stamp: int = NO_COMPANIONS


_Results = Sequence[tuple[Target, ExtractedFeatures]]
_Rows = dict[int, tuple[Target, ExtractedFeatures]]


@dataclass
class Writer:
    """Gathers results and commits them every few seconds, counting them in `report`."""

    workspace: Workspace
    extraction: FeatureExtraction
    report: IndexReport
    fields: Mapping[str, Any]
    """The caller's own, by id. They are committed with their images."""
    counted: Set[str]
    """The names that an earlier pass has counted in the report."""

    def __post_init__(self) -> None:
        self._failed = {failure.path for failure in self.report.failed}
        self._pending: list[tuple[Target, ExtractedFeatures]] = []
        self._committed = time.monotonic()
        with self.workspace.read() as snapshot:
            self._layouts = {v.key: v.layout for v in snapshot.manifest.views if v.layout}

    def add(self, target: Target, features: ExtractedFeatures) -> None:
        self._drop_unfit(features)
        self.report.out_of_range += features.out_of_range and target.name not in self.counted
        if features.problems and target.name not in self._failed:
            self.report.fail(target.name, " | ".join(dict.fromkeys(features.problems)))
        if features.statistics or (target.item and features.digest):
            self._pending.append((target, features))
        is_overdue = time.monotonic() - self._committed > _COMMIT_SECONDS
        if is_overdue or len(self._pending) >= _COMMIT_IMAGES:
            self.commit()

    def commit(self, then: Callable[[StoreSnapshot], None] | None = None) -> None:
        """Write what is pending, and do `then` in the same transaction."""

        def write(snapshot: StoreSnapshot) -> IndexReport:
            done = self._put(snapshot, self._pending) if self._pending else IndexReport()
            if then:
                then(snapshot)
            return done

        if self._pending or then:
            self.report.merge(self.workspace.write(write))
        self._pending, self._committed = [], time.monotonic()

    def _drop_unfit(self, features: ExtractedFeatures) -> None:
        """Take out the models that would make a commit fail, and with it the other views'."""
        offered, features.statistics = features.statistics, {}
        for key, statistics in offered.items():
            with features.noting_problems():
                view = self.extraction.views[key]
                if key not in self._layouts:
                    view.calibrate(statistics)
                    self._layouts[key] = arrays.layout(statistics)
                _check_layout(view, statistics, self._layouts[key])
                features.statistics[key] = statistics

    def _put(self, snapshot: StoreSnapshot, results: _Results) -> IndexReport:
        if snapshot.manifest.decoding != self.extraction.reader.decoding:
            raise StoreError(
                "another run has changed the working size or range; run this one again"
            )
        done = IndexReport()
        rows, fresh = _put_items(snapshot, [pair for pair in results if not pair[0].item], done)
        given = {t.name: number for number, (t, _) in rows.items() if t.name in self.fields}
        writing.put(snapshot, {name: self.fields[name] for name in given}, given)
        # An item that was removed or edited since the scan is left to the next run.
        known = {target.item.number: (target, found) for target, found in results if target.item}
        for item in snapshot.items.get([*known]):
            target, features = known[item.number]
            if item.digest == features.digest or parts.place(item.path):
                rows[item.number] = target, features
                done.updated += bool(features.statistics) and target.name not in self.counted
                done.fields_read += not target.has_views and target.name not in self.counted
        for number, (_, features) in rows.items():
            snapshot.items.put_preview(number, features.preview)
        self._put_fields(snapshot, rows, fresh)
        self._put_models(snapshot, rows, fresh)
        return done

    def _put_fields(self, snapshot: StoreSnapshot, rows: _Rows, fresh: Set[int]) -> None:
        for stored in snapshot.manifest.annotators:
            given, stamps = {}, dict.fromkeys(fresh, 0)
            annotator = self.extraction.annotators.get(stored.name)
            # It may be absent, or another writer may have recorded another version meanwhile.
            if annotator and annotation.is_current(stored, annotator):
                for number, (target, features) in rows.items():
                    if stored.name in features.fields:
                        given[number] = features.fields[stored.name]
                        stamps[number] = (
                            target.stamp if annotator.uses_companions else NO_COMPANIONS
                        )
            annotation.put(snapshot, stored, given, stamps)

    def _put_models(self, snapshot: StoreSnapshot, rows: _Rows, fresh: Set[int]) -> None:
        for stored in snapshot.manifest.views_from_pixels:
            models = {
                number: features.statistics[stored.key]
                for number, (_, features) in rows.items()
                if stored.key in features.statistics
            }
            snapshot.delete_statistics(stored, np.array([*fresh - models.keys()]))
            if models:
                view, block = (
                    self.extraction.views[stored.key],
                    arrays.concatenate([*models.values()]),
                )
                # Another writer may have stored the view's first model since this one began.
                _check_layout(view, block, stored.layout)
                snapshot.put_statistics(stored, np.array([*models]), block)
                # A first calibration lets others search while this run goes on.
                if stored.calibration is None:
                    calibration.calibrate(snapshot, stored, view)
        filling.follow(snapshot, np.array([*rows]))


def _put_items(
    snapshot: StoreSnapshot, results: _Results, done: IndexReport
) -> tuple[_Rows, set[int]]:
    """Write the records of new and edited items. Give their results, and whose content is new."""
    items = snapshot.items

    def number_of(target: Target) -> int | None:
        if target.file is None:
            return items.with_callers_id(target.name)
        # Another writer may have brought the file in through a folder above or below this one.
        number = number_at(snapshot, target.file)
        return items.spelt(target.name) if number is None else number

    known = {n: (t, found) for t, found in results if (n := number_of(t)) is not None}
    records = {item.number: item for item in items.get([*known])}
    is_edit = {
        number: items.is_edit(records[number], found.preview)
        for number, (target, found) in (known.items() if identity.has_user_data(snapshot) else ())
        if target.file and found.preview and records[number].digest != found.digest
    }
    replaced = [records[number] for number in is_edit if is_edit[number] is False]
    identity.remove(snapshot, replaced)
    done.removed, done.replaced = len(replaced), [item.id for item in replaced]
    rows: _Rows = {}
    edited: dict[int, Item] = {}
    for target, features in results:
        file = target.file
        if (number := number_of(target)) is None:
            item_id = items.free_id(file.folder, file.path) if file else target.name
            old = Item(items.new_number(), item_id, features.digest)
            done.added += 1
        else:
            if (old := records[number]).digest != features.digest:
                if not file and old.folder != NO_FOLDER:
                    done.failed.append(Failure(target.name, _ID_OF_A_FILE))
                    continue
                edited.setdefault(number, old)
            items.withdraw(old)
            done.updated += 1
        width, height = features.size
        item = replace(old, digest=features.digest, width=width, height=height)
        if file:
            item = located(item, file)
        elif item.folder == NO_FOLDER:
            item = replace(item, size=features.length)
        records[item.number], rows[item.number] = item, (target, features)
        items.enter(item)
    identity.edit(snapshot, [*edited.values()], {n for n in is_edit if is_edit[n] is None})
    items.put(records[number] for number in rows)
    put_marks(snapshot, {number: t.file for number, (t, _) in rows.items() if t.file})
    return rows, (rows.keys() - known.keys()) | edited.keys()


def _check_layout(view: View, statistics: Arrays, expected: dict[str, str] | None) -> None:
    if expected not in (None, found := arrays.layout(statistics)):
        raise PluginError(
            f"{view.name} gave a model of {found} where the others are {expected}; "
            "tell the author of its plugin"
        )
