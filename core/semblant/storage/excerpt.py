"""Parts of a store on their way into another, such as a shard. Both can be pickled."""

import copy
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

import numpy as np

from semblant.storage.items import Item
from semblant.storage.manifest import Manifest
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.table import BlockTable, joined
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays


@dataclass(frozen=True)
class Schema:
    """A store's views, calibrations, folders and fields, without its items or plugins' data."""

    manifest: Manifest
    fitted: dict[str, bytes]

    @classmethod
    def of(cls, snapshot: StoreSnapshot) -> "Schema":
        whole, roots = snapshot.manifest, snapshot.items.roots
        manifest = replace(
            whole,
            count=0,
            data=[],
            views=[replace(view, count=0, changed=0) for view in whole.views],
            # A path must mean the same to every shard, wherever that is copied to.
            folders=[
                replace(folder, absolute=roots[folder.key], beside=None, whole=False)
                for folder in whole.folders
            ],
        )
        keys = [f"view/{v.key}/{part}" for v in whole.views for part in ("calibration", "state")]
        fitted = {key: bytes(value) for key in keys if (value := snapshot.kv.get(key))}
        return cls(manifest, fitted)

    def put(self, snapshot: StoreSnapshot) -> None:
        """Into an empty store, as a write of its own."""
        snapshot.manifest = copy.deepcopy(self.manifest)
        for key, value in self.fitted.items():
            snapshot.transaction.put(key, value)


@dataclass(frozen=True)
class Excerpt:
    """Some items, with their rows in the tables of views and fields."""

    items: list[Item]
    rows: dict[str, tuple[Array, Arrays]]

    @classmethod
    def of(
        cls,
        snapshot: StoreSnapshot,
        numbers: Sequence[int] | Array,
        views: Container[str] | None = None,
    ) -> "Excerpt":
        """With their models in the views of those names, or in all."""
        distinct = np.unique(np.asarray(numbers, dtype=np.int64))
        chosen = [v for v in snapshot.manifest.views if views is None or v.name in views]
        tables = [*map(snapshot.statistics, chosen), *snapshot.fields.tables]
        rows = {table.name: own for table in tables if len((own := table.get(distinct))[0])}
        return cls(snapshot.items.get(distinct), rows)

    @staticmethod
    def put(snapshot: StoreSnapshot, parts: Sequence["Excerpt"]) -> None:
        """Add what a store of the same `Schema` lacks of them, under the numbers that they have."""
        items = {item.number: item for part in parts for item in part.items}
        held = {item.number for item in snapshot.items.get([*items])}
        for item in (new := [items[number] for number in sorted(items.keys() - held)]):
            snapshot.items.enter(item)
        if new:
            snapshot.items.put(new)
        for view in snapshot.manifest.views:
            view.count += _put_rows(snapshot.statistics(view), parts)
        for table in snapshot.fields.tables:
            _put_rows(table, parts)


def _put_rows(table: BlockTable, parts: Sequence[Excerpt]) -> int:
    if not (found := [part.rows[table.name] for part in parts if table.name in part.rows]):
        return 0
    offered, block = joined(found)
    numbers, rows = np.unique(offered, return_index=True)
    lacking = ~np.isin(numbers, table.get(numbers, ())[0])
    return table.put(numbers[lacking], arrays.take(block, rows[lacking]))
