"""Rows that a caller supplied for a file. They cannot be made again, so they wait for its return."""

from collections.abc import Iterator, Sequence

import numpy as np

from semblant.base import arrays
from semblant.storage import codec, links
from semblant.storage.items import NO_FOLDER, Item
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import Snapshot

_ID = "#id"


def retain(snapshot: Snapshot, items: Sequence[Item]) -> None:
    """Keep a copy of the rows of those of `items` that are files, under their present digests."""
    files = {item.number: item for item in items if item.folder != NO_FOLDER}
    for view in _supplied(snapshot):
        numbers, rows = snapshot.statistics(view).get(np.array([*files]))
        for place, item in enumerate(files[number] for number in numbers.tolist()):
            row = {**arrays.take(rows, slice(place, place + 1)), _ID: np.array([item.id], object)}
            key = f"{_prefix(view)}{item.digest.hex()}/{item.number}"
            snapshot.transaction.put(key, codec.pack(row))


def restore(snapshot: Snapshot, *, everywhere: bool) -> list[int]:
    """Give retained rows to files of the same content that have none. Give their numbers."""
    first_new = snapshot.manifest.linked_up_to
    restored: list[int] = []
    for view in _supplied(snapshot):
        waiting = list(_keys(snapshot, view))
        digests = {digest for _, digest, _ in waiting}
        copies = snapshot.items.with_digests(digests, first=0 if everywhere else first_new)
        numbers = [item.number for items in copies.values() for item in items]
        filled = set(snapshot.statistics(view).get(np.array(numbers), ())[0].tolist())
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
            snapshot.put_statistics(view, np.array([*rows]), arrays.concatenate([*rows.values()]))
        restored += rows
    return restored


def owners(snapshot: Snapshot) -> Iterator[tuple[bytes, int]]:
    """The digest of each retained row, and the number of the item that it was of."""
    for view in _supplied(snapshot):
        yield from ((digest, number) for _, digest, number in _keys(snapshot, view))


def _supplied(snapshot: Snapshot) -> list[StoredView]:
    return [view for view in snapshot.manifest.views if view.origin == "supplied"]


def _keys(snapshot: Snapshot, view: StoredView) -> Iterator[tuple[str, bytes, int]]:
    for key in snapshot.kv.keys(_prefix(view)):
        *_, digest, number = key.split("/")
        yield key, bytes.fromhex(digest), int(number)


def _prefix(view: StoredView) -> str:
    return f"view/{view.key}/retained/"
