"""Work that `index` does so that the first search need not."""

import contextlib
import logging

from semblant.base.errors import InputError, SemblantError
from semblant.components.criterion import LinearCriterion
from semblant.index import approximate, float32, fused_lists, fuser
from semblant.index.scorer import Scorer
from semblant.search.planner import Planner
from semblant.search.searcher import Searcher
from semblant.storage.snapshot import Snapshot
from semblant.storage.workspace import Workspace

# From this many items on, preparing them all is much of a `search` process.
_KEPT_FROM = 512

log = logging.getLogger(__name__)


def prepare(workspace: Workspace) -> None:
    """Measure the default views' scales, and for a large collection write the search cache."""
    with workspace.read() as snapshot:
        views = snapshot.manifest.visible_views
        if not any(view.count and view.origin != "learned" for view in views):
            return
        searcher = Searcher(workspace, snapshot, warns=False)
        try:
            wholes, parts = (_quick(searcher, part=part) for part in (False, True))
            scales = {
                (s.stored.calibration, s.spec): fuser.typical(s)
                for s in wholes
                if not s.stored.scales
            }
            for scorers in (wholes, parts):
                _write_cache(scorers)
            _write_blocks(wholes)
            _write_indexes(searcher)
        except SemblantError as error:  # The images are in the store all the same.
            log.warning("searches are not made ready: %s", error)
            return

    def keep(snapshot: Snapshot) -> None:
        for view in snapshot.manifest.views:
            view.scales |= {
                spec: scale for (tag, spec), scale in scales.items() if tag == view.calibration
            }

    if scales:
        workspace.write(keep)


def _quick(searcher: Searcher, *, part: bool) -> list[Scorer]:
    scorers = searcher.index().metric(searcher.plan({"part": part}).views, None).scorers
    return [scorer for scorer in scorers if isinstance(scorer.criterion, LinearCriterion)]


def _write_cache(scorers: list[Scorer]) -> None:
    if scorers and float32.suits(scorers):
        if fused_lists.suits(scorers):
            fused_lists.opened(scorers)
        elif len(scorers) == 1 and (shortlister := approximate.shortlister_for(scorers[0])):
            approximate.opened(shortlister, scorers[0])
        for scorer in scorers:
            float32.segments_of(scorer)
            scorer.rows.copies()


def _write_blocks(scorers: list[Scorer]) -> None:
    for scorer in scorers if scorers and not float32.suits(scorers) else ():
        for block in scorer.table.blocks() if scorer.stored.count >= _KEPT_FROM else ():
            with contextlib.suppress(ValueError):  # Not all prepared terms can be stored.
                scorer.keep(block)


def _write_indexes(searcher: Searcher) -> None:
    if "trace" not in searcher.registry.defaults.recipes:
        return
    with contextlib.suppress(InputError):  # It has no view to trace by.
        tracing = Planner(searcher.snapshot, searcher.registry, {}).tracing()
        for scorer in searcher.index().metric(tracing.views, None).scorers:
            for block in scorer.files.blocks() if scorer.keeps_blocks else ():
                scorer.keep(block)
