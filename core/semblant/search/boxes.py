"""Where in each hit the query lies."""

import contextlib
from collections.abc import Sequence

import numpy as np

from semblant.components.criterion import Queries
from semblant.images.reader import Box, Reader
from semblant.plugins.registry import Registry
from semblant.scoring.examples import SearchQuery
from semblant.scoring.index import WeightedView
from semblant.storage.items import Item
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import ImageError, InputError, blame
from semblant.views import selection
from semblant.views.view import View


def locate(
    snapshot: StoreSnapshot,
    registry: Registry,
    locator: WeightedView,
    query: SearchQuery,
    items: Sequence[Item],
) -> dict[int, Array]:
    """By item number, the box from 0 to 1 of the example that each item matches best."""
    pictured = [example for example in query.like if example.image is not None]
    parts = [example for example in pictured if example.is_part] or pictured
    if not parts:
        raise InputError("only a picture can be located; give its file, or leave out --locate")
    stored = selection.find(locator.view, snapshot.manifest.visible_views, registry)
    view = (
        selection.build(snapshot, stored, registry)
        if stored
        else View.parse(locator.view, registry)
    )
    if not (found := _statistics(snapshot, stored, view, parts[0].reader, items)):
        return {}
    statistics, criterion = (
        arrays.concatenate([*found.values()]),
        view.criterion(locator.criterion, registry),
    )
    calibration = (
        snapshot.calibration(stored)[1] if stored and stored.count else view.calibrate(statistics)
    )
    samples = view.extract([part.pixels for part in parts])
    models = view.smooth(arrays.concatenate(list(map(view.fit, samples))), calibration)
    queries = Queries(
        len(parts), view.density, calibration, lambda: models, lambda n: samples[n].values
    )
    with blame(criterion):
        encoded = criterion.encode(queries)
        block = criterion.prepare(view.smooth(statistics, calibration), calibration)
        best = criterion.score(encoded, block).argmin(axis=0) if parts[1:] else 0
        boxes = arrays.shaped(
            criterion.locate(encoded, block), (len(parts), len(found), 4), known=True
        )
    return dict(zip(found, boxes[best, np.arange(len(found))], strict=True))


def around(polygon: Array) -> Array:
    return np.asarray(np.r_[polygon.min(axis=0), np.ptp(polygon, axis=0)])


def in_pixels(box: Array, item: Item) -> Box | None:
    """None for an item that has no picture."""
    if not (size := np.array([item.width, item.height])).all():
        return None
    start = (box[:2] * size).round().clip(0, size - 1)
    end = ((box[:2] + box[2:]) * size).round().clip(start + 1, size)
    x, y, width, height = map(int, (*start, *(end - start)))
    return x, y, width, height


def _statistics(
    snapshot: StoreSnapshot,
    stored: StoredView | None,
    view: View,
    reader: Reader,
    items: Sequence[Item],
) -> dict[int, Arrays]:
    """By item number: the stored ones, and the others from their files."""
    found: dict[int, Arrays] = {}
    if stored:
        held, block = snapshot.statistics(stored).get(np.array([item.number for item in items]))
        found = {n: arrays.take(block, slice(row, row + 1)) for row, n in enumerate(held.tolist())}
    for item in items:
        if item.number not in found and (file := snapshot.items.original(item)):
            with contextlib.suppress(ImageError):  # A hit whose file is away has no box.
                found[item.number] = view.fit(view.extract([reader.read(file)])[0])
    return found
