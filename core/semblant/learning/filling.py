"""Keeping learned views in step with their sources."""

import functools

import numpy as np

from semblant import selection
from semblant.arrays import Array
from semblant.indexing import calibration
from semblant.learning.learned import LearnedView
from semblant.registry import Registry
from semblant.storage.contents import Contents
from semblant.storage.manifest import StoredView


def fill(
    contents: Contents, stored: StoredView, registry: Registry, numbers: Array | None = None
) -> None:
    """Derive the rows of `numbers`, or of all items, wherever every source has one."""
    view = selection.build(contents, stored, registry)
    assert isinstance(view, LearnedView)
    tables = [contents.statistics(contents.manifest.view(key)) for key in stored.sources]
    held = [table.read()[0] if numbers is None else table.get(numbers, ())[0] for table in tables]
    complete = functools.reduce(np.intersect1d, held)
    for start in range(0, len(complete), contents.manifest.span):
        batch = complete[start : start + contents.manifest.span]
        contents.put_statistics(
            stored, batch, view.derive([table.get(batch)[1] for table in tables])
        )
    if stored.count and stored.calibration is None:
        calibration.calibrate(contents, stored, view)


def follow(contents: Contents, registry: Registry, numbers: Array | None) -> None:
    """After the items `numbers` have got new models. A view's sources come before it in the list."""
    for stored in contents.manifest.views:
        if stored.origin == "learned" and not selection.problem(contents, stored, registry):
            fill(contents, stored, registry, numbers)


def catch_up(contents: Contents, registry: Registry) -> None:
    """Fill the learned views that lag behind their sources, as after their plugin was away."""
    for stored in contents.manifest.views:
        wanted = min((contents.manifest.view(key).count for key in stored.sources), default=0)
        if stored.count < wanted and not selection.problem(contents, stored, registry):
            fill(contents, stored, registry)
