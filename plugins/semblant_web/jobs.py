"""Long work in the background, whose progress the page asks for."""

import secrets
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Generic, TypeAlias, TypeVar

from pydantic import BaseModel, Field

from semblant_web.errors import worded

T = TypeVar("T")
Reporter: TypeAlias = Callable[[str, int, int], None]

# Quick work is then answered by the request that started it.
_REPLY_WAIT = 0.5


class Progress(BaseModel):
    task: str = "Waiting"
    done: int = 0
    total: int = 0


class JobStatus(BaseModel):
    job: str | None = Field(default=None, description="Its key, for `/api/jobs`.")
    progress: Progress | None = Field(default=None, description="Null unless it is under way.")
    error: str | None = Field(default=None, description="Why it failed.")


class Job(Generic[T]):
    """It starts at once. When `progress` has become None, there is a `result` or an `error`."""

    def __init__(self, work: Callable[[Reporter], T]) -> None:
        self.progress: Progress | None = Progress()
        self.result: T | None = None
        self.error: str | None = None
        self.key, self.watchers = secrets.token_hex(8), 0
        self._cancelled = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(work,))
        self._thread.start()

    @property
    def has_failed(self) -> bool:
        """Whether it has no result, and is not going to have one."""
        return self.result is None and (self.progress is None or self._cancelled.is_set())

    @property
    def was_cancelled(self) -> bool:
        """Whether it was given up before it had a result."""
        return self.result is None and self._cancelled.is_set()

    def status(self, seconds: float = _REPLY_WAIT) -> JobStatus:
        """After waiting so many seconds for its end. Read it before `result`."""
        self.wait(seconds)
        return JobStatus(job=self.key, progress=self.progress, error=self.error)

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def cancel(self) -> None:
        """It gives up at its next step."""
        self._cancelled.set()

    def cancel_if_unwatched(self) -> None:
        if self.progress and not self.watchers:
            self.cancel()

    def _run(self, work: Callable[[Reporter], T]) -> None:
        try:
            self.result = work(self._report)
        except CancelledError:
            self.error = "it was stopped before its end; ask again"
        except Exception as error:
            self.error = worded(error)
        finally:
            self.progress = None

    def _report(self, task: str, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        self.progress = Progress(task=task, done=done, total=total)
