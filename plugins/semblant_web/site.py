"""What the routes of one server work with."""

import asyncio
import contextlib
import functools
import secrets
import threading
import time
import weakref
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from typing import Annotated, Any, TypeVar, cast

from cachetools import TTLCache
from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

import semblant
from semblant_drawing import Gallery
from semblant_web import browsing, overview
from semblant_web.browsing import MOST_SELECTED, GridFilter
from semblant_web.jobs import Job, Reporter
from semblant_web.pictures import Pictures
from semblant_web.recent import Recent

T = TypeVar("T")

MAX_UPLOAD = 32_000_000
# More would finish no sooner, and would slow down the saving of people's moves.
_SEARCHES_AT_ONCE = 2
# An answer can also depend on files, which go away and come back unknown to the collection.
_ANSWERS_KEPT, _SECONDS_KEPT = 256, 600


class Site:
    def __init__(self, collection: semblant.Collection, max_upload: int = MAX_UPLOAD) -> None:
        # Its own gallery, as the plugin that adds `collection.gallery` may be disabled.
        self.collection, self.gallery = collection, Gallery(collection)
        self.pictures, self.key = Pictures(self.gallery), secrets.token_hex(4)
        self.services: dict[type, Any] = {}
        self.uploads = Recent[tuple[bytes, tuple[int, int]]](
            "the dropped picture; drop it again", 8 * max_upload, lambda kept: len(kept[0])
        )
        self.selections = Recent[list[int]]("that selection; make it again", 2 * MOST_SELECTED, len)
        self.searching = asyncio.Semaphore(_SEARCHES_AT_ONCE)
        self.jobs = weakref.WeakValueDictionary[str, Job[Any]]()
        self.writing = set[Request]()
        """The requests under way that may change the store, or move files."""
        self._entered, self._leaving = contextlib.ExitStack(), threading.Lock()
        self._answers = TTLCache[Hashable, Any](_ANSWERS_KEPT, _SECONDS_KEPT)
        self._asking = weakref.WeakValueDictionary[Hashable, asyncio.Lock]()
        self._overview = functools.lru_cache(1)(
            functools.partial(overview.of, collection, max_upload)
        )
        # The grid asks again for each page.
        self._numbers = functools.lru_cache(4)(
            lambda asked, revision: browsing.numbers(collection, self.selections, asked)
        )

    def overview(self) -> overview.Overview:
        return self._overview(self.gallery.revision())

    def numbers(self, asked: GridFilter) -> list[int]:
        """Of the items that a filter leaves, in the order of its selection or else as added."""
        return self._numbers(asked, self.gallery.revision())

    def start(self, work: Callable[[Reporter], T]) -> Job[T]:
        """Run `work(progress)` in a thread, which is stopped when the server is."""
        job = Job(work)
        self.jobs[job.key] = job
        return job

    async def answer(self, request: Request, question: Hashable, work: Callable[[], T]) -> T:
        """What slow `work` gives, kept by `question` until the collection changes.

        It waits its turn among the searches. Clients that ask the same at once share the work, and
        one that has left by its turn gets none.
        """
        self.writing.discard(request)
        key = await run_in_threadpool(self.gallery.revision), question
        async with self._asking.setdefault(key, asyncio.Lock()):
            if (answer := self._answers.get(key)) is None:
                async with self.searching:
                    if await request.is_disconnected():
                        raise ClientDisconnect
                    answer = self._answers[key] = await run_in_threadpool(work)
            return cast(T, answer)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """No job outlasts it, so the collection can then be closed."""
        try:
            for each in self.services.values():
                if isinstance(each, contextlib.AbstractContextManager):
                    self._entered.enter_context(each)
            yield
        finally:
            self.stop()

    def stop(self, patience: float | None = None) -> None:
        """Leave the services, cancel the jobs, and wait for those: for so many seconds, if given."""
        deadline, jobs = time.monotonic() + (patience or 0), [*self.jobs.values()]
        for job in jobs:
            job.cancel()
        with self._leaving:
            self._entered.close()
        for job in jobs:
            job.wait(patience and max(0, deadline - time.monotonic()))


async def _site(request: Request) -> Site:
    return cast(Site, request.app.state.site)


SiteDep = Annotated[Site, Depends(_site)]


async def note_writing(site: SiteDep, request: Request) -> AsyncIterator[None]:
    """A dependency of every route, so that a server that is stopped knows what to wait for."""
    if request.method not in ("GET", "HEAD"):
        site.writing.add(request)
    try:
        yield
    finally:
        site.writing.discard(request)


def service(kind: type) -> Any:
    """In `Annotated[Kind, service(Kind)]`, it gives a route the service of that class."""

    async def find(site: SiteDep) -> object:
        return site.services[kind]

    return Depends(find)
