"""One look at a collection: turning a user's arguments into views, examples and rankers."""

import itertools
import logging
import numbers
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from semblant import selection
from semblant.arguments import check_text, listed
from semblant.arrays import Array
from semblant.errors import InputError
from semblant.images.reader import Box, ImageLike
from semblant.labels import Labels
from semblant.names import existing
from semblant.ranking import examples
from semblant.ranking.examples import Example, Inquiry
from semblant.ranking.priors import Priors, surprise
from semblant.ranking.ranker import Ranker
from semblant.ranking.scorer import Scorer
from semblant.scope import Within, numbers_within
from semblant.specs import parse
from semblant.storage.catalog import Item
from semblant.storage.contents import Contents
from semblant.storage.manifest import StoredView
from semblant.views import View
from semblant.workspace import Workspace

if TYPE_CHECKING:
    from semblant.studies.study import Study

_SIZED = 32

log = logging.getLogger(__name__)


class Reading:
    """All that it gives comes from one snapshot, whatever writers do meanwhile."""

    def __init__(self, workspace: Workspace, contents: Contents) -> None:
        self.workspace = workspace
        self.registry = workspace.registry
        self.contents = contents
        self.reader = workspace.reader(contents.manifest.decoding)

    def views(
        self,
        specs: Sequence[str],
        *,
        part: bool = False,
        fits: Callable[[View], bool] | None = None,
    ) -> list[StoredView]:
        """The views that `specs` name, or else the default ones; of those, the ones that `fits` chooses."""
        manifest = self.contents.manifest
        if not manifest.count:
            raise InputError("the collection is empty; fill it with `semblant index FOLDER`")
        if specs:
            found = [selection.require(spec, manifest, self.registry) for spec in specs]
            return list({view.key: view for view in found}.values())
        return selection.default(self.contents, self.registry, part=part, fits=fits)

    def systems(
        self, specs: Sequence[str], *, fused: bool, every: bool = False
    ) -> list[Sequence[str]]:
        """Each named view alone, or all `fused`. None means the default, and with `every` each view too."""
        if specs:
            return [specs] if fused else [[view.name] for view in self.views(specs)]
        filled = [view for view in self.contents.manifest.visible_views if view.count]
        alone = (
            selection.loadable(self.contents, filled, self.registry) if every and not fused else []
        )
        default = self.views(())
        whole = (
            v for v in alone if selection.build(self.contents, v, self.registry).finds(part=False)
        )
        return [(), *([view.name] for view in whole if [view] != default)]

    def ranker(
        self,
        specs: Sequence[str],
        criterion: str | None = None,
        *,
        inquiries: Sequence[Inquiry] = (),
        part: bool = False,
        rerank: bool | None = None,
        exact: bool = False,
        priors: Priors | None = None,
        labels: Labels | None = None,
        lenient: bool = False,
    ) -> Ranker:
        """Priors imply `bayes`. With a criterion that ignores them they are refused, unless `lenient`.

        With no `specs`, the default leaves out views that cannot take the queries and, for `ml` and
        `bayes`, those that have no likelihood.
        """
        check_text(criterion, "the criterion")
        if priors is not None:
            criterion = criterion or "bayes"
        if part and rerank:
            raise InputError("a search for a part is not re-ranked; leave out --rerank")
        like = [example for inquiry in inquiries for example in inquiry.like]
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
        scorers = [Scorer(self.workspace, self.contents, v, criterion, part=part) for v in chosen]
        if priors is not None and not (lenient or scorers[0].criterion.prior_weight):
            raise InputError(f"{criterion} takes no priors; use the criterion bayes")
        is_mixed = any(i.unlike or (i.like[1:] and any(e.text for e in i.like)) for i in inquiries)
        return Ranker(
            scorers,
            surprise(self.contents.items, self.contents.manifest.count, priors, labels),
            part=part,
            rerank=len(scorers) > 1 and not (part or priors) if rerank is None else rerank,
            exact=exact,
            scaled=is_mixed,
            is_default=not specs,
        )

    def study(self, study: "str | Study") -> "Study":
        """The stored study of that name, or one from `studies.get` that has been narrowed."""
        from semblant.studies import keeping
        from semblant.studies.study import Study

        if isinstance(study, Study):
            return study
        check_text(study, "the study")
        return keeping.current(self.contents, study)

    def scope(self, within: Within | None) -> Array | None:
        return numbers_within(self.contents.items, within)

    def items_within(self, within: Within | None) -> list[Item]:
        """In order of id."""
        scope, items = self.scope(within), self.contents.items
        return sorted(items if scope is None else items.get(scope), key=lambda item: item.id)

    def examples_within(self, within: Within | None) -> list[Example]:
        items = self.contents.items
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
            examples.of_image(image, self.contents.items, self.reader, box, f"image-{place}")
            for place, (image, box) in enumerate(itertools.zip_longest(files, regions), start=1)
        ]
        return self.as_parts(found) if part and all(box is None for box in regions) else found

    def as_parts(self, given: Sequence[Example]) -> list[Example]:
        """Each as a part of some picture like the collection's, at a scale that is not known."""
        views = [view for view in self.contents.manifest.views_from_pixels if view.count]
        sample = self.contents.calibration(views[0])[0][:_SIZED] if views else np.empty(0)
        found, sizes = self.contents.items.table.get(sample, ("width", "height"))
        if not len(found):
            return list(given)
        side = float(np.median(np.maximum(sizes["width"], sizes["height"])))
        return [example.as_part(max(side, 1)) for example in given]

    def _expanded(self, image: ImageLike) -> Sequence[ImageLike]:
        folder = existing(image) if isinstance(image, str | os.PathLike) else None
        if folder is not None and os.path.isdir(folder):
            from semblant.indexing.scan import images_in

            if isinstance(image, str) and self.contents.items.with_id(image) is not None:
                log.warning("%s is taken as a folder, though an item has that id too", image)
            return images_in(folder, self.reader.suffixes)
        return [image]
