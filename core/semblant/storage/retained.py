"""Rows that a caller supplied for a file. They cannot be made again, so they wait for its return."""

from collections.abc import Iterator, Sequence

import numpy as np

from semblant import arrays
from semblant.storage import codec, links
from semblant.storage.catalog import NO_FOLDER, Item
from semblant.storage.contents import Contents
from semblant.storage.manifest import StoredView

_ID = "#id"


def retain(contents: Contents, items: Sequence[Item]) -> None:
    """Keep a copy of the rows of those of `items` that are files, under their present digests."""
    files = {item.number: item for item in items if item.folder != NO_FOLDER}
    for view in _supplied(contents):
        numbers, rows = contents.statistics(view).get(np.array([*files]))
        for place, item in enumerate(files[number] for number in numbers.tolist()):
            row = {**arrays.take(rows, slice(place, place + 1)), _ID: np.array([item.id], object)}
            key = f"{_prefix(view)}{item.digest.hex()}/{item.number}"
            contents.transaction.put(key, codec.pack(row))


def restore(contents: Contents, *, everywhere: bool) -> list[int]:
    """Give retained rows to files of the same content that have none. Give their numbers."""
    first_new = contents.manifest.linked_up_to
    restored: list[int] = []
    for view in _supplied(contents):
        waiting = list(_keys(contents, view))
        digests = {digest for _, digest, _ in waiting}
        copies = contents.items.with_digests(digests, first=0 if everywhere else first_new)
        numbers = [item.number for items in copies.values() for item in items]
        filled = set(contents.statistics(view).get(np.array(numbers), ())[0].tolist())
        edited = {item.number for item in contents.items.get([n for _, _, n in waiting])}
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
                row = dict(codec.unpack(bytes(contents.snapshot.get(key) or b"")))
                name = row.pop(_ID)[0]
                item = max(free, key=lambda item: links.likeness(name, item))
                rows[item.number] = row
                filled.add(item.number)
                contents.transaction.delete(key)
        if rows:
            contents.put_statistics(view, np.array([*rows]), arrays.concatenate([*rows.values()]))
        restored += rows
    return restored


def owners(contents: Contents) -> Iterator[tuple[bytes, int]]:
    """The digest of each retained row, and the number of the item that it was of."""
    for view in _supplied(contents):
        yield from ((digest, number) for _, digest, number in _keys(contents, view))


def _supplied(contents: Contents) -> list[StoredView]:
    return [view for view in contents.manifest.views if view.origin == "supplied"]


def _keys(contents: Contents, view: StoredView) -> Iterator[tuple[str, bytes, int]]:
    for key in contents.snapshot.keys(_prefix(view)):
        *_, digest, number = key.split("/")
        yield key, bytes.fromhex(digest), int(number)


def _prefix(view: StoredView) -> str:
    return f"view/{view.key}/retained/"
