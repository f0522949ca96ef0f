"""A plugin's JSON value for each item. Core makes it follow the picture, and never reads it."""

from collections.abc import ItemsView, Iterator, Mapping, MutableMapping
from typing import Any

import numpy as np

from semblant.storage import codec
from semblant.storage.fields.tables import VALUE
from semblant.storage.items import Item
from semblant.storage.manifest import StoredData
from semblant.storage.retained import History, UserTable
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.arrays import Arrays
from semblant.utils.errors import InputError


class ItemData(MutableMapping[Item, Any]):
    """A value stays with its picture through renames and edits, and waits while it is away."""

    def __init__(self, snapshot: StoreSnapshot, namespace: str, holds_links: bool = False) -> None:
        self._snapshot, self._namespace, self._holds_links = snapshot, namespace, holds_links

    def __getitem__(self, item: Item) -> Any:
        number, table = _number(item), self._table()
        if not (row := table and table.live([number]).get(number)):
            raise KeyError(item)
        return codec.from_json(row[VALUE][0])

    def __setitem__(self, item: Item, value: Any) -> None:
        self.update({item: value})

    def __delitem__(self, item: Item) -> None:
        """The item may be one of `waiting`."""
        self._snapshot.require_writable()
        number, table = _number(item), self._table()
        if not (table and (table.delete(np.array([number])) or table.retained.get(number))):
            raise KeyError(item)
        table.drop(number)

    def __iter__(self) -> Iterator[Item]:
        return iter(dict(self.items()))

    def __len__(self) -> int:
        return len(table.table.read()[0]) if (table := self._table()) else 0

    def items(self) -> ItemsView[Item, Any]:
        numbers, rows = table.table.read([VALUE]) if (table := self._table()) else ((), {})
        values = map(codec.from_json, rows.get(VALUE, ()))
        return dict(zip(self._snapshot.items.get(numbers), values, strict=True)).items()

    def update(self, values: Mapping[Item, Any]) -> None:  # type: ignore[override]
        """Much quicker than one at a time."""
        self._snapshot.require_writable()
        rows = {_number(item): row_of(value) for item, value in values.items()}
        if len(self._snapshot.items.get([*rows])) < len(rows):
            raise InputError("an item has left the collection; give data to those that are in it")
        if rows:
            UserTable.of_plugin(self._snapshot, self._declared()).store(rows)

    def clear(self) -> None:
        """Those that wait go too."""
        self._snapshot.require_writable()
        if stored := self._stored():
            self._snapshot.delete_keys(f"data/{stored.key}/")
            self._snapshot.manifest.data.remove(stored)

    def waiting(self) -> dict[Item, Any]:
        """The values of pictures that have left, and that no copy stands in for."""
        if (table := self._table()) is None:
            return {}
        present = {item.number for item in self._snapshot.items.get([*table.retained])}
        absent = (History.load(self._snapshot, n) for n in sorted(table.retained.keys() - present))
        return {
            Item(history.number, history.id, history.digests[-1]): codec.from_json(row[VALUE][0])
            for history in absent
            if table.name not in history.lent and (row := table.row(history))
        }

    def _stored(self) -> StoredData | None:
        declared = self._snapshot.manifest.data
        return next((stored for stored in declared if stored.namespace == self._namespace), None)

    def _declared(self) -> StoredData:
        if (stored := self._stored()) is None:
            manifest = self._snapshot.manifest
            stored = StoredData(manifest.new_key(), self._namespace, self._holds_links)
            manifest.data.append(stored)
        return stored

    def _table(self) -> UserTable | None:
        stored = self._stored()
        return UserTable.of_plugin(self._snapshot, stored) if stored else None


def row_of(value: Any) -> Arrays:
    return {VALUE: np.array([codec.to_json(value)], object)}


def _number(item: object) -> int:
    if not isinstance(item, Item):
        raise InputError(f"{item!r:.60} is not an Item; get one from snapshot.items.named")
    return item.number
