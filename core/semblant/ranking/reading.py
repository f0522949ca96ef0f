"""One look at a collection: turning a user's arguments into views, examples and rankers."""

import itertools
import numbers
import os
from collections.abc import Sequence
from typing import cast

from semblant import selection, views
from semblant.arrays import Array, Arrays
from semblant.errors import InputError
from semblant.images.reader import Box, ImageLike
from semblant.indexing.scan import images_in
from semblant.labels import Labels
from semblant.ranking import examples, search
from semblant.ranking.examples import Example
from semblant.ranking.hits import Rankings
from semblant.ranking.priors import Priors
from semblant.ranking.ranker import Ranker
from semblant.ranking.scorer import Scorer
from semblant.reports import Progress
from semblant.scope import Within, numbers_within
from semblant.storage.catalog import Item
from semblant.storage.contents import Contents
from semblant.storage.manifest import StoredView
from semblant.studies import keeping
from semblant.studies.study import Study
from semblant.workspace import Workspace


class Reading:
    """All that it gives comes from one snapshot, whatever writers do meanwhile."""

    def __init__(self, workspace: Workspace, contents: Contents) -> None:
        self.workspace = workspace
        self.registry = workspace.registry
        self.contents = contents
        self.reader = workspace.reader(contents.manifest.decoding)

    def views(self, specs: Sequence[str], *, for_vector: bool = False) -> list[StoredView]:
        """The views that `specs` name, or else the default: all that are not learned."""
        manifest = self.contents.manifest
        if not manifest.count:
            raise InputError("the collection is empty; fill it with `semblant index FOLDER`")
        if specs:
            found = [selection.require(spec, manifest, self.registry) for spec in specs]
            return list({view.key: view for view in found}.values())
        for origin in ("supplied",) if for_vector else ("extracted", "supplied"):
            if filled := [
                view for view in manifest.visible_views if view.count and view.origin == origin
            ]:
                return selection.loadable(self.contents, filled, self.registry)
        raise InputError("the collection has no default view for this query; name one with --view")

    def systems(
        self, specs: Sequence[str], *, fused: bool, every: bool = False
    ) -> list[list[StoredView]]:
        """Each named view alone, or all `fused`. None means the default, and with `every` each view too."""
        chosen = self.views(specs)
        if specs and not fused:
            return [[view] for view in chosen]
        filled = [view for view in self.contents.manifest.visible_views if view.count]
        alone = (
            selection.loadable(self.contents, filled, self.registry) if every and not fused else []
        )
        return [chosen, *([view] for view in alone if [view] != chosen)]

    def likelihood_views(self, specs: Sequence[str]) -> list[StoredView]:
        """As `views`, but the default leaves out those that have no likelihood."""

        def has_likelihood(stored: StoredView) -> bool:
            view = selection.build(self.contents, stored, self.registry)
            return "ml" in views.criteria_for(type(view.density), view.family, self.registry)

        chosen = self.views(specs)
        return chosen if specs else list(filter(has_likelihood, chosen)) or chosen

    def ranker(
        self,
        chosen: Sequence[StoredView],
        criterion: str | None = None,
        *,
        part: bool = False,
        priors: Priors | None = None,
        labels: Labels | None = None,
        lenient: bool = False,
    ) -> Ranker:
        """Priors imply `bayes`. With a criterion that ignores them they are refused, unless `lenient`."""
        if priors is not None:
            criterion = criterion or "bayes"
        scorers = [Scorer(self.workspace, self.contents, v, criterion, part=part) for v in chosen]
        if priors is not None and not (lenient or scorers[0].criterion.prior_weight):
            raise InputError(f"{criterion} takes no priors; use the criterion bayes")
        return Ranker(self.contents, scorers, priors, labels)

    def study(self, study: str | Study) -> Study:
        """The stored study of that name, or one from `studies.get` that has been narrowed."""
        return keeping.current(self.contents, study) if isinstance(study, str) else study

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
        self, images: Sequence[ImageLike], region: Box | Sequence[Box | None] | None = None
    ) -> list[Example]:
        """The nth region belongs to the nth image. A folder stands for the images in it."""
        single = region is not None and len(region) > 0 and isinstance(region[0], numbers.Real)
        regions = cast(
            "list[Box | None]", [region] if single else [] if region is None else [*region]
        )
        files = [file for image in images for file in self._expanded(image)]
        if len(regions) > len(files):
            raise InputError("there are more regions than images; give at most one for each image")
        return [
            examples.of_image(image, self.contents.items, self.reader, box, f"image-{place}")
            for place, (image, box) in enumerate(itertools.zip_longest(files, regions), start=1)
        ]

    def example_of(self, statistics: Arrays) -> Example:
        return Example("vector", self.reader, statistics=statistics)

    def search(
        self,
        ranker: Ranker,
        queries: Sequence[Sequence[Example]],
        k: int,
        within: Within | None,
        include_query: bool,
        progress: Progress,
    ) -> Rankings:
        return search.search(
            ranker,
            self.contents.items,
            queries,
            k=k,
            scope=self.scope(within),
            include_query=include_query,
            progress=progress,
        )

    def _expanded(self, image: ImageLike) -> Sequence[ImageLike]:
        if isinstance(image, str | os.PathLike) and os.path.isdir(image):
            return images_in(os.fspath(image), self.reader.suffixes)
        return [image]
