"""Which items a filter leaves, for the grid, for a search and for an export."""

from pydantic import BaseModel, ConfigDict, Field

from semblant import Collection, InputError
from semblant.utils.paths import below
from semblant_drawing import Gallery
from semblant_web.recent import Recent

MOST_SELECTED = 1_000_000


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


def numbers(collection: Collection, selections: Recent[list[int]], asked: GridFilter) -> list[int]:
    gallery, text = Gallery(collection), asked.containing.strip()
    try:
        found = gallery.numbers(text, within=asked.within, where=asked.expression)
    except InputError:
        # A folder that has lost its pictures since it was chosen is empty, and no mistake.
        gallery.numbers(where=asked.expression)
        with collection.snapshot() as snapshot:
            if all(below(asked.folder, root) is None for root in snapshot.items.roots.values()):
                raise
        return []
    if asked.id:
        named = {entry.number for entry in gallery.entries(asked.id)}
        found = [number for number in found if number in named]
    if not asked.selection:
        return found
    kept = set(found)
    return [number for number in selections.get(asked.selection) if number in kept]
