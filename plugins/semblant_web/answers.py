"""Slow answers, such as hits: each is worked out once, in turn, and only if it is still wanted."""

import asyncio
import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from cachetools import TTLCache
from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

import semblant

T = TypeVar("T")

_KEPT = 256
# An answer can also depend on files, which go away and come back unknown to the collection.
_SECONDS_KEPT = 600


class Answers:
    """For the event loop's thread. The work itself is done in others."""

    def __init__(self, gallery: semblant.Gallery, turns: asyncio.Semaphore) -> None:
        self._gallery, self._turns = gallery, turns
        self._kept: TTLCache[Hashable, Any] = TTLCache(_KEPT, _SECONDS_KEPT)
        self._locks: weakref.WeakValueDictionary[Hashable, asyncio.Lock]
        self._locks = weakref.WeakValueDictionary()

    async def get(self, request: Request, question: Hashable, work: Callable[[], T]) -> T:
        """What `work` gives for the collection as it is now. `question` must say what it depends on.

        Clients that ask the same at once share the work. One that has left by its turn gets none.
        """
        key = await run_in_threadpool(self._gallery.revision), question
        async with self._locks.setdefault(key, asyncio.Lock()):
            if (answer := self._kept.get(key)) is None:
                async with self._turns:
                    if await request.is_disconnected():
                        raise ClientDisconnect
                    answer = self._kept[key] = await run_in_threadpool(work)
            return cast(T, answer)
