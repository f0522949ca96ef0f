"""What every operation on a collection works with: its store, its registry and its cache."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from semblant.components.store import Connection, Transaction
from semblant.images.reader import Decoding, Reader
from semblant.plugins.registry import Registry
from semblant.storage.cache import Cache
from semblant.storage.cache_folder import CacheFolder
from semblant.storage.manifest import FORMAT
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.sources import Sources
from semblant.utils.errors import StoreError, blame
from semblant.utils.reports import Progress, quiet

S = TypeVar("S", bound=StoreSnapshot)
T = TypeVar("T")


@dataclass
class Workspace:
    connection: Connection | None
    path: Path | None
    registry: Registry
    max_pixels: int
    cache: Cache = field(default_factory=Cache)
    public_snapshot: type[StoreSnapshot] = StoreSnapshot
    """What hooks are handed."""
    progress: Progress = quiet
    """That of the indexes, after a write that has none of its own."""
    batches: list[object] = field(default_factory=list)
    """While any is open, writes leave the indexes to its end."""

    def __post_init__(self) -> None:
        self.files = CacheFolder(self.path)
        self.sources = Sources(self.registry)

    def read(self) -> contextlib.AbstractContextManager[StoreSnapshot]:
        return self.read_as(StoreSnapshot)

    def write(self, change: Callable[[StoreSnapshot], T]) -> T:
        """Commit all of `change` or none. It may be run again, so it must change nothing else."""
        return self.write_as(StoreSnapshot, change)

    @contextlib.contextmanager
    def read_as(self, kind: type[S]) -> Iterator[S]:
        with self._connected().read() as kv:
            yield kind(self, kv)

    def write_as(self, kind: type[S], change: Callable[[S], T]) -> T:
        def run(transaction: Transaction) -> T:
            snapshot = self._begin(kind, transaction)
            result = change(snapshot)
            snapshot.manifest.save(transaction)
            self._announce(snapshot)
            for owner, listener in self.registry.implementations("before_commit"):
                with blame(f"before_commit of {owner}"):
                    listener(snapshot=snapshot)
            return result

        return self._connected().write(run)

    def reader(self, decoding: Decoding) -> Reader:
        return Reader.of(self.registry, decoding, self.max_pixels)

    def close(self) -> None:
        connection, self.connection, self.cache = self.connection, None, Cache()
        self.files.close()
        if connection is not None:
            connection.close()

    def _begin(self, kind: type[S], transaction: Transaction) -> S:
        snapshot = kind(self, transaction)
        snapshot.is_writable = True
        if snapshot.manifest.format < FORMAT:
            from semblant.storage.migrations.to_format_3 import migrate

            migrate(snapshot)
        return snapshot

    def _announce(self, written: StoreSnapshot) -> None:
        """Tell plugins what a transaction has done to the items, before it is committed."""
        listeners, before = self.registry.implementations("items_changed"), written.items.before
        if not (listeners and before):
            return
        from semblant.storage.events import events

        if happened := events(before, {i.number: i for i in written.items.get([*before])}):
            snapshot = self._begin(self.public_snapshot, written.transaction)
            for owner, listener in listeners:
                with blame(f"items_changed of {owner}"):
                    listener(snapshot=snapshot, events=happened)
            snapshot.manifest.save(written.transaction)

    def _connected(self) -> Connection:
        if self.connection is None:
            raise StoreError("the collection has been closed; open it again")
        return self.connection
