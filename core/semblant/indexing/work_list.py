"""From a plan to the files that have to be read, and what is wanted of each."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from semblant.indexing.companions import ALONE, Companions
from semblant.indexing.describe import Job
from semblant.indexing.plan import Arrival, Plan
from semblant.indexing.roots import Place
from semblant.sources.scan import File
from semblant.storage.fields.tables import VALUE
from semblant.storage.items import FINGERPRINTS, NO_FOLDER
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.arrays import Array


def lacking(
    snapshot: StoreSnapshot, numbers: Collection[int], views: Collection[int]
) -> dict[int, list[int]]:
    """By number, the views in which an item has no model yet."""
    wanted: dict[int, list[int]] = {}
    for stored in snapshot.manifest.views:
        if stored.key in views and stored.count < snapshot.manifest.count:
            held = snapshot.statistics(stored).read()[0]
            for number in np.setdiff1d([*numbers], held).tolist():
                wanted.setdefault(number, []).append(stored.key)
    return wanted


def of(
    snapshot: StoreSnapshot,
    plan: Plan,
    companions: Companions,
    views: tuple[int, ...],
    lacking: Mapping[int, list[int]],
) -> list[tuple[Arrival, Job]]:
    """The new files, those that lack a model, and those whose fields may have changed."""
    items, wanted = snapshot.items, [(arrival, views) for arrival in plan.arrivals]
    known = items.get(sorted({*lacking, *_stale(snapshot, plan, companions).tolist()}))
    ctimes = items.get_ctimes(np.array([item.number for item in known])).tolist()
    for item, ctime in zip(known, ctimes, strict=True):
        place, file = Place(item.folder, item.path), File(item.size, item.modified, ctime)
        arrival = Arrival(plan.unchanged[item.number], place, file)
        wanted.append((arrival, tuple(lacking.get(item.number, ()))))

    def job(arrival: Arrival, keys: tuple[int, ...]) -> Job:
        folder, (above, slash, _) = arrival.place.folder, arrival.place.path.rpartition("/")
        names = map(os.path.basename, companions.sidecars(arrival.path))
        sidecars = tuple(items.readable(folder, above + slash + name) for name in names)
        pair = {"pair": partner} if (partner := companions.partner(arrival.path)) else {}
        return Job(items.readable(folder, arrival.place.path), keys, sidecars, pair)

    return [(replace(a, stamp=companions.stamp(a.path)), job(a, keys)) for a, keys in wanted]


def left(snapshot: StoreSnapshot, plan: Plan, views: Collection[int]) -> list[tuple[Arrival, Job]]:
    """Once the plan's new files are items, all of its files that lack a model in `views`."""
    items, paths = snapshot.items, dict(plan.unchanged)
    for arrival in plan.arrivals:
        if (number := items.in_folder(arrival.place.folder, arrival.place.path)) is not None:
            paths[number] = arrival.path
    wanted = lacking(snapshot, paths, views)
    return [
        (
            Arrival(paths[i.number], Place(i.folder, i.path), File(i.size, i.modified, 0)),
            Job(items.readable(i.folder, i.path), tuple(wanted[i.number])),
        )
        for i in items.get(sorted(wanted))
    ]


def has_unread(snapshot: StoreSnapshot) -> bool:
    numbers, columns = snapshot.items.table.read(["folder"])
    files = numbers[columns["folder"] != NO_FOLDER] if len(numbers) else numbers
    return not np.isin(files, snapshot.fields.stamps.read()[0]).all()


def _stale(snapshot: StoreSnapshot, plan: Plan, companions: Companions) -> Array:
    numbers, columns = snapshot.fields.stamps.read([VALUE])
    stored = np.zeros(snapshot.manifest.next_number, np.int64)
    stored[numbers] = columns.get(VALUE, 0)
    if not snapshot.manifest.previews:  # An older store has no fingerprints in their place.
        held = [int(key.removeprefix(FINGERPRINTS)) for key in snapshot.kv.keys(FINGERPRINTS)]
        stored[np.setdiff1d(numbers, held)] = 0
    unchanged = np.fromiter(plan.unchanged, np.int64)
    now = [*map(companions.stamp, plan.unchanged.values())] if companions else ALONE
    return np.asarray(unchanged[stored[unchanged] != now])
