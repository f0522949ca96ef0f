"""Indexing folders in the background, while the page shows how far it has come."""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError

from pydantic import BaseModel, Field

import semblant
from semblant_web.errors import worded
from semblant_web.jobs import Reporter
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

    def __init__(self, site: Site, paths: Sequence[str], *, watch: bool) -> None:
        self._site, self._paths, self._watch = site, paths, watch
        self._stop = threading.Event()
        self.run: IndexRun | None = None
        """The one that is under way, or else the last."""

    def __enter__(self) -> None:
        if self._paths or self._watch:
            self.run = IndexRun(task="Looking for pictures")
            self._site.start(self._index)

    def __exit__(self, *_: object) -> None:
        self._stop.set()

    def _index(self, check: Reporter) -> None:
        def progress(task: str, done: int, total: int) -> None:
            check(task, done, total)
            self.run = IndexRun(task=task, done=done, total=total)

        collection = self._site.collection
        try:
            for report in (
                collection.watch(self._paths, stop=self._stop, progress=progress)
                if self._watch
                else [collection.index(self._paths, progress=progress)]
            ):
                self.run = IndexRun(
                    notes=[*map(semblant.shown, _failures(report) + report.notes())]
                )
        except CancelledError:
            raise
        except Exception as error:
            self.run = IndexRun(error=worded(error))
            log.warning("indexing has stopped: %s", self.run.error)


def _failures(report: semblant.IndexReport) -> list[str]:
    if not report.failed:
        return []
    first, *others = report.failed
    more = f" The terminal lists {len(others):,} more." if others else ""
    return [f"Left out {first.path}: {first.reason}.{more}"]
