"""Indexing folders in the background, while the page shows how far it has come."""

import logging
from collections.abc import Sequence

from pydantic import BaseModel, Field

import semblant
from semblant_web.jobs import Job, Reporter
from semblant_web.site import Site

log = logging.getLogger("semblant.web")


class IndexRun(BaseModel):
    task: str | None = Field(default=None, description="Null once it has ended.")
    done: int = 0
    total: int = Field(default=0, description="0 if it is not known yet.")
    error: str | None = Field(default=None, description="Why it stopped.")
    notes: list[str] = Field(default=[], description="Sentences on the files that were left out.")

    def caveats(self, indexed: int) -> list[str]:
        """On a search that had so many pictures to look through."""
        searched = f"so the search had only the {indexed:,} indexed so far"
        if self.error:
            return [f"indexing has stopped early, {searched}; run `semblant index`"]
        if self.task:
            progress = f" ({self.done:,} of {self.total:,} pictures)" if self.total else ""
            return [f"indexing is still going on{progress}, {searched}; search again afterwards"]
        return []


class Indexing:
    """It begins when the server does. If that stops first, what has been indexed is kept."""

    def __init__(self, site: Site, paths: Sequence[str]) -> None:
        self._site, self._paths = site, paths
        self._job: Job[list[str]] | None = None

    def __enter__(self) -> None:
        if self._paths:
            self._job = self._site.start(self._index)

    def __exit__(self, *_: object) -> None:
        if self._job:
            self._job.cancel()

    @property
    def run(self) -> IndexRun | None:
        if self._job is None:
            return None
        if progress := self._job.progress:
            return IndexRun(**dict(progress))
        return IndexRun(error=self._job.error, notes=self._job.result or [])

    def _index(self, progress: Reporter) -> list[str]:
        progress("Looking for pictures", 0, 0)
        try:
            report = self._site.collection.index(self._paths, progress=progress)
        except semblant.SemblantError as error:
            log.warning("%s", error)
            raise
        return [*map(semblant.shown, _failures(report) + report.notes())]


def _failures(report: semblant.IndexReport) -> list[str]:
    if not report.failed:
        return []
    first, *others = report.failed
    more = f" The terminal lists {len(others):,} more." if others else ""
    return [f"Left out {first.path}: {first.reason}.{more}"]
