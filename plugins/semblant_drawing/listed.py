"""A report with a row for each of some items, which can also be drawn."""

import os
from collections.abc import Iterable, Sequence
from typing import TypeVar

from PIL import Image

from semblant.images.reader import ImageLike, Reader
from semblant.storage.items import Item, Items
from semblant.utils.errors import InputError
from semblant.utils.reports import Report, Row

T = TypeVar("T")

DRAWN = 200


class Listed(list[T], Report):
    """An entry is a dataclass with an `id` and a `path`. Subclasses give its `_title`."""

    def __init__(
        self, entries: Iterable[T], shown: Sequence[Item], items: Items, reader: Reader
    ) -> None:
        """`shown` has each entry's item."""
        super().__init__(entries)
        self._reader = reader
        self._pictures: dict[str, ImageLike | None] = {
            i.id: items.thumbnail(i) for i in shown[:DRAWN]
        }

    def rows(self) -> list[Row]:
        return [dict(vars(entry)) for entry in self]

    def tables(self) -> list[list[Row]]:
        return [[{name: row[name] for name in row if name != "path"} for row in self.rows()]]

    def sheet(self, path: str | os.PathLike[str] | None = None) -> Image.Image:
        """The first 200 as one picture, saved if `path` is given."""
        from semblant_drawing import sheets

        if not self:
            raise InputError("there is no picture to draw; leave out --sheet")
        tiles = [
            sheets.Tile(picture, self._title(entry), item_id)
            for entry, (item_id, picture) in zip(self, self._pictures.items(), strict=False)
        ]
        heading = sheets.Heading(type(self).__name__, "", f"{len(tiles):,} of {len(self):,}")
        return sheets.draw([sheets.Band([heading], tiles)], min(len(tiles), 8), self._reader, path)

    def _title(self, entry: T) -> str:
        return ""
