"""Which items a filter leaves, for the grid, for a search and for an export."""

import functools

from pydantic import BaseModel, ConfigDict, Field

import semblant
from semblant_web.selections import Selections


class Filter(BaseModel):
    model_config = ConfigDict(frozen=True)

    folder: str = Field(default="", description="One of `/api/folders`, with its subfolders.")
    where: str = Field(default="", max_length=4000, description="As for `--where`.")

    @property
    def within(self) -> str | None:
        # With a final slash it cannot name a file, which would be read as a list of items.
        return f"{self.folder}/" if self.folder else None

    @property
    def expression(self) -> str | None:
        return self.where.strip() or None


class GridFilter(Filter):
    containing: str = Field(default="", description="A part of the id, in any case.")
    selection: str = Field(default="", description="A key from `/api/selections`.")
    id: tuple[str, ...] = Field(default=(), description="Only the items with these very ids.")


class Browsing:
    def __init__(self, gallery: semblant.Gallery, selections: Selections) -> None:
        self._gallery, self._selections = gallery, selections
        # The grid asks again for each page.
        self._filtered = functools.lru_cache(4)(self._filter)

    def numbers(self, asked: GridFilter) -> list[int]:
        """In the order of the selection, or else in that in which they were added."""
        return self._filtered(asked, self._gallery.revision())

    def _filter(self, asked: GridFilter, revision: str) -> list[int]:
        numbers = self._gallery.numbers(
            asked.containing.strip(), within=asked.within, where=asked.expression
        )
        if asked.id:
            named = {entry.number for entry in self._gallery.entries(asked.id)}
            numbers = [number for number in numbers if number in named]
        if not asked.selection:
            return numbers
        kept = set(numbers)
        return [number for number in self._selections.get(asked.selection) if number in kept]
