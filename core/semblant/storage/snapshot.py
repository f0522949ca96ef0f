"""All that a store holds, as one snapshot or transaction sees it."""

import secrets
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from semblant.components.store import Snapshot as KeyValues
from semblant.components.store import Transaction
from semblant.images.reader import Reader
from semblant.storage import codec
from semblant.storage.fields.tables import FieldTables
from semblant.storage.items import Item, Items
from semblant.storage.manifest import Manifest, StoredView
from semblant.storage.table import NUMBER, BlockTable
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays

if TYPE_CHECKING:
    from semblant.storage.workspace import Workspace


class StoreSnapshot:
    """Keeps the manifest, the items and the views' tables in step with each other."""

    def __init__(self, workspace: "Workspace", kv: KeyValues) -> None:
        self.workspace, self.registry, self.kv = workspace, workspace.registry, kv
        self.store, self.cache = workspace.path, workspace.cache
        self.manifest = Manifest.load(kv)
        self.items = Items(kv, self.manifest, self.store, workspace.sources)
        self.fields = FieldTables(kv, self.manifest, self.cache)

    def over(self, kv: KeyValues) -> "StoreSnapshot":
        """Of other keys and values, in the same place."""
        return StoreSnapshot(self.workspace, kv)

    @cached_property
    def reader(self) -> Reader:
        """It reads images as the collection's were read."""
        return self.workspace.reader(self.manifest.decoding)

    @property
    def transaction(self) -> Transaction:
        return cast(Transaction, self.kv)

    def statistics(self, view: StoredView) -> BlockTable:
        return BlockTable(self.kv, f"view/{view.key}/rows", self.manifest.span)

    def put_statistics(self, view: StoredView, numbers: Array, block: Arrays) -> None:
        view.layout = view.layout or arrays.layout(block)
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
        for view in self.manifest.views:
            self.delete_statistics(view, numbers)

    def remove_view(self, view: StoredView) -> None:
        """A view that a learned one is derived from is only hidden, until that one goes too."""
        view.hidden = True
        views = self.manifest.views
        for unused in reversed(views.copy()):
            if unused.hidden and not any(unused.key in other.sources for other in views):
                for key in list(self.kv.keys(f"view/{unused.key}/")):
                    self.transaction.delete(key)
                views.remove(unused)

    def _owned(self, key: str) -> dict[str, Array]:
        return {name: array.copy() for name, array in codec.unpack(self.kv.get(key)).items()}
