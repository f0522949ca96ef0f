"""Some items with their statistics and fields, on the way from one store to another."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from semblant.storage.items import Item
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.table import BlockTable
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays

K = TypeVar("K")


@dataclass(frozen=True)
class Rows:
    items: list[Item]
    statistics: dict[int, tuple[Array, Arrays]]
    """By a view's key: the numbers of the items that it has, and their block."""
    fields: dict[str, tuple[Array, Arrays]]
    """The same, by the name of a field's table."""

    @classmethod
    def of(
        cls,
        snapshot: StoreSnapshot,
        numbers: Sequence[int] | Array,
        views: Container[int] | None = None,
    ) -> "Rows":
        """In the views with those keys, or in all."""
        distinct = np.unique(np.asarray(numbers, dtype=np.int64))
        found = {
            view.key: snapshot.statistics(view).get(distinct)
            for view in snapshot.manifest.views
            if views is None or view.key in views
        }
        fields = {table.name: table.get(distinct) for table in snapshot.fields.tables}
        return cls(snapshot.items.get(distinct), _filled(found), _filled(fields))


def put(snapshot: StoreSnapshot, parts: Sequence[Rows]) -> None:
    """Add those that `snapshot` lacks, under the numbers that they have."""
    items = {item.number: item for part in parts for item in part.items}
    offered = np.array([*items], dtype=np.int64)
    new = [items[n] for n in np.setdiff1d(offered, snapshot.items.table.get(offered, ())[0])]
    for item in new:
        snapshot.items.enter(item)
    if new:
        snapshot.items.put(new)
    for view in snapshot.manifest.views:
        view.count += _put(snapshot.statistics(view), [p.statistics.get(view.key) for p in parts])
    for table in snapshot.fields.tables:
        _put(table, [part.fields.get(table.name) for part in parts])


def _put(table: BlockTable, offered: Sequence[tuple[Array, Arrays] | None]) -> int:
    if not (found := [part for part in offered if part]):
        return 0
    numbers, rows = np.unique(np.concatenate([n for n, _ in found]), return_index=True)
    lacking = ~np.isin(numbers, table.get(numbers, ())[0])
    block = arrays.take(arrays.concatenate([block for _, block in found]), rows[lacking])
    return table.put(numbers[lacking], block)


def _filled(tables: dict[K, tuple[Array, Arrays]]) -> dict[K, tuple[Array, Arrays]]:
    return {key: rows for key, rows in tables.items() if len(rows[0])}
