"""Making maps in the background, one at a time, and keeping the last few."""

import hashlib
import threading

from cachetools import LRUCache
from pydantic import BaseModel, Field

import semblant
from semblant_web import ConflictError, Job, MalformedError, NotFoundError, Site

_KEPT = 8


class MapRequest(BaseModel):
    study: str | None = Field(
        default=None, description="Only its items; with no view, its consensus."
    )
    who: str | None = Field(default=None, description="A filter of the subjects' attributes.")
    view: str | None = Field(default=None, description="Null is the default views, fused.")
    mapper: str = "tsne"


class Maps:
    def __init__(self, site: Site) -> None:
        self._site, self._collection = site, site.collection
        self._jobs: LRUCache[str, Job[semblant.Map]] = LRUCache(_KEPT)
        self._lock = threading.Lock()

    def start(self, asked: MapRequest) -> str:
        """The map's key. It is made again only if the collection or the study has changed."""
        if asked.who and asked.study is None:
            raise MalformedError("`who` filters a study's subjects; give `study` too")
        study = (
            None
            if asked.study is None
            else self._collection.studies.get(asked.study, who=asked.who or None)
        )
        content = asked, self._site.gallery.revision(), study and study.records()
        key = hashlib.sha256(repr(content).encode()).hexdigest()[:16]
        views = [asked.view] if asked.view else []
        with self._lock:
            if key not in self._jobs or self._jobs[key].has_failed:
                for job in [*self._jobs.values()]:
                    job.cancel()
                self._jobs[key] = self._site.start(
                    lambda progress: self._collection.map(
                        study, views=views, mapper=asked.mapper, progress=progress
                    )
                )
        return key

    def job(self, key: str) -> Job[semblant.Map]:
        with self._lock:
            if key not in self._jobs:
                raise NotFoundError("the server no longer has that map; ask for it again")
            return self._jobs[key]

    def finished(self, key: str, colour_by: str | None) -> semblant.Map:
        if (found := self.job(key).result) is None:
            raise ConflictError("that map is not finished; wait for it")
        return found if colour_by is None else found.coloured(colour_by)
