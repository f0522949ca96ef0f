"""`Collection.gallery`: the items as pictures, for a program that shows them."""

import contextlib
import dataclasses
import itertools
import os
import posixpath
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from semblant import (
    Collection,
    CollectionSnapshot,
    ImageError,
    ImageLike,
    Item,
    Member,
    Named,
    Pixels,
)
from semblant.utils.digests import digest_of
from semblant.utils.names import composed
from semblant.utils.paths import join


@dataclass(frozen=True)
class Entry:
    """What can be known of an item without reading its file."""

    number: int
    """It stays when the file is moved or edited, and is never given to another item."""
    id: str
    path: Path | None
    size: tuple[int, int] | None
    """The upright, full-size image's width and height; None if the item has only vectors."""
    digest: str
    """It changes when the content does, so it can tag a cached picture."""
    address: str | None = None
    """Its path, which may go on inside an archive, or its URL."""
    has_preview: bool = False

    @property
    def has_file(self) -> bool:
        """Whether its file is there. One in an archive or at a URL is taken to be."""
        return self.path.is_file() if self.path else self.address is not None


class Gallery:
    """A page of a collection is `entries(numbers()[start:stop])`."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    def revision(self) -> str:
        """A tag that changes whenever the items, their fields or the views do. It is quick to get."""
        with self._collection.snapshot() as snapshot:
            return snapshot.revision()

    def numbers(
        self, containing: str = "", *, within: Named | None = None, where: str | None = None
    ) -> list[int]:
        """The numbers of the items whose id has some text, in any case. The newest come last."""
        with self._collection.snapshot() as snapshot:
            scope, names = snapshot.scope(within, where), ["id"] * bool(containing)
            table = snapshot.items.table
            numbers, columns = table.read(names) if scope is None else table.get(scope, names)
        every: list[int] = numbers.tolist()
        if not (containing and every):
            return every
        text, ids = composed(containing).casefold(), columns["id"].tolist()
        return [
            n for n, item_id in zip(every, ids, strict=True) if text in composed(item_id).casefold()
        ]

    def folders(self) -> dict[str, int]:
        """The indexed folders and their subfolders, in order, with how many items lie below each.

        Each can be given as `within`. An item with no file lies in the folders that its id names.
        """
        names = "folder", "path", "id"
        with self._collection.snapshot() as snapshot:
            _, columns = snapshot.items.table.read(names)
            roots = snapshot.items.roots
        rows = zip(*(columns[name].tolist() for name in names if columns), strict=True)
        direct = Counter((key, posixpath.dirname(path or name)) for key, path, name in rows)
        counts: Counter[str] = Counter()
        for (key, inner), count in direct.items():
            parts = inner.split("/") if inner else []
            below = list(itertools.accumulate(parts, lambda above, part: f"{above}/{part}"))
            if key in roots:
                below = [roots[key], *(join(roots[key], folder) for folder in below)]
            counts.update(dict.fromkeys(filter(None, below), count))
        return {folder: counts[folder] for folder in sorted(counts, key=lambda f: Path(f).parts)}

    def entries(self, items: Iterable[int | str]) -> list[Entry]:
        """The items with these numbers or ids, in that order. Unknown ones are left out."""
        with self._collection.snapshot() as snapshot:
            return [_entry(snapshot, item) for item in _found(snapshot, items)]

    def has_original(self, item: int | Entry) -> bool:
        """Whether its file is there unchanged, as far as can be told without reading it."""
        with self._collection.snapshot() as snapshot:
            return snapshot.items.original(_required(snapshot, item)) is not None

    def original(self, item: int | Entry) -> bytes:
        """The bytes that an item was indexed from. A file that now has others is an error."""
        with self._collection.snapshot() as snapshot:
            found = _required(snapshot, item)
            file = snapshot.items.original(found)
        return _checked(file, found)

    def file_name(self, item: int | Entry) -> str:
        """What to call a copy of its `original`."""
        with self._collection.snapshot() as snapshot:
            found = _required(snapshot, item)
            return file.name if (file := snapshot.items.original(found)) else found.id

    def picture(self, image: int | Entry | ImageLike, max_side: int | None = None) -> Pixels:
        """An item, by its number, entry or id, or any other image, read as the collection reads it.

        An item whose file is away or has changed is shown by its preview.
        """
        with self._collection.snapshot() as snapshot:
            decoding = dataclasses.replace(snapshot.reader.decoding, max_side=max_side)
            reader, items = dataclasses.replace(snapshot.reader, decoding=decoding), snapshot.items
            if isinstance(image, int | Entry):
                [example] = snapshot.examples_of([_required(snapshot, image)])
            elif isinstance(image, str | os.PathLike) and os.path.isdir(image):
                raise ImageError(f"{image} is a folder; name one picture")
            else:
                [example] = snapshot.examples([image])
            if item := example.item if example.is_stored else None:
                file, preview = items.original(item), items.preview(item)
        if item is None:
            return dataclasses.replace(example, reader=reader).pixels
        try:
            return reader.read(_checked(file, item))
        except ImageError:
            if preview is None:
                raise
        return dataclasses.replace(reader.read(preview), full_size=preview.full_size)


def _found(snapshot: CollectionSnapshot, items: Iterable[int | str]) -> list[Item]:
    numbers = (snapshot.items.with_id(item) if isinstance(item, str) else item for item in items)
    limit = snapshot.manifest.next_number
    return snapshot.items.get([n for n in numbers if n is not None and 0 <= n < limit])


def _required(snapshot: CollectionSnapshot, item: int | Entry) -> Item:
    """An entry stands for its item only while that has the same content."""
    number = item.number if isinstance(item, Entry) else item
    if not (found := _found(snapshot, [number])):
        raise ImageError(f"there is no item number {number}; choose one that is still there")
    if isinstance(item, Entry) and item.digest != found[0].digest.hex():
        raise ImageError(f"{item.id} has been indexed again; get its new entry")
    return found[0]


def _checked(file: Path | Member | None, item: Item) -> bytes:
    """The bytes themselves are checked, as another file may take its place at any moment."""
    if isinstance(file, Member):
        return file.read()
    with contextlib.suppress(OSError):
        if file is not None and digest_of(data := file.read_bytes()) == item.digest:
            return data
    raise ImageError(f"{item.id} has no file at hand; index a file of it")


def _entry(snapshot: CollectionSnapshot, item: Item) -> Entry:
    items = snapshot.items
    size = (item.width, item.height) if item.width else None
    file, has_preview = items.file(item), items.has_preview(item.number)
    return Entry(
        item.number, item.id, file, size, item.digest.hex(), items.address(item), has_preview
    )
