"""Learning a view in the background, one at a time, and remembering how it went."""

import functools
import itertools
import re
import threading
from typing import Annotated

from pydantic import BaseModel, Field

from semblant_web import ConflictError, Job, JobStatus, Reporter, Site, service

_NAMESPACE = "web/learned"


class Outcome(BaseModel):
    view: str
    subjects: int
    who: str = Field(default="", description="The filter that chose them, if any.")
    figures: list[dict[str, str | float | None]]
    helped: bool | None = Field(description="On held-out images; null if they cannot tell.")


class Learned(BaseModel):
    view: str
    out_of_date: bool | None = Field(description="Whether the study has changed; null if unknown.")


class Status(JobStatus):
    outcome: Outcome | None = Field(description="Of the last success, while its view is there.")
    views: list[Learned] = Field(description="All that were learned from the study, here or not.")


class Learning:
    def __init__(self, site: Site) -> None:
        self._site, self._collection = site, site.collection
        self._jobs: dict[str, Job[None]] = {}
        self._filters: dict[str, str] = {}
        self._starting, self._turn = threading.Lock(), threading.Lock()

    def start(self, study: str, who: str) -> None:
        """Unless it is under way. The view that was last learned from `study` here is replaced."""
        with self._starting:
            if not (study in self._jobs and self._jobs[study].progress):
                self._filters[study] = who
                self._jobs[study] = self._site.start(functools.partial(self._learn, study, who))
            elif self._filters[study] != who:
                raise ConflictError("a view is being learned from other subjects; wait for that")

    def status(self, study: str) -> Status:
        job, studies = self._jobs.get(study), self._collection.studies
        # Progress is read first: once it has gone, the error or the outcome is there.
        so_far = job.status(0) if job else JobStatus()
        views = [Learned(**row) for row in studies.learned(study)] if study in studies else []
        return Status(**dict(so_far), outcome=self._last(study), views=views)

    def forget(self, study: str) -> None:
        """Learning that is under way is given up, so that a later study of this name has none."""
        if job := self._jobs.get(study):
            job.cancel()
            job.wait()
            self._jobs.pop(study, None)
        self._collection.records.remove(_NAMESPACE, study)

    def _learn(self, study: str, who: str, report: Reporter) -> None:
        with self._turn:
            report("Starting", 0, 0)
            last = self._last(study)
            view = last.view if last else self._free_name(study)
            chosen = self._collection.studies.get(study, who=who or None)
            learned = self._collection.learn(chosen, view, replace=bool(last), progress=report)
            outcome = Outcome.model_validate(learned, from_attributes=True)
            outcome.who = who
            self._collection.records.put(_NAMESPACE, study, outcome.model_dump(mode="json"))

    def _last(self, study: str) -> Outcome | None:
        held = self._collection.records.get(_NAMESPACE, study)
        return Outcome(**held) if held and held["view"] in self._views() else None

    def _free_name(self, study: str) -> str:
        name = "-".join(["learned", *re.findall(r"[a-z0-9]+", study.lower())[:4]])
        names = itertools.chain([name], (f"{name}-{count}" for count in itertools.count(2)))
        taken = self._views()
        return next(name for name in names if name not in taken)

    def _views(self) -> set[str]:
        return {view["name"] for view in self._collection.info().views}


LearningDep = Annotated[Learning, service(Learning)]
