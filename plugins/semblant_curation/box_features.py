"""What labelled boxes and the regions around them look like, from the stored regions alone."""

import contextlib
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from semblant import Array, Arrays, Box, CollectionSnapshot, Item, PluginError, Scorer
from semblant_datasets import LabelledBox
from semblant_objects import projection, region_tokens, unit, whitened_regions

Boxes: TypeAlias = Mapping[Item, Sequence[LabelledBox]]
Naming: TypeAlias = Callable[[Arrays], Array]
"""From models to the cosine of each of their regions to each class's name."""


class Features:
    """Of some pictures: a row for each region, and one for each box that is drawn around one object."""

    def __init__(
        self, scorer: Scorer, boxes: Boxes, classes: Mapping[str, int], naming: Naming | None
    ) -> None:
        self.items = [*boxes]
        models = scorer.models(scorer.table.get(np.array([item.number for item in boxes]))[1])
        regions = whitened_regions(models, scorer.calibration).astype(np.float32)
        count, self.maps = regions.shape[1], models["map"]
        self.regions = regions.reshape(-1, regions.shape[2])
        self.region_owners = np.repeat([item.number for item in boxes], count)
        self.words = naming(models) if naming else np.zeros((len(self.regions), len(classes)))
        self.places: list[tuple[Item, Box]] = []
        labels, pictures, weights, covered, sizes = [], [], [], [], []
        for picture, (item, own) in enumerate(boxes.items()):
            members = np.eye(count, dtype=np.float32)[self.maps[picture]].T
            touched = np.zeros((members.shape[1], len(classes)), np.float32)
            for box, region in ((box, region) for box in own if (region := box.region(item))):
                cells = _overlaps(region, item, math.isqrt(len(touched)))
                touched[cells > 0, classes[box.label]] = 1
                if not box.crowd:
                    self.places.append((item, region))
                    labels.append(classes[box.label])
                    pictures.append(picture)
                    weights.append(members @ cells / cells.sum())
            sizes.append(members.sum(axis=1))
            covered.append(members @ touched / sizes[-1].clip(1)[:, None])
        self.covered, self.is_used = np.concatenate(covered), np.concatenate(sizes) > 0
        """The share of each region that each class's boxes touch, and whether it has any cell."""
        self.labels = np.array(labels, int)
        rows = np.add.outer(np.array(pictures, int) * count, np.arange(count)).ravel()
        shape = len(labels), len(self.regions)
        self._under = csr_array((np.ravel(weights), rows, np.arange(shape[0] + 1) * count), shape)

    def under_boxes(self, values: Array) -> Array:
        """From a row for each region to one for each box: the mean of those that lie under it."""
        return np.asarray(self._under @ values)

    def log_sides(self) -> Array:
        """Of each box, against its picture's longer side."""
        return np.log([np.divide(b[2:], max(item.width, item.height)) for item, b in self.places])

    def bounds(self, row: int) -> tuple[Item, Box]:
        """A region's picture, and a box with the mean and the variance of its cells."""
        picture, region = divmod(row, len(self.regions) // len(self.items))
        item, side = self.items[picture], math.isqrt(self.maps.shape[1])
        rows, columns = np.divmod(np.flatnonzero(self.maps[picture] == region), side)
        cells = np.column_stack([columns, rows]) + 0.5
        reach = np.sqrt(3 * cells.var(axis=0) + 0.25)
        corners = (cells.mean(axis=0) + np.array([-reach, reach])).clip(0, side)
        start, end = corners / side * (item.width, item.height)
        x, y, width, height = (int(value) for value in (*start, *(end - start)))
        return item, (x, y, width, height)


def naming(snapshot: CollectionSnapshot, scorer: Scorer, names: Sequence[str]) -> Naming | None:
    """None unless the regions' model reads words, and is at hand."""
    for view in snapshot.extracted_views().values():
        with contextlib.suppress(PluginError):
            if view.reads_text and view.extractor and (project := projection(scorer.view, view)):
                texts = view.extractor.extract_text([name.replace("_", " ") for name in names])
                return functools.partial(_cosines, project, unit(texts))
    return None


def _cosines(project: Callable[[Array], Array], texts: Array, models: Arrays) -> Array:
    tokens = region_tokens(models)
    return np.asarray(unit(project(tokens.reshape(-1, tokens.shape[-1]))) @ texts.T)


def _overlaps(box: Box, item: Item, side: int) -> Array:
    """The share of each cell of a picture's map, row by row, that lies in the box."""
    x, y, width, height = np.divide(box, (item.width, item.height) * 2) * side
    edges = np.arange(side + 1)
    across, down = np.diff(edges.clip(x, x + width)), np.diff(edges.clip(y, y + height))
    return np.outer(down, across).ravel()
