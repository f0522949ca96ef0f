"""`Collection.fields`: what is known of the items besides their pixels."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from semblant import Collection, Departed, Extensible, Registry, WriteSnapshot
from semblant.utils import values
from semblant.utils.errors import InputError
from semblant.utils.reports import Report, Row
from semblant.utils.values import Kind, Value, loaded
from semblant_contents.members import FieldsMembers


class FieldList(list[Row], Report):
    waiting = 0
    """How many pictures that have left have fields which it does not show."""

    def rows(self) -> list[Row]:
        return list(self)

    def notes(self) -> list[str]:
        return Departed.notes(self.waiting)


class WaitingFields(list[dict[str, Any]], Report):
    def rows(self) -> list[Row]:
        return [*map(values.in_cells, self)]

    def to_json(self) -> Any:
        return [*map(values.in_json, self)]

    def notes(self) -> list[str]:
        return [] if self else ["No fields are waiting."]

    def warnings(self) -> list[str]:
        """For another report to mention them."""
        return Departed.notes(len(self))


class Fields(FieldsMembers, Extensible):
    def __init__(self, collection: Collection) -> None:
        self.collection = collection

    @property
    def registry(self) -> Registry:
        return self.collection.registry

    def set(self, fields: Mapping[str, Mapping[str, Any]]) -> None:
        """By id and then by name: all of them, or none. None takes a value away.

        A value is a number, text, a date, True or False, or a list of tags. A field keeps the type of
        its first. One that files have too, such as `rating`, takes the place of the file's.
        """
        self.collection.write(lambda snapshot: snapshot.set_fields(fields))

    def get(self, item_id: str) -> dict[str, Value]:
        """Those that the item has."""
        with self.collection.snapshot() as snapshot:
            number = snapshot.items.require_ids([item_id])[item_id]
            found = snapshot.fields.get(np.array([number]), [*snapshot.fields])[number]
        return {name: value for name, value in found.items() if value is not None}

    @staticmethod
    def converted(value: object, kind: Kind) -> Value | None:
        """A value as a field of that type would hold it. It raises ValueError, with the remedy."""
        return None if values.is_missing(value) else loaded(values.stored(value, kind), kind)

    def list(self) -> FieldList:
        """Each field, with its type and how many items have it."""
        with self.collection.snapshot() as snapshot:
            tables = snapshot.fields
            own = {field.name for field in snapshot.manifest.fields} - {*tables.annotated}
            listed = FieldList(
                {"field": field.name, "type": field.kind}
                | {"from": "you" if field.name in own else "files"}
                | {"items": int(tables.column(field).known.sum())}
                for field in tables
            )
            listed.waiting = sum(bool(left.fields) for left in snapshot.departed())
        return listed

    def waiting(self) -> WaitingFields:
        """The fields that are kept for pictures that have left: a row for each, with its last id."""
        with self.collection.snapshot() as snapshot:
            found = [left for left in snapshot.departed() if left.fields]
        names = dict.fromkeys(name for left in found for name in left.fields)
        return WaitingFields({"id": left.id, **names, **left.fields} for left in found)

    def remove_waiting(self) -> int:
        """Delete the fields of all pictures that have left, and count those pictures."""

        def purge(snapshot: WriteSnapshot) -> list[Departed]:
            return snapshot.purge({left.number for left in snapshot.departed()}, item_data=False)

        return sum(bool(left.fields) for left in self.collection.write(purge))

    def counts(self, name: str) -> dict[Value, int]:
        """How many items have each value of a field, or each of its tags, the commonest first."""
        with self.collection.snapshot() as snapshot:
            field = snapshot.fields.require(name)
            column = snapshot.fields.column(field)
        counts: Counter[Value] = Counter()
        for stored, count in zip(*np.unique_counts(column.values[column.known]), strict=True):
            value = loaded(column.texts[stored] if column.texts else stored, field.kind)
            counts.update(dict.fromkeys(value if isinstance(value, list) else [value], int(count)))
        return dict(counts.most_common())

    def remove(self, name: str) -> None:
        """Take a field of your own from every item. What files say stays."""

        def drop(snapshot: WriteSnapshot) -> None:
            known = snapshot.fields.require(name).name
            if not (own := [field for field in snapshot.manifest.fields if field.name == known]):
                raise InputError(f"{known} comes from the pictures; name a field that you have set")
            snapshot.fields.drop(own[0])

        self.collection.write(drop)
