"""A store that lasts as long as the process."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TypeVar

from semblant.components.store import Snapshot, Transaction

T = TypeVar("T")


@dataclass(frozen=True)
class _Values:
    values: dict[str, bytes]

    def get(self, key: str) -> bytes | None:
        return self.values.get(key)

    def keys(self, prefix: str) -> Iterator[str]:
        return iter(sorted(key for key in self.values if key.startswith(prefix)))

    def put(self, key: str, value: bytes) -> None:
        self.values[key] = value

    def delete(self, key: str) -> None:
        self.values.pop(key, None)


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
        self._writing = threading.Lock()

    def read(self) -> AbstractContextManager[Snapshot]:
        return contextlib.nullcontext(_Values(self.values))

    def write(self, change: Callable[[Transaction], T]) -> T:
        with self._writing:
            draft = _Values(dict(self.values))
            result = change(draft)
            self.values = draft.values
            return result

    def close(self) -> None:
        pass
