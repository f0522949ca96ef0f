import contextlib
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from semblant import Connection, Snapshot, Store, Transaction

T = TypeVar("T")

_FILE = "semblant.sqlite"


class Sqlite(Store):
    """One table in SQLite. Its write-ahead log lets readers work while a writer writes."""

    def holds(self, folder: Path) -> bool:
        return (folder / _FILE).is_file()

    def connect(self, folder: Path) -> Connection:
        with contextlib.closing(sqlite3.connect(folder / _FILE)) as database:
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("CREATE TABLE IF NOT EXISTS map (key TEXT PRIMARY KEY, value BLOB)")
        return _Connection(folder / _FILE)


@dataclass(frozen=True)
class _Transaction:
    database: sqlite3.Connection

    def get(self, key: str) -> bytes | None:
        row = self.database.execute("SELECT value FROM map WHERE key = ?", [key]).fetchone()
        return None if row is None else bytes(row[0])

    def keys(self, prefix: str) -> Iterator[str]:
        query = "SELECT key FROM map WHERE key >= ? AND key < ? ORDER BY key"
        return (key for [key] in self.database.execute(query, [prefix, f"{prefix}\x80"]).fetchall())

    def put(self, key: str, value: bytes) -> None:
        self.database.execute("REPLACE INTO map VALUES (?, ?)", [key, value])

    def delete(self, key: str) -> None:
        self.database.execute("DELETE FROM map WHERE key = ?", [key])


@dataclass(frozen=True)
class _Connection:
    """Each transaction opens the file for itself, so threads share nothing."""

    file: Path

    def read(self) -> contextlib.AbstractContextManager[Snapshot]:
        return self._begin("DEFERRED")

    def write(self, change: Callable[[Transaction], T]) -> T:
        with self._begin("IMMEDIATE") as transaction:
            return change(transaction)

    def close(self) -> None:
        """Nothing stays open between transactions."""

    @contextlib.contextmanager
    def _begin(self, mode: str) -> Iterator[_Transaction]:
        with contextlib.closing(sqlite3.connect(self.file, timeout=600)) as database, database:
            database.execute(f"BEGIN {mode}")
            database.execute("SELECT 1 FROM map LIMIT 1")  # A snapshot starts at its first read.
            yield _Transaction(database)
