"""What a write does after its commit, so that no search has to."""

import contextlib
import logging
from collections.abc import Iterator

from semblant.components.criterion import LinearCriterion
from semblant.components.stages import first_stages
from semblant.scoring.scorer import Scorer
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.cache_folder import reporting
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.errors import SemblantError, blame
from semblant.utils.reports import Progress, quiet

# For so many items, preparing their models is much of a search. More are left to a first stage.
_KEPT_FROM, _KEPT_BELOW = 512, 8192

log = logging.getLogger(__name__)


def prepare(workspace: Workspace, progress: Progress) -> None:
    """Measure the default views' scales, and write all of the search cache."""
    scales = {}
    with workspace.read_as(CollectionSnapshot) as snapshot, _only_warning():
        if any(v.count and v.origin != "learned" for v in snapshot.manifest.visible_views):
            scorers = snapshot.metric_of(snapshot.plan({"trace": False}, warns=False)).scorers
            linear = [s for s in scorers if isinstance(s.criterion, LinearCriterion)]
            scales = {
                (s.stored.calibration, s.spec): s.typical for s in linear if not s.stored.scales
            }
            _write_blocks(linear)

    def keep(snapshot: StoreSnapshot) -> None:
        for view in snapshot.manifest.views:
            view.scales |= {
                spec: scale for (tag, spec), scale in scales.items() if tag == view.calibration
            }

    if scales:
        workspace.write(keep)
    update_indexes(workspace, progress)


def update_indexes(workspace: Workspace, progress: Progress) -> None:
    if workspace.batches:
        return
    shown = workspace.progress if progress is quiet else progress
    with workspace.read_as(CollectionSnapshot) as snapshot, reporting(shown):
        for _, stage in first_stages(snapshot.registry) if len(snapshot) else ():
            with _only_warning(), blame(stage):
                stage.prepare(snapshot)
        for _, update in snapshot.registry.implementations("update_indexes"):
            update(snapshot=snapshot)


@contextlib.contextmanager
def _only_warning() -> Iterator[None]:
    try:
        yield
    except SemblantError as error:  # The images are in the store all the same.
        log.warning("searches are not made ready: %s", error)


def _write_blocks(linear: list[Scorer]) -> None:
    for scorer in linear:
        for block in (
            scorer.table.blocks() if _KEPT_FROM <= scorer.stored.count < _KEPT_BELOW else ()
        ):
            with contextlib.suppress(ValueError):  # Not all prepared terms can be stored.
                scorer.keep(block)
