"""What `trace` returns."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from PIL import Image

from semblant import Example, ImageLike, Placement
from semblant.utils import parts
from semblant.utils.errors import some
from semblant.utils.reports import Report, Row
from semblant_drawing import Band, Tile, draw_sheet, notebook_html

_COLUMNS = ["query", "rank", "id", "path", "verdict", "corners", "mirrored"]
_PAIR_SIDE = 320


@dataclass(frozen=True)
class Match(parts.Located):
    """An item that the query shows, wholly or in part."""

    query: str
    rank: int
    id: str
    path: Path | None
    verdict: Literal["source", "related"]
    corners: tuple[tuple[float, float], ...]
    """The item's four, from its top left clockwise, in pixels of the query. They may lie outside it."""
    mirrored: bool
    placement: Placement = field(repr=False, compare=False)
    address: str | None = None
    """As a hit's."""
    _picture: ImageLike | None = field(default=None, repr=False, compare=False)

    @property
    def label(self) -> str:
        return self.verdict + ", mirrored" * self.mirrored


class Matches(list[Match], Report):
    """Each query's sources, best first, and then the items that are related to it."""

    def __init__(
        self, found: Iterable[tuple[Example, Sequence[Match]]], caveats: Sequence[str] = ()
    ) -> None:
        self.caveats = list(caveats)
        self._by_query = list(found)
        super().__init__(match for _, matches in self._by_query for match in matches)

    @property
    def unmatched(self) -> list[str]:
        """The queries that have no match."""
        return [example.name for example, matches in self._by_query if not matches]

    def columns(self) -> list[str]:
        return super().columns() or _COLUMNS

    def to_json(self) -> Any:
        return [
            {name: getattr(match, name) for name in _COLUMNS}
            | parts.cells(match.address)
            | {"corners": list(map(list, match.corners))}
            for match in self
        ]

    def rows(self) -> list[Row]:
        """The corners are eight numbers."""
        return [
            row | {"corners": [n for xy in row["corners"] for n in xy]} for row in self.to_json()
        ]

    def tables(self) -> list[list[Row]]:
        return [
            [
                ({"query": match.query} if self._by_query[1:] else {})
                | {"rank": match.rank, "verdict": match.label, "id": match.id}
                | parts.clock({"id": match.id} | parts.place(match.address))
                | {"corners": "  ".join(f"{round(x)},{round(y)}" for x, y in match.corners)}
                for match in self
            ]
        ]

    def notes(self) -> list[str]:
        notes = [f"No match for {some(self.unmatched)}."] if self.unmatched else []
        if any(match.verdict == "related" for match in self):
            notes.append("Only a part of a related picture agrees, so it may not be the source.")
        return notes

    def sheet(self, path: str | os.PathLike[str] | None = None) -> Image.Image:
        """Each pair side by side, with what they share outlined in both. It is saved at `path`."""
        return draw_sheet(self._bands(), 1, self._by_query[0][0].reader, path, _PAIR_SIDE)

    def _repr_html_(self) -> str:
        return notebook_html(self._bands(), self._by_query[0][0].reader, self.notes())

    def _bands(self) -> list[Band]:
        bands = []
        for example, matches in self._by_query:
            for match in matches:
                placed, is_guess = match.placement, match.verdict != "source"
                query = Tile(example.image, "query", example.name, None, placed.in_query, is_guess)
                item = Tile(match._picture, match.label, match.id, None, placed.in_item, is_guess)
                bands.append(Band([query], [item]))
            if not matches:
                bands.append(Band([Tile(example.image, "no match", example.name)], []))
        return bands
