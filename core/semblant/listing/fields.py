"""`Collection.fields`: what is known of the items besides their pixels."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from semblant.bundled import FieldsMembers
from semblant.plugins.methods import Extensible
from semblant.storage.fields import values, writing
from semblant.storage.fields.tables import OF_ITEMS
from semblant.storage.fields.values import Kind, Value, loaded
from semblant.storage.retained import Retained, waiting_notes
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.errors import InputError, some
from semblant.utils.reports import Report, Row

if TYPE_CHECKING:
    import semblant


class FieldList(list[Row], Report):
    waiting = 0
    """How many pictures that have left have fields which it does not show."""

    def rows(self) -> list[Row]:
        return list(self)

    def notes(self) -> list[str]:
        return waiting_notes(self.waiting)


class WaitingFields(list[dict[str, Any]], Report):
    def rows(self) -> list[Row]:
        return [*map(values.in_cells, self)]

    def to_json(self) -> Any:
        return [*map(values.in_json, self)]

    def notes(self) -> list[str]:
        return [] if self else ["No fields are waiting."]

    def warnings(self) -> list[str]:
        """For another report to mention them."""
        return waiting_notes(len(self))


class Fields(FieldsMembers, Extensible):
    def __init__(self, collection: "semblant.Collection", workspace: Workspace) -> None:
        self.collection, self._workspace = collection, workspace

    @property
    def registry(self) -> "semblant.Registry":
        return self._workspace.registry

    def set(self, fields: Mapping[str, Mapping[str, Any]]) -> None:
        """By id and then by name: all of them, or none. None takes a value away.

        A value is a number, text, a date, True or False, or a list of tags. A field keeps the type of
        its first. One that files have too, such as `rating`, takes the place of the file's.
        """

        def put(snapshot: StoreSnapshot) -> None:
            writing.checked(snapshot, fields)
            writing.put(snapshot, fields, _numbers(snapshot, [*fields]))

        self._workspace.write(put)

    def get(self, item_id: str) -> dict[str, Value]:
        """Those that the item has."""
        with self._workspace.read() as snapshot:
            number = _numbers(snapshot, [item_id])[item_id]
            found = snapshot.fields.get(np.array([number]), [*snapshot.fields])[number]
        return {name: value for name, value in found.items() if value is not None}

    @staticmethod
    def converted(value: object, kind: Kind) -> Value | None:
        """A value as a field of that type would hold it. It raises ValueError, with the remedy."""
        return None if values.is_missing(value) else loaded(values.stored(value, kind), kind)

    def list(self) -> FieldList:
        """Each field, with its type and how many items have it."""
        with self._workspace.read() as snapshot:
            tables = snapshot.fields
            listed = FieldList(
                {"field": field.name, "type": field.kind}
                | {"from": "files" if field.name in (*tables.annotated, *OF_ITEMS) else "you"}
                | {"items": int(tables.column(field).known.sum())}
                for field in tables
            )
            listed.waiting = len(Retained(snapshot).waiting())
        return listed

    def waiting(self) -> WaitingFields:
        """The fields that are kept for pictures that have left: a row for each, with its last id."""
        with self._workspace.read() as snapshot:
            found = Retained(snapshot).waiting()
        names = dict.fromkeys(name for _, own in found for name in own)
        return WaitingFields({"id": history.id, **names, **own} for history, own in found)

    def remove_waiting(self) -> int:
        """Delete the fields of all pictures that have left, and count those pictures."""

        def forget(snapshot: StoreSnapshot) -> int:
            retained = Retained(snapshot)
            return retained.forget_fields({*retained.histories})

        return self._workspace.write(forget)

    def counts(self, name: str) -> dict[Value, int]:
        """How many items have each value of a field, or each of its tags, the commonest first."""
        with self._workspace.read() as snapshot:
            field = snapshot.fields.require(name)
            column = snapshot.fields.column(field)
        counts: Counter[Value] = Counter()
        for stored, count in zip(*np.unique_counts(column.values[column.known]), strict=True):
            value = loaded(column.texts[stored] if column.texts else stored, field.kind)
            counts.update(dict.fromkeys(value if isinstance(value, list) else [value], int(count)))
        return dict(counts.most_common())

    def remove(self, name: str) -> None:
        """Take a field of your own from every item. What files say stays."""

        def drop(snapshot: StoreSnapshot) -> None:
            known = snapshot.fields.require(name).name
            if not (own := [field for field in snapshot.manifest.fields if field.name == known]):
                raise InputError(f"{known} comes from the pictures; name a field that you have set")
            snapshot.fields.drop(own[0])

        self._workspace.write(drop)


def _numbers(snapshot: StoreSnapshot, ids: list[Any]) -> dict[str, int]:
    found = {i: snapshot.items.with_callers_id(i) if isinstance(i, str) else None for i in ids}
    if unknown := [item_id for item_id, number in found.items() if number is None]:
        raise InputError(f"no item has the id {some(unknown)}; add it first, or check it")
    return {item_id: number for item_id, number in found.items() if number is not None}
