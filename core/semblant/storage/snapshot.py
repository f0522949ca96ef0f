"""All that a store holds, as one snapshot or transaction sees it."""

from __future__ import annotations

import secrets
from collections.abc import MutableMapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from semblant.components.store import Snapshot as KeyValues
from semblant.components.store import Transaction
from semblant.images.reader import Reader
from semblant.storage import codec
from semblant.storage.fields.tables import FieldTables
from semblant.storage.items import Item, ItemTable
from semblant.storage.manifest import FORMAT, Manifest, StoredData, StoredView
from semblant.storage.memory import Overlay
from semblant.storage.table import NUMBER, BlockTable
from semblant.utils.arrays import Array, Arrays, layout
from semblant.utils.digests import digest_of
from semblant.utils.errors import StoreError

if TYPE_CHECKING:
    from semblant.storage.item_data import ItemData
    from semblant.storage.links import Links
    from semblant.storage.retained import Departed
    from semblant.storage.workspace import Workspace


class StoreSnapshot:
    """Keeps the manifest, the items and the views' tables in step with each other."""

    is_writable = False

    def __init__(self, workspace: Workspace, kv: KeyValues) -> None:
        self.workspace, self.registry, self.kv = workspace, workspace.registry, kv
        self.store, self.cache = workspace.path, workspace.cache
        self.manifest = Manifest.load(kv)
        self.items = ItemTable(kv, self.manifest, workspace)
        self.fields = FieldTables(kv, self.manifest, self.cache)

    def over(self, kv: KeyValues) -> StoreSnapshot:
        """Of other keys and values, in the same place."""
        return StoreSnapshot(self.workspace, kv)

    def revision(self) -> str:
        """A tag that changes whenever the items, their fields or the views do."""
        # No segment's key is ever used twice, and a view's record counts its changes.
        manifest, tables = self.manifest, (self.items.table, *self.fields.tables)
        segments = [key for table in tables for key in self.kv.keys(f"{table.name}/")]
        settings = manifest.views, manifest.fields, manifest.decoding, manifest.previews
        return digest_of(repr((segments, settings, self.items.roots))).hex()

    @cached_property
    def reader(self) -> Reader:
        """It reads images as the collection's were read."""
        return self.workspace.reader(self.manifest.decoding)

    @property
    def transaction(self) -> Transaction:
        return cast(Transaction, self.kv)

    def require_writable(self) -> None:
        if not self.is_writable:
            raise StoreError("this snapshot only reads; make the change in `collection.write`")

    @cached_property
    def migrated(self) -> StoreSnapshot:
        """In today's format, whether or not the store is."""
        if self.manifest.format == FORMAT:
            return self
        from semblant.storage.migrations.to_format_3 import migrate

        snapshot = self.over(Overlay(self.kv))
        snapshot.is_writable = True
        migrate(snapshot)
        snapshot.is_writable = False
        return snapshot

    def item_data(self, namespace: str) -> ItemData:
        """A plugin's JSON value for each item. Begin your namespaces with your plugin's name."""
        from semblant.storage.item_data import ItemData

        return ItemData(self.migrated, namespace)

    def links(self, namespace: str) -> Links:
        """A plugin's references to pictures, for data that is about several."""
        from semblant.storage.links import Links

        return Links(self.migrated, namespace)

    def namespaces(self, prefix: str = "") -> list[str]:
        """Those that hold item data or links."""
        found = (stored.namespace for stored in self.migrated.manifest.data)
        return [namespace for namespace in found if namespace.startswith(prefix)]

    def departed(self) -> list[Departed]:
        """The pictures that have left, and whose fields or item data wait for them."""
        from semblant.storage.retained import Retained

        return Retained(self).departed()

    def records(self, namespace: str) -> MutableMapping[str, Any]:
        """A plugin's JSON values by name."""
        from semblant.storage.records import JsonRecords

        return JsonRecords(self.migrated, namespace)

    def arrays(self, namespace: str) -> MutableMapping[str, Arrays]:
        """A plugin's sets of named arrays, by name."""
        from semblant.storage.records import ArrayRecords

        return ArrayRecords(self.migrated, namespace)

    def data_table(self, stored: StoredData) -> BlockTable:
        return BlockTable(self.kv, f"data/{stored.key}/rows", self.manifest.span)

    def delete_keys(self, prefix: str) -> None:
        for key in list(self.kv.keys(prefix)):
            self.transaction.delete(key)

    def statistics(self, view: StoredView) -> BlockTable:
        return BlockTable(self.kv, f"view/{view.key}/rows", self.manifest.span)

    def put_statistics(self, view: StoredView, numbers: Array, block: Arrays) -> None:
        view.layout = view.layout or layout(block)
        view.count += self.statistics(view).put(numbers, block)
        view.changed += len(numbers)

    def delete_statistics(self, view: StoredView, numbers: Array) -> None:
        deleted = self.statistics(view).delete(numbers)
        view.count -= deleted
        view.changed += deleted

    def calibration(self, view: StoredView) -> tuple[Array, Arrays]:
        """The numbers of the view's reference sample, and the calibration made from it."""
        owned = self._owned(f"view/{view.key}/calibration")
        return owned.pop(NUMBER), owned

    def put_calibration(self, view: StoredView, reference: Array, calibration: Arrays) -> None:
        value = codec.pack({NUMBER: reference, **calibration})
        self.transaction.put(f"view/{view.key}/calibration", value)
        view.calibration, view.scales = secrets.token_hex(8), {}

    def has_state(self, view: StoredView, state: Arrays | None = None) -> bool:
        """Whether the view has a stored state and, if `state` is given, whether it is that."""
        held = self.kv.get(f"view/{view.key}/state")
        return held is not None and (state is None or bytes(held) == codec.pack(state))

    def state(self, view: StoredView) -> Arrays:
        """What a learned view has learned, or what a density was trained to, such as a codebook."""
        return self._owned(f"view/{view.key}/state")

    def put_state(self, view: StoredView, state: Arrays) -> None:
        self.transaction.put(f"view/{view.key}/state", codec.pack(state))

    def remove_items(self, items: Sequence[Item]) -> None:
        numbers = np.array([item.number for item in items])
        self.items.delete(items)
        self.fields.delete(numbers)
        for stored in self.manifest.data:
            self.data_table(stored).delete(numbers)
        for view in self.manifest.views:
            self.delete_statistics(view, numbers)

    def remove_view(self, view: StoredView) -> None:
        """A view that a learned one is derived from is only hidden, until that one goes too."""
        view.hidden = True
        views = self.manifest.views
        for unused in reversed(views.copy()):
            if unused.hidden and not any(unused.key in other.sources for other in views):
                self.delete_keys(f"view/{unused.key}/")
                views.remove(unused)

    def _owned(self, key: str) -> dict[str, Array]:
        return {name: array.copy() for name, array in codec.unpack(self.kv.get(key)).items()}
