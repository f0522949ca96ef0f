"""The items of a collection, and how to find one by number, id or path."""

import dataclasses
import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np

from semblant.arrays import Array, Arrays
from semblant.components.store import Snapshot, Transaction
from semblant.storage import folders
from semblant.storage.manifest import Manifest
from semblant.storage.table import Table

NO_FOLDER = -1
DIGEST_SIZE = 16


@dataclass(frozen=True, slots=True)
class Item:
    """One picture. Its number never changes and is never given to another."""

    number: int
    id: str
    digest: bytes
    folder: int = NO_FOLDER
    path: str = ""
    size: int = 0
    modified: int = 0
    """The file's modification time, in nanoseconds."""
    width: int = 0
    height: int = 0


_COLUMN_TYPES: dict[str, Any] = {
    "id": object,
    "digest": f"V{DIGEST_SIZE}",
    "folder": np.int32,
    "path": object,
    "size": np.int64,
    "modified": np.int64,
    "width": np.int32,
    "height": np.int32,
}


def digest_of(data: bytes | bytearray | str) -> bytes:
    encoded = data.encode("utf-8", "surrogatepass") if isinstance(data, str) else data
    return hashlib.sha256(encoded).digest()[:DIGEST_SIZE]


def digest_of_file(path: str | os.PathLike[str]) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()[:DIGEST_SIZE]


class Catalog:
    def __init__(self, snapshot: Snapshot, manifest: Manifest, store: Path | None) -> None:
        self.table = Table(snapshot, "items", manifest.span)
        self._snapshot = snapshot
        self._manifest = manifest
        self._store = store

    @cached_property
    def roots(self) -> dict[int, str]:
        """Where each indexed folder is now, by its key."""
        return {folder.key: folder.locate(self._store) for folder in self._manifest.folders}

    def __iter__(self) -> Iterator[Item]:
        for block in self.table.blocks():
            yield from _items(*block.read())

    def get(self, numbers: Sequence[int] | Array) -> list[Item]:
        """The items that `numbers` still have, in that order."""
        return _items(*self.table.get(np.asarray(numbers)))

    def file(self, item: Item) -> Path | None:
        """The item's absolute path, if it came from a file."""
        return None if item.folder == NO_FOLDER else Path(self.roots[item.folder], item.path)

    def with_id(self, item_id: str) -> int | None:
        return self._look_up(_id_key(item_id))

    def in_folder(self, folder: int, path: str) -> int | None:
        return self._look_up(_path_key(folder, path))

    def at_path(self, path: str | os.PathLike[str]) -> int | None:
        found = map(self.spelt, folders.spellings(path))
        return next((number for number in found if number is not None), None)

    def spelt(self, path: str) -> int | None:
        """The item with just this absolute path, whichever indexed folder brought it in."""
        for key, root in self.roots.items():
            relative = folders.below(path, root)
            if relative and (number := self.in_folder(key, relative)) is not None:
                return number
        return None

    def free_id(self, folder: int, path: str) -> str:
        """An id for a file: its relative path, with its folder's name in front if that is taken."""
        longer = f"{os.path.basename(self.roots[folder])}/{path}"
        numbered = (f"{longer}#{count}" for count in itertools.count(2))
        return next(c for c in itertools.chain([path, longer], numbered) if self.with_id(c) is None)

    def new_number(self) -> int:
        self._manifest.next_number += 1
        return self._manifest.next_number - 1

    def enter(self, item: Item) -> None:
        """Make `item` findable by its id and path. `put` must follow in the same transaction."""
        for key in lookup_keys(item):
            cast(Transaction, self._snapshot).put(key, item.number.to_bytes(8, "little"))

    def withdraw(self, item: Item) -> None:
        for key in lookup_keys(item):
            cast(Transaction, self._snapshot).delete(key)
        for folder in self._manifest.folders:
            if folder.key == item.folder and item.path in folder.witnesses:
                folder.witnesses.remove(item.path)

    def put(self, items: Iterable[Item]) -> None:
        """Write the rows of items that have been entered."""
        latest = {item.number: item for item in items}
        columns = {
            name: np.array([getattr(item, name) for item in latest.values()], dtype=kind)
            for name, kind in _COLUMN_TYPES.items()
        }
        self._manifest.count += self.table.put(np.array([*latest]), columns)
        for folder in self._manifest.folders:
            folder.consider(columns["path"][columns["folder"] == folder.key])

    def delete(self, items: Sequence[Item]) -> None:
        for item in items:
            self.withdraw(item)
        self._manifest.count -= self.table.delete(np.array([item.number for item in items]))
        touched = {item.folder for item in items}
        for folder in self._manifest.folders:
            if folder.key in touched and len(folder.witnesses) < folders.WITNESSES // 2:
                for block in self.table.blocks():
                    columns = block.read(("folder", "path"))[1]
                    folder.consider(columns["path"][columns["folder"] == folder.key])

    def _look_up(self, key: str) -> int | None:
        value = self._snapshot.get(key)
        return None if value is None else int.from_bytes(value, "little")


def lookup_keys(item: Item) -> list[str]:
    by_path = [] if item.folder == NO_FOLDER else [_path_key(item.folder, item.path)]
    return [_id_key(item.id), *by_path]


# Ids and paths can be longer than any key, so they are looked up by their digests.
def _id_key(item_id: str) -> str:
    return f"id/{digest_of(item_id).hex()}"


def _path_key(folder: int, path: str) -> str:
    return f"path/{digest_of(f'{folder}/{path}').hex()}"


def _items(numbers: Array, columns: Arrays) -> list[Item]:
    if not len(numbers):
        return []
    rest = [columns[field.name].tolist() for field in dataclasses.fields(Item)[1:]]
    return list(itertools.starmap(Item, zip(numbers.tolist(), *rest, strict=True)))
