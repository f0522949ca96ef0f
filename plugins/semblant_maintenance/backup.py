"""Copying one snapshot of a store, key by key, so that it works from and to any kind of store."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from semblant import Collection, CollectionSnapshot, Connection, Transaction
from semblant.utils.errors import InputError, StoreError, blame
from semblant.utils.files import whole_folder
from semblant.utils.reports import Progress, Report, Row

# The most that one transaction holds in memory.
_BATCH_BYTES = 32 << 20
_BATCH_KEYS = 50_000


@dataclass(frozen=True)
class Backup(Report):
    store: Path
    images: int
    size: int
    """Of the copy's files, in bytes."""
    warnings: list[str]
    """Of the fields that it holds for pictures that have left."""

    def notes(self) -> list[str]:
        return self.warnings

    def rows(self) -> list[Row]:
        return [{"store": str(self.store), "images": self.images, "bytes": self.size}]

    def to_json(self) -> Any:
        return self.rows()[0]


def backup(collection: Collection, target: Path, kind: str, progress: Progress) -> Backup:
    if collection.path is not None and target.is_relative_to(collection.path):
        raise InputError(f"{target} is in the store itself; name a folder outside it")
    store, warnings = collection.registry.stores.build(kind), collection.fields.waiting().warnings()
    with whole_folder(target) as draft, collection.snapshot() as snapshot:
        try:
            with blame(store):
                copy = store.connect(draft)
            with contextlib.closing(copy):
                _copy_values(snapshot, copy, progress)
                # The copy lies elsewhere, so its way to each folder is worked out anew.
                for folder in snapshot.manifest.folders:
                    folder.settle(snapshot.items.roots[folder.key], target)
                copy.write(snapshot.manifest.save)  # Last: without it, a draft is no store.
        except StoreError as error:
            raise StoreError(
                f"no backup was made at {target} ({error.__cause__ or error}); check that there "
                "is room for it, and run `semblant check`"
            ) from error
    size = sum(file.stat().st_size for file in target.rglob("*") if file.is_file())
    return Backup(target, len(snapshot), size, warnings)


def _copy_values(snapshot: CollectionSnapshot, copy: Connection, progress: Progress) -> None:
    batch: dict[str, bytes] = {}

    def put(transaction: Transaction) -> None:
        for key, value in batch.items():
            transaction.put(key, value)

    total, size = sum(1 for _ in snapshot.kv.keys("")), 0
    for done, key in enumerate(snapshot.kv.keys(""), start=1):
        if key != "manifest":
            batch[key] = bytes(snapshot.kv.get(key) or b"")
            size += len(batch[key])
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_KEYS or done == total:
            copy.write(put)
            batch, size = {}, 0
            progress("Copying", done, total)
