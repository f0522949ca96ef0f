"""What `duplicates` returns."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from semblant.base.errors import InputError
from semblant.base.reports import Report, Row, counted
from semblant.images.reader import Reader

_DRAWN_GROUPS, _DRAWN_COPIES = 100, 8


@dataclass(frozen=True)
class Copy:
    id: str
    path: Path | None
    width: int
    height: int
    size: int
    """Of its file, in bytes."""
    exact: bool
    """Whether another of its group has the very same content."""


class Duplicates(list[list[Copy]], Report):
    """Groups of copies, each with the one that has the most pixels first."""

    def __init__(self, groups: Iterable[list[Copy]], reader: Reader) -> None:
        super().__init__(groups)
        self._reader = reader

    def columns(self) -> list[str]:
        return ["group", *Copy.__annotations__]

    def rows(self) -> list[Row]:
        return [
            {"group": number} | vars(copy) | {"path": copy.path and str(copy.path)}
            for number, group in enumerate(self, start=1)
            for copy in group
        ]

    def tables(self) -> list[list[Row]]:
        return [
            [
                {
                    "group": row["group"],
                    "id": row["id"],
                    "pixels": f"{row['width']} x {row['height']}",
                }
                | {"bytes": row["size"], "copy": "exact" if row["exact"] else "near"}
                for row in self.rows()
            ]
        ]

    def notes(self) -> list[str]:
        if not self:
            return ["No duplicates."]
        return [
            f"{counted(sum(map(len, self)), 'image')} in {counted(len(self), 'group')}. Nothing was "
            "deleted. Part two that are not the same with --apart."
        ]

    def sheet(self, path: str | os.PathLike[str] | None = None) -> Image.Image:
        """The first groups as one picture, saved if `path` is given."""
        from semblant.drawing import sheets

        if not self:
            raise InputError("there are no duplicates to draw; leave out --sheet")
        bands = []
        for group in self[:_DRAWN_GROUPS]:
            tiles = [sheets.Tile(c.path, f"{c.width} x {c.height}", c.id) for c in group]
            bands.append(sheets.Band(tiles[:1], tiles[1 : 1 + _DRAWN_COPIES]))
        return sheets.draw(bands, max(len(band.tiles) for band in bands), self._reader, path)
