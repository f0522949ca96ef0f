"""Indexing folders in the background, while the page shows how far it has come."""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError

from pydantic import BaseModel, Field

import semblant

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
    def __init__(self, collection: semblant.Collection, paths: Sequence[str]) -> None:
        self.run = IndexRun(task="Looking for pictures") if paths else None
        self._collection, self._paths = collection, paths
        self._thread = threading.Thread(target=self._index, name="indexing")
        self._stopped = threading.Event()

    def start(self) -> None:
        if self._paths:
            self._thread.start()

    def stop(self) -> None:
        """Give up at the next picture, and wait for that. What has been indexed is kept."""
        self._stopped.set()
        if self._thread.is_alive():
            self._thread.join()

    def _index(self) -> None:
        try:
            report = self._collection.index(self._paths, progress=self._report)
        except CancelledError:
            self.run = None
        except semblant.SemblantError as error:
            log.warning("%s", error)
            self.run = IndexRun(error=semblant.shown(error))
        except Exception:
            log.exception("indexing failed")
            self.run = IndexRun(error="indexing failed; run `semblant index` to see why")
        else:
            self.run = IndexRun(notes=[*map(semblant.shown, _failures(report) + report.notes())])

    def _report(self, task: str, done: int, total: int) -> None:
        if self._stopped.is_set():
            raise CancelledError
        self.run = IndexRun(task=task, done=done, total=total)


def _failures(report: semblant.IndexReport) -> list[str]:
    if not report.failed:
        return []
    first, *others = report.failed
    more = f" The terminal lists {len(others):,} more." if others else ""
    return [f"Left out {first.path}: {first.reason}.{more}"]
