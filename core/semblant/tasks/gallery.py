"""`Collection.gallery`: the items as pictures, for a program that shows them."""

import contextlib
import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from semblant.base.errors import ImageError
from semblant.base.names import composed
from semblant.components.pixels import Pixels
from semblant.images.reader import ImageLike
from semblant.index import examples
from semblant.storage.items import Item, Items
from semblant.storage.snapshot import Snapshot
from semblant.storage.workspace import Workspace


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

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def numbers(self, containing: str = "") -> list[int]:
        """The numbers of the items whose id has some text, in any case. The newest come last."""
        with self._workspace.read() as snapshot:
            numbers, columns = snapshot.items.table.read(["id"] if containing else [])
        every: list[int] = numbers.tolist()
        if not (containing and every):
            return every
        text, ids = composed(containing).casefold(), columns["id"].tolist()
        return [
            n for n, item_id in zip(every, ids, strict=True) if text in composed(item_id).casefold()
        ]

    def entries(self, items: Iterable[int | str]) -> list[Entry]:
        """The items with these numbers or ids, in that order. Unknown ones are left out."""
        with self._workspace.read() as snapshot:
            return [_entry(item, snapshot.items) for item in _found(snapshot, items)]

    def picture(self, image: int | ImageLike, max_side: int | None = None) -> Pixels:
        """An item, by its number or id, or any other image, read as the collection reads it.

        An item whose file is away or has changed is shown by its preview.
        """
        with self._workspace.read() as snapshot:
            decoding = dataclasses.replace(snapshot.manifest.decoding, max_side=max_side)
            reader = self._workspace.reader(decoding)
            if not isinstance(image, int):
                example = examples.of_image(image, snapshot.items, reader)
            elif found := _found(snapshot, [image]):
                example = examples.of_item(found[0], snapshot.items, reader)
            else:
                raise ImageError(f"there is no item number {image}; choose one that is still there")
            preview = (
                snapshot.items.preview(example.item) if example.item and example.is_stored else None
            )
        with contextlib.suppress(*[ImageError] if preview else []):
            if example.image is not None:
                return example.pixels
        if preview is None:
            raise ImageError(f"{example.name} has no file at hand; index a file of it")
        return dataclasses.replace(reader.read(preview), full_size=preview.full_size)


def _found(snapshot: Snapshot, items: Iterable[int | str]) -> list[Item]:
    numbers = (snapshot.items.with_id(item) if isinstance(item, str) else item for item in items)
    limit = snapshot.manifest.next_number
    return snapshot.items.get([n for n in numbers if n is not None and 0 <= n < limit])


def _entry(item: Item, items: Items) -> Entry:
    size = (item.width, item.height) if item.width else None
    file, has_preview = items.file(item), items.preview(item) is not None
    return Entry(
        item.number, item.id, file, size, item.digest.hex(), items.address(item), has_preview
    )
