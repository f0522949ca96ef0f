"""The search for duplicates, in the background, and the one way to act on what it found."""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path

from semblant_duplicates.web.review import Review
from semblant_web import ConflictError, Job, Reporter, Site


class Cleanup:
    """Copies go to `aside`, or else beside the store. No request can name a folder."""

    def __init__(self, site: Site, aside: Path | None = None) -> None:
        self.job: Job[Review] | None = None
        self.keep = "best"
        self._site, self._aside = site, aside and aside.absolute()
        self._revision = ""
        self._lock = threading.Lock()

    @property
    def is_stale(self) -> bool:
        """Whether anything but the owner's own clean-up has changed the collection since the search."""
        return self._revision != self._site.gallery.revision()

    def search(self, keep: str) -> None:
        def work(progress: Reporter) -> Review:
            found = self._site.collection.duplicates(keep=keep, progress=progress)
            return Review(self._site, found, self._aside or found.aside(), keep)

        with self._lock:
            if self.job is not None:
                self.job.cancel()
                self.job.wait()
            self.keep, self._revision = keep, self._site.gallery.revision()
            self.job = self._site.start(work)

    def review(self, key: str) -> Review:
        if self.job is None or self.job.result is None or self.job.result.key != key:
            raise ConflictError("those groups are from an earlier search; reload the page")
        return self.job.result

    @contextlib.contextmanager
    def acting(self, key: str) -> Iterator[Review]:
        """One at a time, or two tabs could each move the copy that the other keeps."""
        with self._lock:
            was_stale = self.is_stale
            yield self.review(key)
            if not was_stale:
                self._revision = self._site.gallery.revision()
