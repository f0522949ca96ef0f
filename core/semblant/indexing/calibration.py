"""When, and from which items, a view's calibration is made."""

import numpy as np

from semblant import selection
from semblant.registry import Registry
from semblant.storage.contents import Contents
from semblant.storage.manifest import StoredView
from semblant.views import View

REFERENCE_SIZE = 2048
STALE_SHARE = 0.1


def calibrate(contents: Contents, stored: StoredView, view: View) -> None:
    """Calibrate on the items with the lowest digests: a fair sample, whatever their order."""
    table = contents.statistics(stored)
    numbers, columns = contents.items.table.get(table.read()[0], ["digest"])
    halves = columns["digest"].view(">u8").reshape(-1, 2)
    reference = numbers[np.lexsort(halves.T[::-1])[:REFERENCE_SIZE]]
    contents.put_calibration(stored, reference, view.calibrate(table.get(reference)[1]))


def renew(contents: Contents, registry: Registry, *, always: bool = False) -> None:
    """Calibrate the views that have changed by more than STALE_SHARE, or all of them."""
    for stored in contents.manifest.views:
        due = stored.count and (always or stored.changed > STALE_SHARE * stored.count)
        if due and not selection.problem(contents, stored, registry):
            calibrate(contents, stored, selection.build(contents, stored, registry))
            stored.changed = 0
