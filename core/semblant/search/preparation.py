"""Work that `index` does so that the first search need not."""

import contextlib
import logging

from semblant.components import first_stage
from semblant.components.criterion import LinearCriterion
from semblant.scoring.retrieval import suits_float32
from semblant.scoring.scorer import Scorer
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.errors import InputError, PluginError, SemblantError, blame

# From this many items on, preparing them all is much of a `search` process.
_KEPT_FROM = 512

log = logging.getLogger(__name__)


def prepare(workspace: Workspace) -> None:
    """Measure the default views' scales, and for a large collection write the search cache."""
    with workspace.read() as snapshot:
        views = snapshot.manifest.visible_views
        if not any(view.count and view.origin != "learned" for view in views):
            return
        snapshot = CollectionSnapshot(workspace, snapshot.kv, warns=False)
        try:
            wholes, parts = (_quick(snapshot, part=part) for part in (False, True))
            scales = {
                (s.stored.calibration, s.spec): s.typical for s in wholes if not s.stored.scales
            }
            for scorers in filter(suits_float32, (wholes, parts)):
                _write_segments(scorers)
            _write_blocks(wholes)
            _write_indexes(snapshot)
            for _, stage in first_stage.available(workspace.registry):
                with blame(stage):
                    stage.prepare(snapshot)
        except SemblantError as error:  # The images are in the store all the same.
            log.warning("searches are not made ready: %s", error)
            return

    def keep(snapshot: StoreSnapshot) -> None:
        for view in snapshot.manifest.views:
            view.scales |= {
                spec: scale for (tag, spec), scale in scales.items() if tag == view.calibration
            }

    if scales:
        workspace.write(keep)


def _quick(snapshot: CollectionSnapshot, *, part: bool) -> list[Scorer]:
    scorers = snapshot.index().metric(snapshot.plan({"part": part}).views, None).scorers
    return [scorer for scorer in scorers if isinstance(scorer.criterion, LinearCriterion)]


def _write_segments(scorers: list[Scorer]) -> None:
    from semblant.scoring import float32

    for scorer in scorers:
        float32.segments_of(scorer)


def _write_blocks(scorers: list[Scorer]) -> None:
    for scorer in scorers if not suits_float32(scorers) else ():
        for block in scorer.table.blocks() if scorer.stored.count >= _KEPT_FROM else ():
            with contextlib.suppress(ValueError):  # Not all prepared terms can be stored.
                scorer.keep(block)


def _write_indexes(snapshot: CollectionSnapshot) -> None:
    """Those of the views that a promoter searches, which are there even if it waits to be asked."""
    with contextlib.suppress(InputError, PluginError):  # There is no such view, or no promoter.
        tracing = snapshot.plan({"trace": True}).tracing
        for scorer in snapshot.index().metric(tracing.views if tracing else (), None).scorers:
            for block in scorer.files.blocks() if scorer.keeps_blocks else ():
                scorer.keep(block)
