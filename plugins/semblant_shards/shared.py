"""All that a distance depends on besides the query and the item. Every shard has it."""

import copy
import dataclasses
from dataclasses import dataclass

import numpy as np

from semblant.scoring.scorer import SCALE_SAMPLE
from semblant.storage.manifest import Manifest, StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.arrays import Array
from semblant_shards import rows
from semblant_shards.rows import Rows


@dataclass(frozen=True)
class SharedState:
    manifest: Manifest
    """That of a store with the same views and folders, and no items."""
    fitted: dict[str, bytes]
    """The views' calibrations and learned states, as they are stored."""
    reference: Rows

    @classmethod
    def of(cls, snapshot: StoreSnapshot) -> "SharedState":
        whole, roots = snapshot.manifest, snapshot.items.roots
        manifest = dataclasses.replace(
            whole,
            count=0,
            data=[],
            views=[dataclasses.replace(view, count=0, changed=0) for view in whole.views],
            # A path must mean the same to every shard, wherever that is copied to.
            folders=[
                dataclasses.replace(folder, absolute=roots[folder.key], beside=None, whole=False)
                for folder in whole.folders
            ],
        )
        keys = [f"view/{v.key}/{part}" for v in whole.views for part in ("calibration", "state")]
        fitted = {key: bytes(value) for key in keys if (value := snapshot.kv.get(key))}
        samples = [_reference(snapshot, view) for view in whole.views if view.count]
        return cls(manifest, fitted, Rows.of(snapshot, np.concatenate([[], *samples])))

    def as_one_block(self) -> "SharedState":
        """For a store of a few scattered items, which would otherwise have a block each."""
        manifest = dataclasses.replace(self.manifest, span=self.manifest.next_number)
        return dataclasses.replace(self, manifest=manifest)

    def write(self, workspace: Workspace) -> None:
        """Into an empty store."""

        def put(snapshot: StoreSnapshot) -> None:
            snapshot.manifest = copy.deepcopy(self.manifest)
            for key, value in self.fitted.items():
                snapshot.transaction.put(key, value)

        workspace.write(put)
        workspace.write(lambda snapshot: rows.put(snapshot, [self.reference]))


def _reference(snapshot: StoreSnapshot, view: StoredView) -> Array:
    """The view's reference sample or, if that is gone, one item: an empty view cannot be searched."""
    table = snapshot.statistics(view)
    held = table.get(snapshot.calibration(view)[0][:SCALE_SAMPLE], ())[0]
    return held if len(held) else next(table.blocks()).read(())[0][:1]
