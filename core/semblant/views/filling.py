"""Keeping learned views in step with their sources."""

import functools

import numpy as np

from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.arrays import Array
from semblant.views import calibration, selection


def fill(snapshot: StoreSnapshot, stored: StoredView, numbers: Array | None = None) -> None:
    """Derive the rows of `numbers`, or of all items, wherever every source has one."""
    view = selection.build(snapshot, stored)
    tables = [snapshot.statistics(snapshot.manifest.view(key)) for key in stored.sources]
    held = [table.read()[0] if numbers is None else table.get(numbers, ())[0] for table in tables]
    complete = functools.reduce(np.intersect1d, held)
    for start in range(0, len(complete), snapshot.manifest.span):
        batch = complete[start : start + snapshot.manifest.span]
        derived = view.derive([table.get(batch)[1] for table in tables])
        snapshot.put_statistics(stored, batch, derived)
    if stored.count and stored.calibration is None:
        calibration.calibrate(snapshot, stored, view)


def follow(snapshot: StoreSnapshot, numbers: Array | None) -> None:
    """After the items `numbers` have got new models. A view's sources come before it in the list."""
    for stored in snapshot.manifest.views:
        if stored.origin == "learned" and not selection.problem(snapshot, stored):
            fill(snapshot, stored, numbers)


def catch_up(snapshot: StoreSnapshot) -> None:
    """Fill the learned views that lag behind their sources, as after their plugin was away."""
    for stored in snapshot.manifest.views:
        wanted = min((snapshot.manifest.view(key).count for key in stored.sources), default=0)
        if stored.count < wanted and not selection.problem(snapshot, stored):
            fill(snapshot, stored)
