"""Vectors and fields that a user gave a file. They cannot be made again, so they wait for its return."""

import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from semblant.storage import codec, histories
from semblant.storage.fields import values
from semblant.storage.fields.tables import VALUE
from semblant.storage.fields.values import Value
from semblant.storage.histories import History
from semblant.storage.manifest import StoredField
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.table import BlockTable
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant.utils.reports import counted

_ID = "#id"


@dataclass
class Supplied:
    """One table of users' rows, and the rows that are retained from it."""

    snapshot: StoreSnapshot
    name: str
    table: BlockTable
    put: Callable[[Array, Arrays], object]
    delete: Callable[[Array], object]
    field: StoredField | None = None
    """The field whose values it holds, if any."""

    @property
    def is_view(self) -> bool:
        return self.name.startswith("view/")

    @functools.cached_property
    def retained(self) -> defaultdict[int, list[bytes]]:
        """For each item's number, the digests under which it has a retained row."""
        found = defaultdict(list)
        for key in self.snapshot.kv.keys(f"{self.name}/retained/"):
            *_, digest, number = key.split("/")
            found[int(number)].append(bytes.fromhex(digest))
        return found

    def live(self, numbers: Collection[int]) -> dict[int, Arrays]:
        """The rows that items have now, as copies."""
        held, rows = self.table.get(np.array([*numbers]))
        packed = (codec.pack(arrays.take(rows, slice(n, n + 1))) for n in range(len(held)))
        return dict(zip(held.tolist(), map(codec.unpack, packed), strict=True))

    def store(self, rows: Mapping[int, Arrays]) -> None:
        if rows:
            self.put(np.array([*rows]), arrays.concatenate([*rows.values()]))

    def retain(self, history: History, digest: bytes, row: Arrays) -> None:
        value = codec.pack({**row, _ID: np.array([history.id], object)})
        self.snapshot.transaction.put(self._key(history.number, digest), value)
        if digest not in self.retained[history.number]:
            self.retained[history.number].append(digest)

    def row(self, number: int, digest: bytes) -> Arrays | None:
        if digest not in self.retained.get(number, ()):
            return None
        return {name: a for name, a in self._read(number, digest).items() if name != _ID}

    def id(self, number: int) -> str:
        return str(self._read(number, self.retained[number][0])[_ID][0])

    def drop(self, number: int) -> None:
        for digest in self.retained.pop(number, ()):
            self.snapshot.transaction.delete(self._key(number, digest))

    def _read(self, number: int, digest: bytes) -> Arrays:
        return codec.unpack(bytes(self.snapshot.kv.get(self._key(number, digest)) or b""))

    def _key(self, number: int, digest: bytes) -> str:
        return f"{self.name}/retained/{digest.hex()}/{number}"


class Retained:
    """The retained rows of all tables, with the history of each file that they are of."""

    def __init__(self, snapshot: StoreSnapshot) -> None:
        self._snapshot = snapshot
        self.tables = list(_supplied(snapshot))
        self.histories = histories.load(snapshot)
        recorded = set(self.histories)
        # Rows are also retained by versions that keep no history.
        for table in self.tables:
            for number in table.retained.keys() - recorded:
                history = History(number, table.id(number), [], is_doubtful=True)
                for digest in table.retained[number]:
                    self.histories.setdefault(number, history).add(digest)

    def has_rows(self, number: int) -> bool:
        return any(table.retained.get(number) for table in self.tables)

    def absent(self) -> list[History]:
        """Of the files that have left."""
        present = set(self._snapshot.items.table.get(np.array([*self.histories]), ())[0].tolist())
        return [history for n, history in sorted(self.histories.items()) if n not in present]

    def waiting(self) -> list[tuple[History, dict[str, Value]]]:
        """The files that have left and have fields, each with those by name."""
        found = ((history, dict(self._fields(history))) for history in self.absent())
        return [(history, fields) for history, fields in found if fields]

    def forget_fields(self, numbers: Collection[int]) -> int:
        """Of files that have left, and of those that they stood in for. Count those that had any."""
        count = 0
        for history in self.absent():
            if history.number in numbers or history.heir in numbers:
                count += any(self._fields(history))
                for table in self.tables:
                    if not table.is_view:
                        table.drop(history.number)
                if not (self.has_rows(history.number) or history.judged_as):
                    self.forget(history)
        return count

    def save(self, history: History) -> None:
        self.histories[history.number] = history
        histories.save(self._snapshot, history)

    def forget(self, history: History) -> None:
        for table in self.tables:
            table.drop(history.number)
        self.histories.pop(history.number, None)
        histories.delete(self._snapshot, history.number)

    def _fields(self, history: History) -> Iterator[tuple[str, Value]]:
        for table in self.tables:
            rows = (table.row(history.number, digest) for digest in reversed(history.digests))
            if table.field and (row := next(filter(None, rows), None)):
                yield table.field.name, values.loaded(row[VALUE].tolist()[0], table.field.kind)


def waiting_notes(count: int) -> list[str]:
    note = (
        f"The fields of {counted(count, 'picture that has', 'pictures that have')} left are kept. "
        "`semblant fields list --waiting` shows them, and `semblant fields remove --waiting` "
        "deletes them."
    )
    return [note] if count else []


def _supplied(snapshot: StoreSnapshot) -> Iterator[Supplied]:
    for view in snapshot.manifest.views:
        if view.origin == "supplied":
            put = functools.partial(snapshot.put_statistics, view)
            delete = functools.partial(snapshot.delete_statistics, view)
            yield Supplied(snapshot, f"view/{view.key}", snapshot.statistics(view), put, delete)
    for field in snapshot.manifest.fields:
        own, cleared = snapshot.fields.of_users(field), snapshot.fields.cleared(field)
        yield Supplied(snapshot, f"field/{field.key}", own, own.put, own.delete, field)
        yield Supplied(snapshot, f"field/{field.key}/cleared", cleared, cleared.put, cleared.delete)
