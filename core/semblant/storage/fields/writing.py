"""Setting users' fields, all of them or none."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from semblant.storage.fields.tables import NAMES, OF_ITEMS
from semblant.storage.manifest import StoredField
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils import values
from semblant.utils.cells import UNPRINTABLE
from semblant.utils.errors import InputError
from semblant.utils.names import composed, folded
from semblant.utils.values import Kind, Stored

RESERVED = (*NAMES, *OF_ITEMS, "path")


def checked(
    snapshot: StoreSnapshot, rows: Mapping[Any, Any]
) -> dict[str, tuple[Kind, dict[Any, Stored | None]]]:
    """By field: its type, and its values as they are stored. `rows` has each item's fields by name."""
    if not isinstance(rows, Mapping) or not all(isinstance(row, Mapping) for row in rows.values()):
        raise InputError("fields are given by id and then by name, as {'sku-1': {'price': 12.5}}")
    columns: defaultdict[Any, dict[Any, Any]] = defaultdict(dict)
    for item, row in rows.items():
        for name, value in row.items():
            columns[name][item] = None if values.is_missing(value) else value
    found: dict[str, tuple[Kind, dict[Any, Stored | None]]] = {}
    for given, column in columns.items():
        name = _checked_name(given)
        if (field := snapshot.fields.find(name)) is None and all(
            v is None for v in column.values()
        ):
            continue
        if twin := next((other for other in found if folded(other) == folded(name)), None):
            raise InputError(f"{twin!r} and {name!r} are one field; spell it one way")
        name, kind = (field.name, field.kind) if field else (name, _kind(name, column))
        found[name] = kind, {item: _stored(name, kind, item, v) for item, v in column.items()}
    return found


def put(snapshot: StoreSnapshot, rows: Mapping[str, Any], numbers: Mapping[str, int]) -> None:
    """`numbers` has the number of each id that is to be set."""
    manifest, tables = snapshot.manifest, snapshot.fields
    for name, (kind, column) in checked(snapshot, rows).items():
        if not (own := {numbers[item]: value for item, value in column.items() if item in numbers}):
            continue
        if (field := next((f for f in manifest.fields if f.name == name), None)) is None:
            manifest.fields.append(field := StoredField(manifest.new_key(), name, kind))
        tables.put(tables.of_users(field), kind, own)
        cleared = {number: 1.0 if value is None else None for number, value in own.items()}
        tables.put(tables.cleared(field), "boolean", cleared)


def _checked_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip() or "`" in name or UNPRINTABLE.search(name):
        raise InputError(f"{name!r:.60} cannot name a field; give printable text with no backtick")
    if folded(name) in RESERVED:
        raise InputError(f"{name!r} is the picture's own, and cannot be set; choose another name")
    return composed(name.strip())


def _kind(name: str, column: Mapping[Any, Any]) -> Kind:
    value = next(value for value in column.values() if value is not None)
    if (kind := values.kind_of(value)) is None:
        raise InputError(
            f"{name} is given {value!r:.60}; give a number, text, a date, True, False or a list of tags"
        )
    return kind


def _stored(name: str, kind: Kind, item: object, value: object) -> Stored | None:
    try:
        kept = None if value is None else values.stored(value, kind, name)
    except ValueError as error:
        raise InputError(f"the {name} of {item} is {value!r:.60}; {error}") from None
    return None if kept == "" else kept
