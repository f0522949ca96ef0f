"""Where a picture came from: the pipelines of a trace, and their placements as matches."""

import logging
from collections.abc import Sequence

import numpy as np

from semblant.base.errors import InputError
from semblant.base.reports import Progress, quiet
from semblant.components.placement import Placement
from semblant.index.examples import Example, SearchQuery
from semblant.index.protocol import Index, Selector
from semblant.search.executor import Executor
from semblant.search.matches import Match, Matches
from semblant.search.pipeline import Pipeline
from semblant.search.planner import Planner
from semblant.search.searcher import Searcher
from semblant.storage.scope import Within
from semblant.views import selection

log = logging.getLogger(__name__)


def trace(
    searcher: Searcher,
    examples: Sequence[Example],
    within: Within | None = None,
    progress: Progress = quiet,
) -> Matches:
    """The matches of each example. One that is an item does not find itself."""
    if not examples:
        raise InputError("there is nothing to trace; give an image")
    if not searcher.snapshot.manifest.count:
        return Matches((example, []) for example in examples)
    tracer, found = Tracer(searcher, searcher.selector(within)), []
    for example in examples:
        found.append((example, tracer.matches(example)))
        progress("Tracing", len(found), len(examples))
    for caveat in (caveats := tracer.caveats()):
        log.warning("%s", caveat)
    return Matches(found, caveats)


class Tracer:
    def __init__(self, searcher: Searcher, selector: Selector, *, fall_back: bool = True) -> None:
        self._searcher, self._selector = searcher, selector
        self._pipeline = self._planner(part=False).tracing()
        self._fallbacks = {
            part: pipeline
            for part in ((False, True) if fall_back else ())
            if (pipeline := self._planner(part=part).fallback())
        }

    def matches(self, example: Example) -> list[Match]:
        if example.image is None:
            raise InputError(f"{example.name} has no file at hand to trace; give the image itself")
        index = self._searcher.index([SearchQuery([example])])
        placed = self._placed(index, self._pipeline, example)
        for part, pipeline in self._fallbacks.items():
            if not any(placement.verdict == "source" for placement in placed.values()):
                [asked] = self._searcher.as_parts([example]) if part else [example]
                more = self._placed(index, pipeline, asked)
                sources = {n: p for n, p in more.items() if p.verdict == "source"}
                placed = sources | {n: p for n, p in placed.items() if n not in sources}
        index.read(np.array([*placed], dtype=int), ())
        items, size = index.snapshot.items, example.pixels.full_size
        example.release()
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
            for rank, item in enumerate(items.get([*placed]), start=1)
            if (placement := placed[item.number]).verdict
        ]

    def caveats(self) -> list[str]:
        """On a view that lacks items, as it does while it is added to an older collection."""
        manifest = self._searcher.snapshot.manifest
        used = {view.view for view in self._pipeline.views}
        return [
            f"{stored.name} holds {stored.count:,} of {stored.count + lacking:,} images, so a source "
            "among the others may be missed; wait for `semblant index` to finish, or run it again"
            for stored in manifest.views_from_pixels
            if stored.name in used and (lacking := selection.lacking(stored, manifest))
        ]

    def _placed(self, index: Index, pipeline: Pipeline, example: Example) -> dict[int, Placement]:
        executor = Executor(self._searcher.workspace, index, pipeline)
        return executor.trace(SearchQuery([example]), self._selector, include_query=False)

    def _planner(self, *, part: bool) -> Planner:
        searcher = self._searcher
        return Planner(searcher.snapshot, searcher.registry, {"part": part, "rerank": False})
