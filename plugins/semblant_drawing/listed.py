"""Lists of items as contact sheets, and in notebooks."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from PIL import Image

from semblant import CollectionSnapshot, ImageLike, InputError, Item, Items, Reader, Report
from semblant.utils.arguments import PathLike
from semblant.utils.reports import Row
from semblant_drawing.notebook import notebook_html
from semblant_drawing.sheets import Band, Heading, Tile, draw_sheet

T = TypeVar("T")

_DRAWN = 200


class Listed(list[T], Report):
    """A report with an entry for each of some items: a dataclass with an `id` and a `path`."""

    def __init__(
        self, entries: Iterable[T], items: Sequence[Item], snapshot: CollectionSnapshot
    ) -> None:
        """`items` has each entry's item."""
        super().__init__(entries)
        self._reader = snapshot.reader
        self._thumbnails = {item.id: snapshot.items.thumbnail(item) for item in items[:_DRAWN]}

    def rows(self) -> list[Row]:
        return [dict(vars(entry)) for entry in self]

    def tables(self) -> list[list[Row]]:
        return [[{name: row[name] for name in row if name != "path"} for row in self.rows()]]

    def sheet(self, path: PathLike | None = None) -> Image.Image:
        """The first 200 as one picture, saved if `path` is given."""
        return _sheet(self, self._thumbnails, map(self._title, self), self._reader, path)

    def _repr_html_(self) -> str:
        ids = (vars(entry)["id"] for entry in self)
        tiles = [
            Tile(self._thumbnails.get(item), self._title(entry), item)
            for item, entry in zip(ids, self, strict=True)
        ]
        return notebook_html([Band([], tiles)], self._reader, self.notes(), "pictures")

    def _title(self, entry: T) -> str:
        """What is written above its id."""
        return ""


def sheet_of_items(items: Items, path: PathLike | None = None) -> Image.Image:
    """The first 200 as one picture, saved if `path` is given."""
    return _sheet(items, items.thumbnails, [""] * len(items), items.reader, path)


def _sheet(
    report: Sequence[object],
    thumbnails: Mapping[str, ImageLike | None],
    titles: Iterable[str],
    reader: Reader,
    path: PathLike | None,
) -> Image.Image:
    if not report:
        raise InputError("there is no picture to draw; leave out --sheet")
    tiles = [Tile(thumbnails[i], title, i) for i, title in zip(thumbnails, titles, strict=False)]
    heading = Heading(type(report).__name__, "", f"{len(tiles):,} of {len(report):,}")
    return draw_sheet([Band([heading], tiles)], min(len(tiles), 8), reader, path)
