"""When, and from which items, a view's calibration is made."""

import numpy as np

from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.views import selection
from semblant.views.selection import STALE_SHARE
from semblant.views.view import View

REFERENCE_SIZE = 2048


def calibrate(snapshot: StoreSnapshot, stored: StoredView, view: View) -> None:
    """Calibrate on the items with the lowest digests: a fair sample, whatever their order."""
    table = snapshot.statistics(stored)
    numbers, columns = snapshot.items.table.get(table.read()[0], ["digest"])
    halves = columns["digest"].view(">u8").reshape(-1, 2)
    reference = numbers[np.lexsort(halves.T[::-1])[:REFERENCE_SIZE]]
    snapshot.put_calibration(stored, reference, view.calibrate(table.get(reference)[1]))


def renew(snapshot: StoreSnapshot, *, always: bool = False) -> None:
    """Calibrate the views that have changed by more than STALE_SHARE, or all of them."""
    for stored in snapshot.manifest.views:
        due = stored.count and (always or stored.changed > STALE_SHARE * stored.count)
        if due and not selection.problem(snapshot, stored):
            calibrate(snapshot, stored, selection.build(snapshot, stored))
            stored.changed = 0
