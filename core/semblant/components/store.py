"""A store is an ordered map from keys to bytes, with transactions. Core owns what is in it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import ClassVar, Protocol, TypeVar, runtime_checkable

from semblant.components.component import Component

T = TypeVar("T")


class Snapshot(Protocol):
    """The store at one moment. Keys are short and ASCII; values may die with the snapshot."""

    def get(self, key: str) -> bytes | memoryview | None: ...

    def keys(self, prefix: str) -> Iterator[str]:
        """The keys that start with `prefix`, in order."""


class Transaction(Snapshot, Protocol):
    """A snapshot that sees its own changes."""

    def put(self, key: str, value: bytes) -> None: ...

    def delete(self, key: str) -> None:
        """Remove `key`, if it is there."""


class Connection(Protocol):
    """An open store. Any thread may use it."""

    def read(self) -> AbstractContextManager[Snapshot]: ...

    def write(self, change: Callable[[Transaction], T]) -> T:
        """Commit all that `change` does, or nothing if it raises. It may be called again."""

    def close(self) -> None: ...


@runtime_checkable
class Verifiable(Protocol):
    """A connection may also check the structure of its own files, for `semblant check`."""

    def verify(self) -> list[str]:
        """What is wrong with them, each in a few words."""


class Store(Component):
    """A way to keep a collection in a folder."""

    kind: ClassVar[str] = "store"

    def holds(self, folder: Path) -> bool:
        """Whether `folder` is a store of this kind. This must not create or change anything."""
        raise NotImplementedError("a store defines holds")

    def connect(self, folder: Path) -> Connection:
        """Open the store in `folder`, which exists; an empty folder becomes a new store."""
        raise NotImplementedError("a store defines connect")
