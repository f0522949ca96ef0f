"""Work that `index` does so that the first search need not."""

import logging

from semblant.components.criterion import LinearCriterion
from semblant.errors import SemblantError
from semblant.ranking import approximate, fusion, rough
from semblant.ranking.reading import Reading
from semblant.ranking.scorer import Scorer
from semblant.storage.contents import Contents
from semblant.workspace import Workspace

log = logging.getLogger(__name__)


def prepare(workspace: Workspace) -> None:
    """Measure the default views' scales, and for a large collection write the search cache."""
    with workspace.read() as contents:
        views = contents.manifest.visible_views
        if not any(view.count and view.origin != "learned" for view in views):
            return
        reading = Reading(workspace, contents)
        try:
            wholes, parts = (_quick(reading, part=part) for part in (False, True))
            scales = {
                (s.stored.calibration, s.spec): fusion.typical(s)
                for s in wholes
                if not s.stored.scales
            }
            for scorers in (wholes, parts):
                _write_cache(scorers)
        except SemblantError as error:  # The images are in the store all the same.
            log.warning("searches are not made ready: %s", error)
            return

    def keep(contents: Contents) -> None:
        for view in contents.manifest.views:
            view.scales |= {
                spec: scale for (tag, spec), scale in scales.items() if tag == view.calibration
            }

    if scales:
        workspace.write(keep)


def _quick(reading: Reading, *, part: bool) -> list[Scorer]:
    return [
        s for s in reading.ranker((), part=part).scorers if isinstance(s.criterion, LinearCriterion)
    ]


def _write_cache(scorers: list[Scorer]) -> None:
    if scorers and rough.suits(scorers):
        if shortlister := approximate.shortlister_for(scorers):
            approximate.opened(shortlister, scorers[0])
        for scorer in scorers:
            rough.slabs_of(scorer)
