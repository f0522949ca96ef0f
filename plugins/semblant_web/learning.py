"""Learning a view in the background, one at a time, and remembering how it went."""

import functools
import itertools
import logging
import re
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

from pydantic import BaseModel, Field

import semblant

_SHELF = "web/learned"

log = logging.getLogger("semblant.web")


class Progress(BaseModel):
    task: str = "Waiting"
    done: int = 0
    total: int = 0


class Outcome(BaseModel):
    view: str
    subjects: int
    figures: list[dict[str, str | float | None]]
    helped: bool | None = Field(description="On held-out images; null if there were too few.")


class Learned(BaseModel):
    view: str
    out_of_date: bool | None = Field(description="Whether the study has changed; null if unknown.")


class Status(BaseModel):
    progress: Progress | None = Field(description="Null unless it is being learned now.")
    error: str | None = Field(description="Why the last attempt failed.")
    outcome: Outcome | None = Field(description="Of the last success, while its view is there.")
    views: list[Learned] = Field(description="All that were learned from the study, here or not.")


class Learning:
    def __init__(self, collection: semblant.Collection) -> None:
        self._collection = collection
        self._pool = ThreadPoolExecutor(1, "learning")
        self._running: dict[str, Progress] = {}
        self._errors: dict[str, str] = {}
        self._starting = threading.Lock()
        self._stopped = threading.Event()

    def start(self, study: str) -> None:
        """Unless it is under way. The view that was last learned from `study` here is replaced."""
        with self._starting:
            if study not in self._running:
                self._errors.pop(study, None)
                self._running[study] = Progress()
                self._pool.submit(self._run, study)

    def status(self, study: str) -> Status:
        # Progress is read first: once it has gone, the error or the outcome is there.
        progress = self._running.get(study)
        error, outcome = self._errors.get(study), self._last(study)
        studies = self._collection.studies
        views = [Learned(**row) for row in studies.learned(study)] if study in studies else []
        return Status(progress=progress, error=error, outcome=outcome, views=views)

    def forget(self, study: str) -> None:
        self._errors.pop(study, None)
        self._collection.records.remove(_SHELF, study)

    def stop(self) -> None:
        """Give up at the next step, and wait for that, so that the collection can be closed."""
        self._stopped.set()
        self._pool.shutdown(cancel_futures=True)

    def _run(self, study: str) -> None:
        try:
            self._learn(study)
        except (semblant.SemblantError, CancelledError) as error:
            self._errors[study] = semblant.shown(error)
        except Exception:  # A pool would keep it from everyone.
            log.exception("learning from %s failed", study)
            self._errors[study] = "learning failed; run `semblant learn` to see why"
        finally:
            del self._running[study]

    def _learn(self, study: str) -> None:
        last = self._last(study)
        learned = self._collection.learn(
            study,
            last.view if last else self._free_name(study),
            replace=last is not None,
            progress=functools.partial(self._report, study),
        )
        outcome = Outcome.model_validate(learned, from_attributes=True)
        self._collection.records.put(_SHELF, study, outcome.model_dump(mode="json"))

    def _report(self, study: str, task: str, done: int, total: int) -> None:
        if self._stopped.is_set():
            raise CancelledError("the server was stopped; learn again")
        self._running[study] = Progress(task=task, done=done, total=total)

    def _last(self, study: str) -> Outcome | None:
        held = self._collection.records.get(_SHELF, study)
        return Outcome(**held) if held and held["view"] in self._views() else None

    def _free_name(self, study: str) -> str:
        name = "-".join(["learned", *re.findall(r"[a-z0-9]+", study.lower())[:4]])
        names = itertools.chain([name], (f"{name}-{count}" for count in itertools.count(2)))
        taken = self._views()
        return next(name for name in names if name not in taken)

    def _views(self) -> set[str]:
        return {view["name"] for view in self._collection.info().views}
