"""What `map` returns."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from PIL import Image

from semblant import Collection, require_extra
from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant.utils.reports import Report, Row, counted, views_note
from semblant.utils.values import in_cells, in_json
from semblant_analysis.mapping.colouring import Colouring, colouring
from semblant_drawing import Tile, thumbnail

_LISTED = 200


@dataclass(frozen=True, eq=False)
class Map(Report):
    """`points[i]` is where `ids[i]` lies, in the unit of the distances. The axes have no meaning."""

    ids: list[str]
    points: Array
    numbers: Array
    """Each item's number in the collection, or -1 if it has no image there."""
    stress: float
    """Kruskal's stress-1: 0 if the map has every pair's distance in the right order."""
    metric_stress: float
    """The same, where it must have their ratios too."""
    accuracy: float | None
    """For a study of triplets, the share of them that the map obeys."""
    measured: int
    """How many items, chosen at random, the stress was measured on."""
    mapper: str
    study: str | None
    view: str | None
    """None for a study's consensus."""
    views: list[str]
    """The names of those that `view` stands for."""
    warnings: list[str]
    """What a reader of the map must know. They are logged too, as it is made."""
    _collection: Collection = field(repr=False)
    colouring: Colouring | None = field(default=None, repr=False)
    """What it is coloured `by`, each item's `values` and `colours`, and the `legend`."""

    def coloured(self, by: str) -> Self:
        """The same map, coloured by "folder", "label" or a field. The collection must be open."""
        with self._collection.snapshot() as snapshot:
            return replace(self, colouring=colouring(snapshot, by, self.numbers))

    def rows(self) -> list[Row]:
        return [*map(in_cells, self._items())]

    def to_json(self) -> Any:
        names = "study view views mapper stress metric_stress accuracy measured warnings"
        found = {name: getattr(self, name) for name in names.split()}
        if self.colouring:
            found |= {"colour_by": self.colouring.by, "legend": self._legend()}
        return found | {"items": [*map(in_json, self._items())]}

    def tables(self) -> list[list[Row]]:
        return [
            self.rows()[: _LISTED if len(self.ids) <= _LISTED else 10],
            *filter(None, [self._legend()]),
        ]

    def notes(self) -> list[str]:
        sample = f", on a sample of {self.measured:,}" if self.measured < len(self.ids) else ""
        notes = [
            f"{counted(len(self.ids), 'item')} in {self._subject}, by {self.mapper}.",
            f"Stress-1 is {self.stress:.4f}, and {self.metric_stress:.4f} if ratios count{sample}.",
        ]
        if self.view == "default":
            notes.append(views_note(self.views))
        if self.accuracy is not None:
            notes.append(f"The map obeys {self.accuracy:.1%} of the triplets.")
        if len(self.ids) > _LISTED:
            notes.append("Only the first are listed; --format csv has all.")
        return notes

    def plot(self, path: PathLike | None = None) -> Any:
        """A matplotlib figure, saved if `path` is given. The collection must still be open."""
        require_extra("plot")
        from semblant_analysis.mapping import scatter

        with self._collection.snapshot() as snapshot:

            def picture(place: int, side: int) -> Image.Image | None:
                number = int(self.numbers[place])
                for item in snapshot.items.get([number] if number >= 0 else []):
                    tile = Tile(snapshot.items.thumbnail(item), "", "")
                    return thumbnail(tile, snapshot.reader, side)
                return None

            title = f"{self._subject[0].upper()}{self._subject[1:]} (stress-1 {self.stress:.3f})"
            return scatter.labelled(self.points, self.ids, picture, title, path, self.colouring)

    def _items(self) -> list[Row]:
        points = self.points.tolist()
        rows = [{"id": item, "x": x, "y": y} for item, (x, y) in zip(self.ids, points, strict=True)]
        if self.colouring:
            by = self.colouring.by
            for row, value in zip(rows, self.colouring.values, strict=True):
                row[f"field {by}" if by in row else by] = value
        return rows

    def _legend(self) -> list[Row]:
        legend = self.colouring.legend if self.colouring else []
        return [{"name": name, "colour": colour, "items": len(own)} for name, colour, own in legend]

    @property
    def _subject(self) -> str:
        if self.view == "default":
            return "the default views"
        return f"the view {self.view}" if self.view else f"the consensus of {self.study}"
