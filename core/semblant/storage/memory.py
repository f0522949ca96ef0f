"""A store that lasts as long as the process."""

import bisect
import contextlib
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TypeVar

from semblant.components.store import Snapshot, Transaction

T = TypeVar("T")


@dataclass
class _Values:
    values: dict[str, bytes]
    order: list[str] | None = None
    """The sorted keys, once a listing has needed them."""

    def get(self, key: str) -> bytes | None:
        return self.values.get(key)

    def keys(self, prefix: str) -> Iterator[str]:
        order = self.order = self.order or sorted(self.values)
        start, end = (bisect.bisect_left(order, key) for key in (prefix, prefix + "\uffff"))
        return iter(order[start:end])

    def put(self, key: str, value: bytes) -> None:
        if self.order and key not in self.values:
            bisect.insort(self.order, key)
        self.values[key] = value

    def delete(self, key: str) -> None:
        if self.values.pop(key, None) is not None and self.order:
            del self.order[bisect.bisect_left(self.order, key)]


class Overlay:
    """A `Transaction` that is never committed, over a snapshot."""

    def __init__(self, under: Snapshot) -> None:
        self._under = under
        self._changes: dict[str, bytes | None] = {}

    def get(self, key: str) -> bytes | memoryview | None:
        return self._changes[key] if key in self._changes else self._under.get(key)

    def keys(self, prefix: str) -> Iterator[str]:
        keys = {*self._under.keys(prefix), *(k for k in self._changes if k.startswith(prefix))}
        return iter(sorted(key for key in keys if self._changes.get(key, b"") is not None))

    def put(self, key: str, value: bytes) -> None:
        self._changes[key] = value

    def delete(self, key: str) -> None:
        self._changes[key] = None


class MemoryConnection:
    """A `Connection` to a dictionary. A write changes a copy, so readers need no lock."""

    def __init__(self, values: dict[str, bytes] | None = None) -> None:
        self.values = values or {}
        self._last, self._writing = _Values(self.values), threading.Lock()

    def read(self) -> AbstractContextManager[Snapshot]:
        return contextlib.nullcontext(self._latest())

    def write(self, change: Callable[[Transaction], T]) -> T:
        with self._writing:
            last = self._latest()
            draft = _Values(dict(last.values), last.order and [*last.order])
            result = change(draft)
            self.values, self._last = draft.values, draft
            return result

    def close(self) -> None:
        pass

    def _latest(self) -> _Values:
        if (last := self._last).values is not self.values:
            last = self._last = _Values(self.values)
        return last
