"""A collection at one moment: its items, its views' models, their distances, and batch search."""

import contextlib
import dataclasses
import itertools
import logging
import numbers
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from semblant.components.stages import FirstStage, first_stages
from semblant.components.store import Snapshot as KeyValues
from semblant.images.reader import Box, ImageLike
from semblant.scoring import examples
from semblant.scoring.examples import Example, SearchQuery
from semblant.scoring.metric import Metric, Prior
from semblant.scoring.retrieval import Ranked, Retrieval
from semblant.scoring.scorer import Scorer
from semblant.search.executor import Executor, SearchResult
from semblant.search.options import SearchOptions
from semblant.search.pipeline import Pipeline, RetrievalRequest
from semblant.search.planner import SearchPlanner
from semblant.storage.items import Item
from semblant.storage.manifest import StoredView
from semblant.storage.memory import Overlay
from semblant.storage.scope import Named, Subset, numbers_within
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils import parts
from semblant.utils.arguments import listed
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError, SpecError
from semblant.utils.names import existing
from semblant.views import selection
from semblant.views.view import View

Selector: TypeAlias = "Array | Callable[[CollectionSnapshot], Array | None] | None"
"""The ascending numbers of the items to search, None for all, or what gives either in each shard."""

_SIZE_SAMPLE = 32
# Fewer items than this are scanned in a moment, with no index.
_FEW = 2048
_UNPREPARED = (
    "the search cache lacks an index for this search, so it scans, which is slow; "
    "run `semblant index`, or `prepare()` in Python"
)

log = logging.getLogger(__name__)


class CollectionSnapshot(StoreSnapshot):
    """All that it gives is of one moment, whatever writers do meanwhile. One thread may use it."""

    batch_size = 128
    """How many queries to score at once."""

    def __init__(self, workspace: Workspace, kv: KeyValues) -> None:
        super().__init__(workspace, kv)
        self.caveats: list[str] = []
        """What its searches go without, such as slow views that are still being filled."""
        self._views: dict[int, View] = {}
        self._scorers: dict[tuple[object, ...], Scorer] = {}

    @classmethod
    def draft_of(cls, snapshot: "CollectionSnapshot") -> Self:
        """One that can be written to. The changes stay in memory, and never reach the store."""
        return cls(snapshot.workspace, Overlay(snapshot.kv))

    def __len__(self) -> int:
        return self.manifest.count

    # Items and examples

    def scope(self, within: Named | None, where: str | None = None) -> Array | None:
        """The ascending numbers of the chosen items. None stands for all."""
        return numbers_within(self, within, where)

    def items_within(self, within: Named | None, where: str | None = None) -> list[Item]:
        """In order of id, with a file's frames or pages in their own order."""
        scope, items = self.scope(within, where), self.items
        return sorted(
            items if scope is None else items.get(scope), key=lambda item: parts.order(item.id)
        )

    def in_folder(self, folder: str | os.PathLike[str]) -> list[int]:
        """The items under a folder on disk, or else whose ids start with it. There may be none."""
        subset = Subset.of_folder(folder)
        return subset.on_disk(self) or subset.by_prefix(self)

    def examples_of(self, items: Iterable[Item]) -> list[Example]:
        """Items as examples, which have their stored models."""
        return [examples.of_item(item, self.items, self.reader) for item in items]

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
        files = self.expanded(images)
        if len(regions) > len(files):
            raise InputError("there are more regions than images; give at most one for each image")
        found = [
            examples.of_image(image, self.items, self.reader, box, f"image-{place}")
            for place, (image, box) in enumerate(itertools.zip_longest(files, regions), start=1)
        ]
        for _, revise in self.registry.implementations("revise_example"):
            found = [revise(snapshot=self, example=example) for example in found]
        return self.as_parts(found) if part and all(box is None for box in regions) else found

    def as_parts(self, given: Sequence[Example]) -> list[Example]:
        """The examples as crops, at an unknown scale, of pictures of the collection's usual size."""
        views = [view for view in self.manifest.views_from_pixels if view.count]
        sample = self.calibration(views[0])[0][:_SIZE_SAMPLE] if views else np.empty(0)
        found, sizes = self.items.table.get(sample, ("width", "height"))
        if not len(found):
            return list(given)
        side = float(np.median(np.maximum(sizes["width"], sizes["height"])))
        return [example.as_part(max(side, 1)) for example in given]

    def expanded(self, images: Sequence[ImageLike]) -> list[ImageLike]:
        """With each folder replaced by the images in it."""
        return [file for image in images for file in self._expanded(image)]

    def _expanded(self, image: ImageLike) -> Sequence[ImageLike]:
        folder = existing(image) if isinstance(image, str | os.PathLike) else None
        if folder is not None and os.path.isdir(folder):
            items = self.items
            if isinstance(image, str) and (number := items.with_id(image)) is not None:
                raise examples.ambiguous(image, "folder", items.get([number])[0], items)
            list_images = self.registry.provider("list_images", "a folder as a query")
            return [*map(Path, list_images(path=folder, suffixes=self.reader.suffixes))]
        return [image]

    # Views and distances

    def views(
        self,
        specs: Sequence[str],
        fits: Callable[[View], bool] | None = None,
        *,
        part: bool = False,
    ) -> list[StoredView]:
        """The views that `specs` name, or else those of the default ones that `fits` chooses."""
        if not len(self):
            raise InputError("the collection is empty; fill it with `semblant index FOLDER`")
        if not specs:
            return selection.default(self, part=part, fits=fits)
        return list({view.key: view for view in map(self.stored_view, specs)}.values())

    def stored_view(self, name: str) -> StoredView:
        """By its name or spec, even if it holds no item."""
        return selection.require(self, name)

    def view(self, stored: StoredView) -> View:
        if stored.key not in self._views:
            self._views[stored.key] = selection.build(self, stored)
        return self._views[stored.key]

    def usable_views(self) -> list[StoredView]:
        """Those that hold items and whose plugins are there."""
        usable = []
        for stored in self.manifest.visible_views:
            with contextlib.suppress(SpecError):
                usable += [stored] if stored.count and self.view(stored) else []
        return usable

    def extracted_views(self) -> dict[str, View]:
        """By name, the usable views that are made from pixels."""
        return {v.name: self.view(v) for v in self.usable_views() if v.origin == "extracted"}

    def coverage(self, view: str) -> tuple[int, int]:
        """How many items a view from pixels holds, and how many it will when it is filled."""
        stored = selection.require(self, view)
        return stored.count, stored.count + selection.lacking(stored, self.manifest)

    def is_filling(self, view: str) -> bool:
        """Whether a view lacks so many items that a default search leaves it out."""
        return selection.is_filling(self.stored_view(view), self.manifest)

    def scorer(self, view: str | StoredView, criterion: str | None = None) -> Scorer:
        """A view's models, with the distances of a criterion: by default, that for whole pictures."""
        stored = view if isinstance(view, StoredView) else self.stored_view(view)
        key = stored.key, criterion, stored.calibration, stored.changed
        if key not in self._scorers:
            self._scorers[key] = Scorer(self, stored, criterion)
        return self._scorers[key]

    def metric(self, specs: Sequence[str], criterion: str | None = None) -> Metric:
        """The distance by which an exact search ranks whole pictures, before any re-ranking."""
        asked: SearchOptions = {"views": specs, "criterion": criterion}
        return self.metric_of(self.plan({**asked, "exact": True, "rerank": False}))

    def metric_of(self, stages: Pipeline | RetrievalRequest, prior: Prior | None = None) -> Metric:
        """All of a pipeline's views, and its fusion. With no `prior`, all items are equally likely."""
        prior = stages.prior if isinstance(stages, RetrievalRequest) else prior
        uniform = np.log(len(self))
        return Metric(
            [self.scorer(view.view, view.criterion) for view in stages.views],
            [view.weight for view in stages.views],
            self.registry.fusions.build(stages.fusion) if stages.fusion else None,
            prior or (lambda numbers: np.full(len(numbers), uniform)),
        )

    def add_view(self, view: StoredView, state: Arrays) -> StoredView:
        """In a write: store a view under a new key. A learned one is derived for every item."""
        from semblant.views import filling

        view = dataclasses.replace(view, key=self.manifest.new_key())
        self.manifest.views.append(view)
        if state:
            self.put_state(view, state)
        self.view(view)  # It is refused if its plugins are missing.
        if view.origin == "learned":
            filling.fill(self, view)
        return view

    # Searching

    def plan(
        self, options: SearchOptions, queries: Sequence[SearchQuery] = (), *, warns: bool = True
    ) -> Pipeline:
        pipeline = SearchPlanner(self, options, queries).plan()
        if warns and (used := [view.view for view in pipeline.views]):
            texts = [example.text for query in queries for example in query.like]
            is_default = not (options.get("views") or options.get("pipeline"))
            for caveat in selection.caveats(self, used, texts, is_default=is_default):
                self.warn(caveat)
        return pipeline

    def warn(self, caveat: str) -> None:
        """Say once what a search goes without. It becomes one of the hits' `caveats`."""
        if caveat not in self.caveats:
            log.warning("%s", caveat)
            self.caveats.append(caveat)

    def prior(self, options: SearchOptions) -> Prior | None:
        if (given := options.get("priors")) is None:
            return None
        read = self.registry.provider("item_priors", "priors")
        prior: Prior = read(snapshot=self, priors=given, labels=options.get("labels"))
        return prior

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
        return Executor(self, pipeline, scope, prior, include_query).run(queries, k)

    # What the executor asks of a store. Shards override these.

    def selector(self, within: Named | None, where: str | None = None) -> Selector:
        return self.scope(within, where)

    def for_batch(self, queries: Sequence[SearchQuery]) -> Self:
        """What a batch of queries runs over. What it fetches is freed with it."""
        return self

    def retrieve(self, request: RetrievalRequest, count: int, selector: Selector) -> list[Ranked]:
        """At least each query's `count` closest items."""
        registry, spec = self.registry, request.first_stage
        metric, feedback = self.metric_of(request), registry.feedback.build(request.feedback)
        scope = selector(self) if callable(selector) else selector
        retrieval = Retrieval(self, metric, feedback, request.queries, request.texts, count, scope)
        stages = self.stages_from(spec)
        found = retrieval.closest(stages)
        if retrieval.unprepared and (scope is None or len(scope) >= _FEW):
            # If the named stage had no answer, what is wanted is the index of an exact one.
            named = spec if spec and retrieval.unprepared[0] is stages[0] else None
            for _, want in registry.implementations("index_wanted"):
                want(snapshot=self, first_stage=named, scorers=metric.scorers)
            self.warn(_UNPREPARED)
        return found

    def stages_from(self, spec: str | None) -> list[FirstStage]:
        """Those that a search tries in turn: the one that it names, and then the exact ones."""
        named = [self.registry.first_stages.build(spec)] if spec else []
        return named + [stage for _, stage in first_stages(self.registry) if stage.is_exact]

    def score(self, request: RetrievalRequest, numbers: Sequence[Array]) -> list[Array]:
        """For each query, the one view's own distances `(e, n)` to items that `retrieve` gave."""
        metric = self.metric_of(request)
        pairs = zip(request.queries, numbers, strict=True)
        return [metric.by_view(metric.encode(query.examples), own)[0] for query, own in pairs]

    def fetch(self, numbers: Array, views: Collection[str] = ()) -> None:
        """Make items that `retrieve` gave readable here, with their models in these views."""
