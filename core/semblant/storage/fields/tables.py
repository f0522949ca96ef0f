"""The fields of a store. Each has a table of what files say, one of what users say, or both."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from semblant.components.store import Snapshot, Transaction
from semblant.storage.cache import Cache
from semblant.storage.manifest import Manifest, StoredAnnotator, StoredField
from semblant.storage.table import BlockTable
from semblant.utils import values
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, choices
from semblant.utils.names import composed, folded
from semblant.utils.values import TEXTUAL, Kind, Stored, Value

VALUE = "value"
OF_ITEMS = {"width": "width", "height": "height", "bytes": "size"}
"""Columns of the items' own table, where 0 is not known. They cannot be set."""
NAMES = ("id", "folder")
"""They serve in filters and as labels, and are not listed."""


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    layers: tuple[tuple[BlockTable, str], ...]
    """Tables, each with its column. A later one's value replaces an earlier one's."""


class Column(NamedTuple):
    """A field of every item, by its number."""

    values: Array
    """Numbers, with NaN for none; or for text, places in `texts`, with -1 for none."""
    texts: Sequence[str] = ()

    @property
    def known(self) -> Array:
        return self.values >= 0 if self.values.dtype.kind == "i" else ~np.isnan(self.values)


class FieldTables:
    def __init__(self, kv: Snapshot, manifest: Manifest, cache: Cache) -> None:
        self._kv, self._manifest, self._cache = kv, manifest, cache
        self._items = BlockTable(kv, "items", manifest.span)

    def __iter__(self) -> Iterator[Field]:
        own = {folded(field.name): field for field in self._manifest.fields}
        yield from (Field(n, "number", ((self._items, c),)) for n, c in OF_ITEMS.items())
        for name, kind in self.annotated.items():
            if name.startswith("_"):  # An annotator's own data.
                continue
            if (users := own.pop(folded(name), None)) is None:
                yield Field(name, kind, ((self.of_files(name), VALUE),))
            else:  # A user's field of another type hides all of the annotator's values.
                tables = [self.of_files(name)] * (users.kind == kind) + [self.of_users(users)]
                yield Field(users.name, users.kind, tuple((table, VALUE) for table in tables))
        yield from (Field(f.name, f.kind, ((self.of_users(f), VALUE),)) for f in own.values())

    @property
    def annotated(self) -> dict[str, Kind]:
        """The type of each field that an annotator gives."""
        return {n: kind for each in self._manifest.annotators for n, kind in each.fields.items()}

    def stamps(self, annotator: StoredAnnotator) -> BlockTable:
        """For each item that it has seen, a number that changes with the item's companions."""
        return BlockTable(self._kv, annotator.key, self._manifest.span)

    def find(self, name: str) -> Field | None:
        """Whatever its case."""
        names = (Field(own, "text", ((self._items, "id"),)) for own in NAMES)
        return next((f for f in (*self, *names) if folded(f.name) == folded(name)), None)

    def require(self, name: str) -> Field:
        if (field := self.find(name)) is None:
            known = [*(field.name for field in self), *NAMES]
            raise InputError(f"there is no field {name!r}; {choices(name, known)}")
        return field

    def of_files(self, name: str) -> BlockTable:
        return BlockTable(self._kv, f"field/file/{name}", self._manifest.span)

    def of_users(self, field: StoredField) -> BlockTable:
        return BlockTable(self._kv, f"field/{field.key}/rows", self._manifest.span)

    def cleared(self, field: StoredField) -> BlockTable:
        """The items whose value was taken away, so that no copy's takes its place."""
        return BlockTable(self._kv, f"field/{field.key}/cleared/rows", self._manifest.span)

    @property
    def tables(self) -> list[BlockTable]:
        own = self._manifest.fields
        stamps = map(self.stamps, self._manifest.annotators)
        return [
            *stamps,
            *map(self.of_files, self.annotated),
            *map(self.of_users, own),
            *map(self.cleared, own),
        ]

    def get(self, numbers: Array, fields: Sequence[Field]) -> dict[int, dict[str, Value | None]]:
        """By item number and then by name."""
        found: dict[int, dict[str, Value | None]] = {
            number: dict.fromkeys(field.name for field in fields) for number in numbers.tolist()
        }
        for field in fields:
            for table, name in field.layers:
                held, columns = table.get(numbers, [name])
                for number, value in zip(*_rows(field, held, columns.get(name)), strict=True):
                    found[int(number)][field.name] = values.loaded(value, field.kind)
        return found

    def version(self, field: Field) -> tuple[str, ...]:
        """New whenever its values are."""
        return tuple(key for table, _ in field.layers for key in self._kv.keys(f"{table.name}/"))

    def column(self, field: Field) -> Column:
        size, is_text = self._manifest.next_number, field.kind in TEXTUAL

        def make() -> Column:
            places: dict[Any, int] = {}
            dense = np.full(size, -1, np.int32) if is_text else np.full(size, np.nan)
            for table, name in field.layers:
                for numbers, columns in (block.read([name]) for block in table.blocks()):
                    held, own = _rows(field, numbers, columns[name])
                    dense[held] = (
                        [places.setdefault(t, len(places)) for t in own] if is_text else own
                    )
            return Column(dense, [*places])

        return self._cache.get(("field", field.name), make, (size, self.version(field)))

    def put(self, table: BlockTable, kind: Kind, rows: Mapping[int, Stored | None]) -> None:
        """None takes a value away."""
        given = {number: value for number, value in rows.items() if value is not None}
        table.delete(np.array([*rows.keys() - given.keys()]))
        column = np.array([*given.values()], dtype=object if kind in TEXTUAL else float)
        table.put(np.array([*given]), {VALUE: column})

    def delete(self, numbers: Array) -> None:
        for table in self.tables:
            table.delete(numbers)

    def drop(self, field: StoredField) -> None:
        for key in list(self._kv.keys(f"field/{field.key}/")):
            cast(Transaction, self._kv).delete(key)
        self._manifest.fields.remove(field)


def _rows(
    field: Field, numbers: Array, column: Array | None
) -> tuple[Array, Sequence[Stored] | Array]:
    if column is None:
        return numbers, []
    if field.name in OF_ITEMS:
        return numbers[column > 0], column[column > 0]
    if field.name in NAMES:
        ids = map(composed, column.tolist())
        return numbers, list(ids if field.name == "id" else map(posixpath.dirname, ids))
    return numbers, column
