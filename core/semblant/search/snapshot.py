"""One look at a collection: turning a user's arguments into examples, pipelines and an index."""

import contextlib
import dataclasses
import itertools
import logging
import numbers
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semblant.components.store import Snapshot as KeyValues
from semblant.images.reader import Box, ImageLike
from semblant.scoring import examples
from semblant.scoring.examples import Example, SearchQuery
from semblant.scoring.index import Index, Selector
from semblant.scoring.metric import QUERY_BATCH, Metric, Prior
from semblant.scoring.scorer import Scorer
from semblant.search import planner
from semblant.search.executor import Executor, SearchResult
from semblant.search.options import SearchOptions
from semblant.search.pipeline import Pipeline
from semblant.storage.items import Item
from semblant.storage.manifest import StoredView
from semblant.storage.scope import Named, Within, in_folder, narrowed, numbers_within
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.arguments import listed
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError, SpecError
from semblant.utils.names import existing
from semblant.views import calibration, coverage, filling, selection
from semblant.views.view import View

_SIZED = 32

log = logging.getLogger(__name__)


class CollectionSnapshot(StoreSnapshot):
    """All that it gives comes from one snapshot, whatever writers do meanwhile."""

    batch_size = QUERY_BATCH

    def __init__(self, workspace: Workspace, kv: KeyValues, *, warns: bool = True) -> None:
        super().__init__(workspace, kv)
        self.caveats: list[str] = []
        """What its pipelines lack, such as slow views that are still being filled."""
        self._warns = warns
        self._views: dict[int, View] = {}

    def __len__(self) -> int:
        return self.manifest.count

    def views(
        self, specs: Sequence[str], fits: Callable[[View], bool] | None = None
    ) -> list[StoredView]:
        return planner.views_for(self, self.registry, specs, fits=fits)

    def systems(
        self, specs: Sequence[str], *, fused: bool, every: bool = False
    ) -> list[Sequence[str]]:
        """The views of each row of a comparison. An empty list is the default; `every` adds each view."""
        if specs:
            return [specs] if fused else [[view.name] for view in self.views(specs)]
        filled = [view for view in self.manifest.visible_views if view.count]
        alone = selection.loadable(self, filled, self.registry) if every and not fused else []
        default = self.views(())
        whole = (v for v in alone if selection.build(self, v, self.registry).finds(part=False))
        return [(), *([view.name] for view in whole if [view] != default)]

    def view(self, stored: StoredView) -> View:
        if stored.key not in self._views:
            self._views[stored.key] = selection.build(self, stored, self.registry)
        return self._views[stored.key]

    def extracted_views(self) -> dict[str, View]:
        """By name, the views from pixels that hold items and whose plugins are there."""
        found = {}
        for stored in self.manifest.visible_views:
            if stored.count and stored.origin == "extracted":
                with contextlib.suppress(SpecError):
                    found[stored.name] = self.view(stored)
        return found

    def usable_views(self) -> list[StoredView]:
        """Those that hold items and whose plugins are there."""
        filled = (view for view in self.manifest.visible_views if view.count)
        return [view for view in filled if not selection.problem(self, view, self.registry)]

    def stored_view(self, name: str) -> StoredView:
        """By its name or spec, even if it holds no item."""
        return selection.require(name, self.manifest, self.registry)

    def scorer(self, view: str | StoredView, criterion: str | None = None) -> Scorer:
        """A view's models, with the distances of a criterion: by default, that for whole pictures."""
        stored = self.stored_view(view) if isinstance(view, str) else view
        return Scorer(self.workspace, self, stored, criterion)

    def add_view(self, view: StoredView, state: Arrays) -> StoredView:
        """In a write: store a view under a new key. A learned one is derived for every item."""
        view = dataclasses.replace(view, key=self.manifest.new_key())
        self.manifest.views.append(view)
        if state:
            self.put_state(view, state)
        self.view(view)  # It is refused if its plugins are missing.
        if view.origin == "learned":
            filling.fill(self, view, self.registry)
        return view

    def recalibrate(self) -> None:
        """In a write: calibrate the views of which many items have changed."""
        calibration.renew(self, self.registry)

    def coverage(self, view: str) -> tuple[int, int]:
        """How many items a view from pixels holds, and how many it will when it is filled."""
        stored = selection.require(view, manifest := self.manifest, self.registry)
        return stored.count, stored.count + selection.lacking(stored, manifest)

    def plan(
        self, options: SearchOptions, queries: Sequence[SearchQuery] = (), *, warns: bool = True
    ) -> Pipeline:
        pipeline = planner.SearchPlanner(self, options, queries).plan()
        if warns and (used := [view.view for view in pipeline.views]):
            texts = [example.text for query in queries for example in query.like]
            is_default = not (options.get("views") or options.get("pipeline"))
            for caveat in coverage.caveats(self, self.registry, used, texts, is_default=is_default):
                self.warn(caveat)
        return pipeline

    def warn(self, caveat: str) -> None:
        """Say once what a search goes without. It becomes one of the hits' `caveats`."""
        if self._warns and caveat not in self.caveats:
            log.warning("%s", caveat)
            self.caveats.append(caveat)

    def metric(self, specs: Sequence[str], criterion: str | None = None) -> Metric:
        """The distance by which the first stage of an exact search ranks whole images."""
        pipeline = self.plan(
            {"views": specs, "criterion": criterion, "exact": True, "rerank": False}
        )
        metric = self.index().metric(pipeline.views, pipeline.fusion)
        return dataclasses.replace(metric, is_default=not specs)

    def metric_of(self, pipeline: Pipeline) -> Metric:
        """All of a pipeline's views, and its fusion."""
        return self.index().metric(pipeline.views, pipeline.fusion)

    def run(
        self,
        pipeline: Pipeline,
        queries: Sequence[SearchQuery],
        k: int,
        scope: Selector = None,
        *,
        prior: Prior | None = None,
        include_query: bool = False,
    ) -> list[SearchResult]:
        """At least the first `k` items of each query in a batch. `SearchResult.first` cuts the rest."""
        executor = Executor(self.index(queries, prior), pipeline)
        return executor.run(queries, k, scope, include_query=include_query)

    def in_folder(self, folder: str | os.PathLike[str]) -> list[int]:
        """The items under a folder on disk, or else whose ids start with it. There may be none."""
        return in_folder(self.items, folder)

    def examples_of(self, items: Iterable[Item]) -> list[Example]:
        """Items as examples, which have their stored models."""
        return [examples.of_item(item, self.items, self.reader) for item in items]

    def index(self, queries: Sequence[SearchQuery] = (), prior: Prior | None = None) -> Index:
        """What a batch of queries is run over."""
        return Index(self.workspace, self, prior)

    def prior(self, options: SearchOptions) -> Prior | None:
        if (given := options.get("priors")) is None:
            return None
        read = self.registry.provider("item_priors", "priors")
        prior: Prior = read(snapshot=self, priors=given, labels=options.get("labels"))
        return prior

    def selector(self, within: Named | None, where: str | None = None) -> Selector:
        return self.scope(within, where)

    def scope(self, within: Within | None, where: str | None = None) -> Array | None:
        """The ascending numbers of the chosen items. None stands for all."""
        return numbers_within(self, narrowed(within, where))

    def items_within(self, within: Within | None, where: str | None = None) -> list[Item]:
        """In order of id."""
        scope, items = self.scope(within, where), self.items
        return sorted(items if scope is None else items.get(scope), key=lambda item: item.id)

    def examples_within(self, within: Within | None, where: str | None = None) -> list[Example]:
        items = self.items
        return [
            examples.of_item(item, items, self.reader) for item in self.items_within(within, where)
        ]

    def examples(
        self,
        images: Sequence[ImageLike],
        region: Box | Sequence[Box | None] | None = None,
        *,
        part: bool = False,
    ) -> list[Example]:
        """The nth region belongs to the nth image. A folder stands for the images in it."""
        regions: list[Any] = [*region] if isinstance(region, np.ndarray) else listed(region)
        if regions and isinstance(regions[0], numbers.Real):
            regions = [tuple(regions)]
        files = [file for image in images for file in self._expanded(image)]
        if len(regions) > len(files):
            raise InputError("there are more regions than images; give at most one for each image")
        found = [
            examples.of_image(image, self.items, self.reader, box, f"image-{place}")
            for place, (image, box) in enumerate(itertools.zip_longest(files, regions), start=1)
        ]
        return self.as_parts(found) if part and all(box is None for box in regions) else found

    def as_parts(self, given: Sequence[Example]) -> list[Example]:
        """The examples as crops, at an unknown scale, of pictures of the collection's usual size."""
        views = [view for view in self.manifest.views_from_pixels if view.count]
        sample = self.calibration(views[0])[0][:_SIZED] if views else np.empty(0)
        found, sizes = self.items.table.get(sample, ("width", "height"))
        if not len(found):
            return list(given)
        side = float(np.median(np.maximum(sizes["width"], sizes["height"])))
        return [example.as_part(max(side, 1)) for example in given]

    def _expanded(self, image: ImageLike) -> Sequence[ImageLike]:
        folder = existing(image) if isinstance(image, str | os.PathLike) else None
        if folder is not None and os.path.isdir(folder):
            items = self.items
            if isinstance(image, str) and (number := items.with_id(image)) is not None:
                raise examples.ambiguous(image, "folder", items.get([number])[0], items)
            list_images = self.registry.provider("list_images", "a folder as a query")
            return [*map(Path, list_images(path=folder, suffixes=self.reader.suffixes))]
        return [image]
