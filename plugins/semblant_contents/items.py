"""The items with their fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from semblant import Collection, CollectionSnapshot, ExtensibleResult, Item, Member, Named
from semblant.utils import parts, values
from semblant.utils.arguments import Specs, texts_of
from semblant.utils.reports import Report, Row, counted
from semblant.utils.values import Value
from semblant_contents.members import ItemsMembers

_THUMBNAILS = 200


@dataclass(frozen=True)
class ListedItem(parts.Located):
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
        self._members_by_id = {i.id: known.original(i) for i in chosen if known.is_member(i)}

    def file(self, item: ListedItem) -> Path | Member | None:
        """An item's file, or what reads it from an archive, a video or a document."""
        return self._members_by_id.get(item.id, item.path)

    def columns(self) -> list[str]:
        return super().columns() or ["id", "path"]

    def to_json(self) -> Any:
        return [_row(i, values.in_json(i.fields)) for i in self]

    def rows(self) -> list[Row]:
        return [_row(i, values.in_cells(i.fields)) for i in self]

    def tables(self) -> list[list[Row]]:
        rows = self.rows()
        used = [name for name in self.columns() if any(row.get(name) is not None for row in rows)]
        return [
            [
                {name: row.get(name) for name in used if name != "path"}
                for row in map(parts.clock, rows)
            ]
        ]

    def notes(self) -> list[str]:
        return [f"{counted(len(self), 'image')}."]


def _row(item: ListedItem, fields: Mapping[str, Any]) -> Row:
    """A field that has the name of the item's `time` or `page` gives way to it, as in hits."""
    own = {"id": item.id} | parts.cells(item.address)
    return own | {f"fields.{name}" if name in own else name: v for name, v in fields.items()}


def items(
    collection: Collection,
    within: Named | None = None,
    *,
    where: str | None = None,
    fields: Specs = (),
) -> Items:
    """The items in order of id, with these fields or with all."""
    with collection.snapshot() as snapshot:
        return Items(snapshot, snapshot.items_within(within, where), texts_of(fields, "fields"))
