"""Where in each hit the query lies."""

import contextlib
from collections.abc import Sequence

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array, Arrays
from semblant.base.errors import ImageError, InputError, blame
from semblant.components.criterion import Queries
from semblant.images.reader import Box
from semblant.index.examples import SearchQuery
from semblant.search.searcher import Searcher
from semblant.storage.items import Item
from semblant.views import selection
from semblant.views.view import LAYOUT_VIEW, View


def of(searcher: Searcher, query: SearchQuery, items: Sequence[Item]) -> dict[int, Box]:
    """By item number, for the example that each item matches best."""
    pictured = [example for example in query.like if example.image is not None]
    parts = [example for example in pictured if example.is_part] or pictured
    if not parts:
        raise InputError("only a picture can be located; give its file, or leave out --locate")
    view = View.parse(LAYOUT_VIEW, searcher.registry)
    templates = _templates(searcher, view, items)
    if not templates:
        return {}
    criterion = view.criterion(view.default_criterion(part=True), searcher.registry)
    samples = [found.values for found in view.extract([part.pixels for part in parts])]
    models = arrays.concatenate(list(map(view.fit, samples)))
    with blame(criterion):
        encoded = criterion.encode(
            Queries(len(parts), view.density, {}, lambda: models, samples.__getitem__)
        )
        block = criterion.prepare(arrays.concatenate(list(templates.values())), {})
        best = criterion.score(encoded, block).argmin(axis=0) if parts[1:] else 0
        shares = criterion.locate(encoded, block)[best, np.arange(len(templates))]
    return {item.number: _in_pixels(box, item) for item, box in zip(templates, shares, strict=True)}


def _templates(searcher: Searcher, view: View, items: Sequence[Item]) -> dict[Item, Arrays]:
    """The stored ones, and the others from their files."""
    snapshot, templates = searcher.snapshot, {}
    held: dict[int, Arrays] = {}
    if stored := selection.find(LAYOUT_VIEW, snapshot.manifest.views, searcher.registry):
        found, block = snapshot.statistics(stored).get(np.array([item.number for item in items]))
        held = {n: arrays.take(block, slice(row, row + 1)) for row, n in enumerate(found.tolist())}
    for item in items:
        if item.number in held:
            templates[item] = held[item.number]
        elif file := snapshot.items.file(item):
            with contextlib.suppress(ImageError):  # A hit whose file is away has no box.
                templates[item] = view.fit(view.extract([searcher.reader.read(file)])[0].values)
    return templates


def _in_pixels(shares: Array, item: Item) -> Box:
    size = np.array([item.width, item.height])
    start = (shares[:2] * size).round().clip(0, size - 1)
    end = ((shares[:2] + shares[2:]) * size).round().clip(start + 1, size)
    x, y, width, height = map(int, (*start, *(end - start)))
    return x, y, width, height
