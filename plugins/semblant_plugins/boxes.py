"""Where in each hit the query lies."""

import contextlib
from collections.abc import Sequence

import numpy as np

from semblant import (
    Array,
    Arrays,
    Box,
    CollectionSnapshot,
    Item,
    Queries,
    SearchQuery,
    SearchResult,
    View,
    WeightedView,
)
from semblant.utils import arrays
from semblant.utils.errors import ImageError, InputError, blame


def of(
    snapshot: CollectionSnapshot,
    locator: WeightedView | None,
    query: SearchQuery,
    result: SearchResult,
    items: Sequence[Item],
) -> dict[int, Box | None]:
    """By item number, in pixels: a source's shared area, a re-ranker's box, or else the locator's."""
    found = dict(result.boxes)
    # Words are located by a re-ranker or not at all.
    if locator and not (found and all(example.text for example in query.like)):
        shared = {n: p.in_item for n, p in result.placements.items() if p.verdict == "source"}
        found |= {n: np.r_[xy.min(axis=0), np.ptp(xy, axis=0)] for n, xy in shared.items()}
        if others := [item for item in items if item.number not in found]:
            found |= _located(snapshot, locator, query, others)
    return {i.number: _in_pixels(found[i.number], i) for i in items if i.number in found}


def _located(
    snapshot: CollectionSnapshot, locator: WeightedView, query: SearchQuery, items: Sequence[Item]
) -> dict[int, Array]:
    """The box, from 0 to 1, of the example that each item matches best."""
    pictured = [example for example in query.like if example.image is not None]
    if not (parts := [example for example in pictured if example.is_part] or pictured):
        raise InputError(
            "only a picture can be located without the regions that `semblant index --neural` adds; "
            "give its file, or leave out --locate"
        )
    stored = next((view for view in snapshot.usable_views() if view.name == locator.view), None)
    view = snapshot.view(stored) if stored else View.parse(locator.view, snapshot.registry)
    found: dict[int, Arrays] = {}
    if stored:
        held, block = snapshot.statistics(stored).get(np.array([item.number for item in items]))
        found = {n: arrays.take(block, slice(row, row + 1)) for row, n in enumerate(held.tolist())}
    for item in items:
        if item.number not in found and (file := snapshot.items.original(item)):
            with contextlib.suppress(ImageError):  # A hit whose file is offline has no box.
                found[item.number] = view.fit(view.extract([snapshot.reader.read(file)])[0])
    if not found:
        return {}
    statistics = arrays.concatenate([*found.values()])
    criterion = view.criterion(locator.criterion, snapshot.registry)
    calibration = snapshot.calibration(stored)[1] if stored else view.calibrate(statistics)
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


def _in_pixels(box: Array, item: Item) -> Box | None:
    """None for an item that has no picture."""
    if not (size := np.array([item.width, item.height])).all():
        return None
    start = (box[:2] * size).round().clip(0, size - 1)
    end = ((box[:2] + box[2:]) * size).round().clip(start + 1, size)
    x, y, width, height = map(int, (*start, *(end - start)))
    return x, y, width, height
