"""The items with their fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from semblant.bundled import ItemsMembers
from semblant.plugins.methods import ExtensibleResult
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.fields import values
from semblant.storage.fields.values import Value
from semblant.storage.items import Item
from semblant.utils.reports import Report, Row, counted

_THUMBNAILS = 200


@dataclass(frozen=True)
class ListedItem:
    id: str
    path: Path | None
    address: str | None
    """Its path, which may go on inside an archive, or its URL."""
    fields: Mapping[str, Value | None] = field(hash=False)


class Items(list[ListedItem], ItemsMembers, ExtensibleResult, Report):
    """In order of id. Each has the same fields, with None where it has no value."""

    def __init__(
        self, snapshot: CollectionSnapshot, chosen: Sequence[Item], names: Sequence[str]
    ) -> None:
        known = snapshot.items
        fields = [*map(snapshot.fields.require, names)] or [*snapshot.fields]
        found = snapshot.fields.get(np.array([i.number for i in chosen]), fields)
        self.extend(
            ListedItem(i.id, known.file(i), known.address(i), found[i.number]) for i in chosen
        )
        self._registry, self.reader = snapshot.registry, snapshot.reader
        self.thumbnails = {item.id: known.thumbnail(item) for item in chosen[:_THUMBNAILS]}
        """By id, small pictures of the first few, which `reader` reads."""

    def columns(self) -> list[str]:
        return super().columns() or ["id", "path"]

    def to_json(self) -> Any:
        return [{"id": i.id, "path": i.address} | values.in_json(i.fields) for i in self]

    def rows(self) -> list[Row]:
        return [{"id": i.id, "path": i.address} | values.in_cells(i.fields) for i in self]

    def tables(self) -> list[list[Row]]:
        rows = self.rows()
        used = [name for name in self.columns() if any(row[name] is not None for row in rows)]
        return [[{name: row[name] for name in used if name != "path"} for row in rows]]

    def notes(self) -> list[str]:
        return [f"{counted(len(self), 'image')}."]
