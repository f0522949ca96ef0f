"""One look at a collection: turning a user's arguments into views, examples and rankers."""

import itertools
import logging
import numbers
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from semblant.base.arguments import check_text, listed
from semblant.base.arrays import Array
from semblant.base.errors import InputError
from semblant.base.names import existing
from semblant.images.reader import Box, ImageLike
from semblant.index import examples
from semblant.index.examples import Example, SearchQuery
from semblant.index.metric import Metric
from semblant.index.scorer import Scorer
from semblant.plugins.specs import parse
from semblant.search.priors import Priors, surprise
from semblant.sources.scan import images_in
from semblant.storage.items import Item
from semblant.storage.labels import Labels
from semblant.storage.manifest import StoredView
from semblant.storage.scope import Within, numbers_within
from semblant.storage.snapshot import Snapshot
from semblant.storage.workspace import Workspace
from semblant.views import selection
from semblant.views.view import View

_SIZED = 32

log = logging.getLogger(__name__)


class Searcher:
    """All that it gives comes from one snapshot, whatever writers do meanwhile."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self.workspace = workspace
        self.registry = workspace.registry
        self.snapshot = snapshot
        self.reader = workspace.reader(snapshot.manifest.decoding)

    def views(
        self,
        specs: Sequence[str],
        *,
        part: bool = False,
        fits: Callable[[View], bool] | None = None,
    ) -> list[StoredView]:
        """The views that `specs` name, or else the default ones; of those, the ones that `fits` chooses."""
        manifest = self.snapshot.manifest
        if not manifest.count:
            raise InputError("the collection is empty; fill it with `semblant index FOLDER`")
        if specs:
            found = [selection.require(spec, manifest, self.registry) for spec in specs]
            return list({view.key: view for view in found}.values())
        return selection.default(self.snapshot, self.registry, part=part, fits=fits)

    def systems(
        self, specs: Sequence[str], *, fused: bool, every: bool = False
    ) -> list[Sequence[str]]:
        """Each named view alone, or all `fused`. None means the default, and with `every` each view too."""
        if specs:
            return [specs] if fused else [[view.name] for view in self.views(specs)]
        filled = [view for view in self.snapshot.manifest.visible_views if view.count]
        alone = (
            selection.loadable(self.snapshot, filled, self.registry) if every and not fused else []
        )
        default = self.views(())
        whole = (
            v for v in alone if selection.build(self.snapshot, v, self.registry).finds(part=False)
        )
        return [(), *([view.name] for view in whole if [view] != default)]

    def metric(
        self,
        specs: Sequence[str],
        criterion: str | None = None,
        *,
        queries: Sequence[SearchQuery] = (),
        part: bool = False,
        rerank: bool | None = None,
        exact: bool = False,
        priors: Priors | None = None,
        labels: Labels | None = None,
        lenient: bool = False,
    ) -> Metric:
        """Priors imply `bayes`. With a criterion that ignores them they are refused, unless `lenient`.

        With no `specs`, the default leaves out views that cannot take the queries and, for `ml` and
        `bayes`, those that have no likelihood.
        """
        check_text(criterion, "the criterion")
        if priors is not None:
            criterion = criterion or "bayes"
        if part and rerank:
            raise InputError("a search for a part is not re-ranked; leave out --rerank")
        like = [example for query in queries for example in query.like]
        by_words = bool(like) and all(example.text is not None for example in like)

        by_likelihood = criterion is not None and parse(criterion).name in ("ml", "bayes")

        def fits(view: View) -> bool:
            if any(example.features is not None for example in like):
                return view.extractor is None
            return (
                view.reads_text
                if by_words
                else not by_likelihood or view.takes("ml", self.registry)
            )

        chosen = self.views(specs, part=part, fits=fits)
        scorers = [Scorer(self.workspace, self.snapshot, v, criterion, part=part) for v in chosen]
        if priors is not None and not (lenient or scorers[0].criterion.prior_weight):
            raise InputError(f"{criterion} takes no priors; use the criterion bayes")
        is_mixed = any(i.unlike or (i.like[1:] and any(e.text for e in i.like)) for i in queries)
        return Metric(
            scorers,
            surprise(self.snapshot.items, self.snapshot.manifest.count, priors, labels),
            part=part,
            rerank=len(scorers) > 1 and not (part or priors) if rerank is None else rerank,
            exact=exact,
            scaled=is_mixed,
            is_default=not specs,
        )

    def scope(self, within: Within | None) -> Array | None:
        return numbers_within(self.snapshot.items, within)

    def items_within(self, within: Within | None) -> list[Item]:
        """In order of id."""
        scope, items = self.scope(within), self.snapshot.items
        return sorted(items if scope is None else items.get(scope), key=lambda item: item.id)

    def examples_within(self, within: Within | None) -> list[Example]:
        items = self.snapshot.items
        return [examples.of_item(item, items, self.reader) for item in self.items_within(within)]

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
            examples.of_image(image, self.snapshot.items, self.reader, box, f"image-{place}")
            for place, (image, box) in enumerate(itertools.zip_longest(files, regions), start=1)
        ]
        return self.as_parts(found) if part and all(box is None for box in regions) else found

    def as_parts(self, given: Sequence[Example]) -> list[Example]:
        """Each as a part of some picture like the collection's, at a scale that is not known."""
        views = [view for view in self.snapshot.manifest.views_from_pixels if view.count]
        sample = self.snapshot.calibration(views[0])[0][:_SIZED] if views else np.empty(0)
        found, sizes = self.snapshot.items.table.get(sample, ("width", "height"))
        if not len(found):
            return list(given)
        side = float(np.median(np.maximum(sizes["width"], sizes["height"])))
        return [example.as_part(max(side, 1)) for example in given]

    def _expanded(self, image: ImageLike) -> Sequence[ImageLike]:
        folder = existing(image) if isinstance(image, str | os.PathLike) else None
        if folder is not None and os.path.isdir(folder):
            if isinstance(image, str) and self.snapshot.items.with_id(image) is not None:
                log.warning("%s is taken as a folder, though an item has that id too", image)
            return images_in(folder, self.reader.suffixes)
        return [image]
