"""Supplied vectors, users' fields and plugins' item data: what is kept for a picture's return.

A file cannot give these again. So when a picture leaves or is edited, its rows are retained under
its digest, and a `History` says how to recognize it.
"""

import dataclasses
import functools
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from semblant.storage import codec
from semblant.storage.fields.tables import VALUE
from semblant.storage.items import NO_FOLDER, Item
from semblant.storage.manifest import StoredData
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.table import BlockTable
from semblant.storage.twins import Marks
from semblant.utils import arrays, values
from semblant.utils.arrays import Array, Arrays
from semblant.utils.reports import counted
from semblant.utils.values import Value

HISTORIES = "history/"


@dataclass
class History:
    """What is remembered of a picture that was edited or has left."""

    number: int
    id: str
    digests: list[bytes]
    """Each content that the picture has had, the latest last."""
    path: str = ""
    modified: int = 0
    inode: int = 0
    is_doubtful: bool = False
    """Whether what passed for an edit may have been another picture."""
    heir: int | None = None
    """The exact copy that stands in for it while it is away."""
    lent: list[str] = dataclasses.field(default_factory=list)
    """The tables in which the heir's row is really this picture's."""

    @classmethod
    def load(cls, snapshot: StoreSnapshot, number: int | str) -> "History":
        stored = codec.from_json(snapshot.kv.get(f"{HISTORIES}{number}"))
        return cls(**stored | {"digests": [*map(bytes.fromhex, stored["digests"])]})

    def marks(self, *, is_strict: bool = False) -> Marks:
        return Marks(self.path or self.id, self.modified, self.inode, is_strict)

    def add(self, digest: bytes) -> None:
        self.digests = [*(known for known in self.digests if known != digest), digest]


class Departed(NamedTuple):
    """A picture that has left, by its last id and path, and what waits for it."""

    number: int
    id: str
    path: str
    fields: dict[str, Value]
    data: list[str]
    """The namespaces that have item data of it."""

    @staticmethod
    def notes(count: int) -> list[str]:
        """What a report says if so many pictures' fields are waiting."""
        note = (
            f"The fields of {counted(count, 'picture that has', 'pictures that have')} left are kept. "
            "`semblant fields list --waiting` shows them, and `semblant fields remove --waiting` "
            "deletes them."
        )
        return [note] if count else []


@dataclass
class UserTable:
    """A table whose rows follow their pictures, and the rows that are retained from it."""

    snapshot: StoreSnapshot
    kind: Literal["view", "field", "plugin"]
    name: str
    """How its keys start."""
    title: str
    table: BlockTable
    put: Callable[[Array, Arrays], object]
    delete: Callable[[Array], object]
    is_item_data: bool = False

    @classmethod
    def of_plugin(cls, snapshot: StoreSnapshot, stored: StoredData) -> "UserTable":
        rows, name = snapshot.data_table(stored), f"data/{stored.key}"
        title, is_data = stored.namespace, not stored.holds_links
        return cls(snapshot, "plugin", name, title, rows, rows.put, rows.delete, is_data)

    @functools.cached_property
    def retained(self) -> defaultdict[int, set[bytes]]:
        """For each item's number, the digests under which it has a retained row."""
        found = defaultdict(set)
        for key in self.snapshot.kv.keys(f"{self.name}/retained/"):
            *_, digest, number = key.split("/")
            found[int(number)].add(bytes.fromhex(digest))
        return found

    def follows(self, item: Item) -> bool:
        """An item with no file is added again together with its vectors and fields."""
        return self.kind == "plugin" or item.folder != NO_FOLDER

    def live(self, numbers: Collection[int]) -> dict[int, Arrays]:
        """The rows that items have now, as copies."""
        held, rows = self.table.get(np.array([*numbers]))
        packed = (codec.pack(arrays.take(rows, slice(n, n + 1))) for n in range(len(held)))
        return dict(zip(held.tolist(), map(codec.unpack, packed), strict=True))

    def store(self, rows: Mapping[int, Arrays]) -> None:
        if rows:
            self.put(np.array([*rows]), arrays.concatenate([*rows.values()]))

    def retain(self, number: int, digest: bytes, row: Arrays) -> None:
        self.snapshot.transaction.put(self._key(number, digest), codec.pack(row))
        self.retained[number].add(digest)

    def row(self, history: History, digest: bytes | None = None) -> Arrays | None:
        """The row that was retained under a digest, by default the picture's last."""
        digest = digest or history.digests[-1]
        if digest not in self.retained.get(history.number, ()):
            return None
        value = self.snapshot.kv.get(self._key(history.number, digest))
        return codec.unpack(bytes(value or b""), verify=True)

    def drop(self, number: int, digest: bytes | None = None) -> None:
        """The row under one digest, or all."""
        for dropped in [digest] if digest else list(self.retained[number]):
            self.snapshot.transaction.delete(self._key(number, dropped))
            self.retained[number].discard(dropped)

    def _key(self, number: int, digest: bytes) -> str:
        return f"{self.name}/retained/{digest.hex()}/{number}"


class Retained:
    """The retained rows of all tables, with the history of each picture that they are of."""

    def __init__(self, snapshot: StoreSnapshot) -> None:
        self._snapshot = snapshot = snapshot.migrated
        self.tables = list(_user_tables(snapshot))
        numbers = sorted(int(key.removeprefix(HISTORIES)) for key in snapshot.kv.keys(HISTORIES))
        self.histories = {number: History.load(snapshot, number) for number in numbers}

    def tables_of(self, number: int) -> list[UserTable]:
        """Those that retain a row of a picture."""
        return [table for table in self.tables if table.retained.get(number)]

    def rows(self, history: History, digest: bytes) -> list[tuple[UserTable, Arrays]]:
        """A picture's rows, as they were when it had this content or else as they were last."""
        rows = ((table, table.row(history, digest) or table.row(history)) for table in self.tables)
        return [(table, row) for table, row in rows if row]

    def by_digest(self) -> dict[bytes, list[History]]:
        found: dict[bytes, list[History]] = {}
        for history in self.histories.values():
            for digest in history.digests:
                found.setdefault(digest, []).append(history)
        return found

    def absent(self) -> list[History]:
        """Of the pictures that have left."""
        present = set(self._snapshot.items.table.get(np.array([*self.histories]), ())[0].tolist())
        return [history for n, history in sorted(self.histories.items()) if n not in present]

    def departed(self) -> list[Departed]:
        return [left for left in map(self._departed, self.absent()) if left.fields or left.data]

    def purge(self, numbers: Collection[int], *, item_data: bool) -> list[Departed]:
        """Delete what waits for pictures that have left, and for those that they stood in for."""
        purged = []
        for history in self.absent():
            if history.number in numbers or history.heir in numbers:
                purged.append(self._departed(history))
                for table in self.tables_of(history.number):
                    if table.kind == "field" or (item_data and table.is_item_data):
                        table.drop(history.number)
                if not self.tables_of(history.number):
                    self.forget(history)
        return purged

    def save(self, history: History) -> None:
        self.histories[history.number] = history
        stored = json.dumps(dataclasses.asdict(history), default=bytes.hex)
        self._snapshot.transaction.put(f"{HISTORIES}{history.number}", stored.encode())

    def forget(self, history: History) -> None:
        for table in self.tables_of(history.number):
            table.drop(history.number)
        self.histories.pop(history.number, None)
        self._snapshot.transaction.delete(f"{HISTORIES}{history.number}")

    def _departed(self, history: History) -> Departed:
        data = [table.title for table in self.tables_of(history.number) if table.is_item_data]
        return Departed(history.number, history.id, history.path, dict(self._fields(history)), data)

    def _fields(self, history: History) -> Iterator[tuple[str, Value]]:
        tables = {table.name: table for table in self.tables_of(history.number)}
        for field in self._snapshot.manifest.fields:
            if (table := tables.get(f"field/{field.key}")) and (row := table.row(history)):
                yield field.name, values.loaded(row[VALUE].tolist()[0], field.kind)


def _user_tables(snapshot: StoreSnapshot) -> Iterator[UserTable]:
    for view in snapshot.manifest.views:
        if view.origin == "supplied":
            put = functools.partial(snapshot.put_statistics, view)
            delete = functools.partial(snapshot.delete_statistics, view)
            rows = snapshot.statistics(view)
            yield UserTable(snapshot, "view", f"view/{view.key}", view.name, rows, put, delete)
    for field in snapshot.manifest.fields:
        for rows in (snapshot.fields.of_users(field), snapshot.fields.cleared(field)):
            name = rows.name.removesuffix("/rows")
            yield UserTable(snapshot, "field", name, field.name, rows, rows.put, rows.delete)
    yield from (UserTable.of_plugin(snapshot, stored) for stored in snapshot.manifest.data)
