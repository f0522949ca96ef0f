"""Some items with their statistics, on the way from one store to another."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array, Arrays
from semblant.storage.items import Item
from semblant.storage.snapshot import Snapshot


@dataclass(frozen=True)
class Rows:
    items: list[Item]
    statistics: dict[int, tuple[Array, Arrays]]
    """By a view's key: the numbers of the items that it has, and their block."""

    @classmethod
    def of(
        cls, snapshot: Snapshot, numbers: Sequence[int] | Array, views: Container[int] | None = None
    ) -> "Rows":
        """In the views with those keys, or in all."""
        distinct = np.unique(np.asarray(numbers, dtype=np.int64))
        found = {
            view.key: snapshot.statistics(view).get(distinct)
            for view in snapshot.manifest.views
            if views is None or view.key in views
        }
        return cls(snapshot.items.get(distinct), {k: v for k, v in found.items() if len(v[0])})


def put(snapshot: Snapshot, parts: Sequence[Rows]) -> None:
    """Add those that `snapshot` lacks, under the numbers that they have."""
    items = {item.number: item for part in parts for item in part.items}
    offered = np.array([*items], dtype=np.int64)
    new = [items[n] for n in np.setdiff1d(offered, snapshot.items.table.get(offered, ())[0])]
    for item in new:
        snapshot.items.enter(item)
    if new:
        snapshot.items.put(new)
    for view in snapshot.manifest.views:
        if found := [part.statistics[view.key] for part in parts if view.key in part.statistics]:
            numbers, rows = np.unique(np.concatenate([n for n, _ in found]), return_index=True)
            table, block = snapshot.statistics(view), arrays.concatenate([b for _, b in found])
            lacking = ~np.isin(numbers, table.get(numbers, ())[0])
            if lacking.any():
                view.count += table.put(numbers[lacking], arrays.take(block, rows[lacking]))
