"""Where a picture came from: the pipelines of a trace, and their placements as matches."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PIL import ImageOps

from semblant import (
    CollectionSnapshot,
    Example,
    Images,
    InputError,
    Item,
    Named,
    Pipeline,
    Placement,
    PluginError,
    Searchable,
    SearchQuery,
    Selector,
)
from semblant.utils import parts
from semblant.utils.arguments import listed
from semblant.utils.reports import Progress, quiet
from semblant_tracing import sources
from semblant_tracing.matches import Match, Matches

_NEGATIVE_SIDE = 1024

log = logging.getLogger("semblant.tracing")


def trace(
    self: Searchable,
    images: Images,
    *,
    within: Named | None = None,
    where: str | None = None,
    progress: Progress = quiet,
) -> Matches:
    """Where each image came from: the items that it shows, or that it was cut from."""
    found = []
    with self.snapshot() as snapshot:
        if not (examples := snapshot.examples(listed(images))):
            raise InputError("there is nothing to trace; give an image")
        if not len(snapshot):
            return Matches((example, []) for example in examples)
        tracer = Tracer(snapshot, snapshot.selector(within, where))
        for example in examples:
            found.append((example, tracer.matches(example)))
            progress("Tracing", len(found), len(examples))
        caveats = tracer.caveats()
    for caveat in caveats:
        log.warning("%s", caveat)
    return Matches(found, caveats)


class Tracer:
    """Traces pictures among the items that `selector` chooses. One that is an item does not find itself."""

    def __init__(
        self, snapshot: CollectionSnapshot, selector: Selector = None, *, recipe: str = "trace"
    ) -> None:
        if "trace" not in snapshot.registry.defaults.recipes:
            raise PluginError("no plugin traces sources; enable the plugin tracing, or do without")
        self._snapshot, self._selector = snapshot, selector
        rerankers = snapshot.registry.defaults.recipes[recipe].rerankers
        self._pipeline = replace(sources.pipeline(snapshot), rerankers=rerankers)
        self.view = self._pipeline.views[0].view
        self._fallbacks = [found for part in (False, True) if (found := self._fallback(part=part))]

    def matches(self, example: Example, *, retry: bool = True) -> list[Match]:
        if example.image is None:
            raise InputError(f"{example.name} has no file at hand to trace; give the image itself")
        snapshot = self._snapshot.for_batch([SearchQuery([example])])

        def traced(pipeline: Pipeline, query: Example) -> dict[int, Placement]:
            asked = self._snapshot.as_parts([query]) if pipeline.part else [query]
            [result] = snapshot.run(pipeline, [SearchQuery(asked)], 1, self._selector)
            return sources.with_verdicts(result)

        placed, retries = traced(self._pipeline, example), self._retries(example)
        while retry and not sources.only_sources(placed) and (way := next(retries, None)):
            more = sources.only_sources(traced(*way))
            placed = more | {n: p for n, p in placed.items() if n not in more}
        snapshot.fetch(numbers := np.array([*placed], dtype=int))
        items, size = snapshot.items, example.pixels.full_size
        example.release()
        best = dict[object, Item]()
        for item in items.get(numbers):
            best.setdefault(parts.group(items.address(item)) or item, item)
        return [
            Match(
                example.name,
                rank,
                item.id,
                items.file(item),
                placement.verdict,
                tuple((x, y) for x, y in ((placement.corners * size).round(1) + 0).tolist()),
                placement.mirrored,
                placement,
                items.address(item),
                items.unchanged_file(item) or items.thumbnail(item),
            )
            for rank, item in enumerate(best.values(), start=1)
            if (placement := placed[item.number]).verdict
        ]

    def caveats(self) -> list[str]:
        """On a view that lacks items, as it does while it is added to an older collection."""
        held, wanted = self._snapshot.coverage(self.view)
        caveat = (
            f"{self.view} holds {held:,} of {wanted:,} images, so a source among the others may be "
            "missed; wait for `semblant index` to finish, or run it again"
        )
        return [caveat] if held < wanted else []

    def _retries(self, example: Example) -> Iterator[tuple[Pipeline, Example]]:
        """What to try if no source is found: the fallbacks, and then the query as a film negative."""
        for pipeline in self._fallbacks:
            yield pipeline, example
        # Stretching each channel takes out the orange mask of colour film.
        inverted = ImageOps.invert(example.pixels_at(_NEGATIVE_SIDE).image)
        [positive] = self._snapshot.examples([ImageOps.autocontrast(inverted)])
        yield self._pipeline, positive

    def _fallback(self, *, part: bool) -> Pipeline | None:
        """An ordinary search, then the stages that place its best hits, if its views are from pixels."""
        specs = self._snapshot.registry.defaults.recipes["trace"].fallback
        pipeline = self._snapshot.plan({"part": part, "rerank": False}, warns=False)
        others = self._snapshot.extracted_views().keys() - {self.view}
        if not specs or any(view.view not in others for view in pipeline.views):
            return None
        return replace(pipeline, rerankers=(*pipeline.rerankers, *specs))
