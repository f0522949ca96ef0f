"""Vectors and fields that a user gave a file. They cannot be made again, so they wait for its return."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from semblant.base import arrays
from semblant.base.arrays import Array, Arrays
from semblant.storage import codec, links
from semblant.storage.items import NO_FOLDER, Item
from semblant.storage.snapshot import Snapshot
from semblant.storage.table import BlockTable

_ID = "#id"


class _Supplied(NamedTuple):
    table: BlockTable
    put: Callable[[Array, Arrays], object]
    prefix: str


def retain(snapshot: Snapshot, items: Sequence[Item]) -> None:
    """Keep a copy of the rows of those of `items` that are files, under their present digests."""
    files = {item.number: item for item in items if item.folder != NO_FOLDER}
    for kept in _supplied(snapshot):
        numbers, rows = kept.table.get(np.array([*files]))
        for place, item in enumerate(files[number] for number in numbers.tolist()):
            row = {**arrays.take(rows, slice(place, place + 1)), _ID: np.array([item.id], object)}
            key = f"{kept.prefix}{item.digest.hex()}/{item.number}"
            snapshot.transaction.put(key, codec.pack(row))


def restore(snapshot: Snapshot, *, everywhere: bool) -> list[int]:
    """Give retained rows to files of the same content that have none. Give their numbers."""
    first_new = snapshot.manifest.linked_up_to
    restored: list[int] = []
    for kept in _supplied(snapshot):
        waiting = list(_keys(snapshot, kept))
        digests = {digest for _, digest, _ in waiting}
        copies = snapshot.items.with_digests(digests, first=0 if everywhere else first_new)
        numbers = [item.number for items in copies.values() for item in items]
        filled = set(kept.table.get(np.array(numbers), ())[0].tolist())
        edited = {item.number for item in snapshot.items.get([n for _, _, n in waiting])}
        rows = {}
        for key, digest, number in waiting:
            free = [
                item
                for item in copies.get(digest, ())
                if item.folder != NO_FOLDER
                and item.number not in filled
                and (number not in edited or item.number >= first_new)
            ]
            if free:
                row = dict(codec.unpack(bytes(snapshot.kv.get(key) or b"")))
                name = row.pop(_ID)[0]
                item = max(free, key=lambda item: links.likeness(name, item))
                rows[item.number] = row
                filled.add(item.number)
                snapshot.transaction.delete(key)
        if rows:
            kept.put(np.array([*rows]), arrays.concatenate([*rows.values()]))
        restored += rows
    return restored


def owners(snapshot: Snapshot) -> Iterator[tuple[bytes, int]]:
    """The digest of each retained row, and the number of the item that it was of."""
    for kept in _supplied(snapshot):
        yield from ((digest, number) for _, digest, number in _keys(snapshot, kept))


def _supplied(snapshot: Snapshot) -> Iterator[_Supplied]:
    for view in snapshot.manifest.views:
        if view.origin == "supplied":
            put = functools.partial(snapshot.put_statistics, view)
            yield _Supplied(snapshot.statistics(view), put, f"view/{view.key}/retained/")
    for field in snapshot.manifest.fields:
        table = snapshot.fields.of_users(field)
        yield _Supplied(table, table.put, f"field/{field.key}/retained/")


def _keys(snapshot: Snapshot, kept: _Supplied) -> Iterator[tuple[str, bytes, int]]:
    for key in snapshot.kv.keys(kept.prefix):
        *_, digest, number = key.split("/")
        yield key, bytes.fromhex(digest), int(number)
