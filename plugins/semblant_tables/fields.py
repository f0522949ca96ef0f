"""Fields from a table, in which every cell is used or named in the report."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from semblant import CollectionSnapshot, Fields, Kind, Value
from semblant.utils.arguments import PathLike
from semblant.utils.cells import Verbatim
from semblant.utils.errors import InputError, TableError, choices, some
from semblant.utils.names import Names, folded
from semblant.utils.reports import Report, Row, counted
from semblant_tables import ITEM_HEADINGS, Line, Table, TableOptions, is_number, read_table

_READ_ONLY = ("width", "height", "bytes")
_ITEM_HEADINGS = ("id", *ITEM_HEADINGS, "name")
# In a column of text these are words like any other: NA is Namibia.
_BLANKS = ("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "nat", "null")
_TRUTHS = {"true": True, "false": False}
# A leading zero or plus, or more digits than a float keeps, make a code and not a quantity.
_CODE = re.compile(r"0\d|\+|\d{16}")
_DAY_OR_MONTH_FIRST = re.compile(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})")


@dataclass(frozen=True)
class FieldImport(Report):
    fields: list[Row]
    """Each one's name, its type, and how many values it was given."""
    unmatched: list[str]
    passed_over: list[str]
    assumed: list[str]

    def rows(self) -> list[Row]:
        return self.fields

    def to_json(self) -> Any:
        return vars(self)

    def notes(self) -> list[str]:
        rows = counted(len(self.unmatched), "row matches", "rows match")
        return [
            *([f"{rows} no image: {some(self.unmatched)}."] if self.unmatched else []),
            *([f"Passed over {', '.join(self.passed_over)}."] if self.passed_over else []),
            *self.assumed,
        ]


def read(
    fields: Fields,
    path: PathLike,
    *,
    item: str | None = None,
    types: Mapping[str, Kind] | None = None,
    worksheet: str | None = None,
    header: int | None = None,
    decimal: Literal["point", "comma"] | None = None,
) -> FieldImport:
    """Set fields from a table with a row for each item. `item` heads the column that names it."""
    table = read_table(path, _ITEM_HEADINGS, TableOptions(worksheet, header, decimal))
    stated = {_headed(table, name): _checked(kind) for name, kind in (types or {}).items()}
    rows: dict[str, dict[str, Value]] = {}
    report = []
    with fields.collection.snapshot() as snapshot:
        key = _item_column(table, names := snapshot.items.names(), item)
        columns = _field_columns(table, key)
        lines, unmatched = _by_item(table, table.records([key], columns, True), key, names)
        ids = {found.number: found.id for found in snapshot.items.get([*lines])}
        for column in columns:
            name, kind = _field_of(snapshot, table, column, stated.get(column))
            dates = _year_first(_filled(table, column)) if kind == "date" else {}
            found = {n: _value(table, line, column, kind, dates) for n, line in lines.items()}
            if name in (*snapshot.fields.annotated, *_READ_ONLY):
                # A value that only repeats the file's must not stop the field from following it.
                held = snapshot.fields.get(np.array([*found]), [snapshot.fields.require(name)])
                found = {n: value for n, value in found.items() if value != held[n][name]}
            given = {ids[number]: value for number, value in found.items() if value is not None}
            for item_id, value in given.items():
                rows.setdefault(item_id, {})[name] = value
            report.append({"field": name, "type": kind, "values": len(given)})
    fields.set(rows)
    return FieldImport(report, unmatched, table.passed_over, table.assumed)


def _field_of(
    snapshot: CollectionSnapshot, table: Table, column: int, stated: Kind | None
) -> tuple[str, Kind]:
    """The name and type of a column's field."""
    if (field := snapshot.fields.find(table.header[column])) is None:
        return table.header[column], stated or _inferred(table, column)
    if stated not in (None, field.kind):
        raise InputError(f"{field.name} is of the type {field.kind}; remove that field first")
    return field.name, field.kind


def _item_column(table: Table, names: Names[int], item: str | None) -> int:
    """The one that names the most images, and among those the one that is headed so."""
    if item is not None:
        return _headed(table, item)
    headed, lines = table.columns(_ITEM_HEADINGS), table.lines[1:200]
    # A price of 1 does not name 1.jpg, unless its column is headed as the items'.
    named = {
        n: [
            (n in headed or not is_number(line.cells[n])) and names.matches(line.cells[n])
            for line in lines
        ]
        for n in (*headed, *range(len(table.header)))
    }
    most = max(sum(map(bool, own)) for own in named.values())
    tied = [n for n, own in named.items() if sum(map(bool, own)) == most]
    best, *rivals = [n for n in tied if n in headed] or tied
    for rival in rivals if most else ():
        if named[rival] != named[best]:
            raise TableError(
                f"both {table.label(best)} and {table.label(rival)} of {table.name} name images; "
                "say which is the row's own with --item"
            )
    return best


def _field_columns(table: Table, key: int) -> list[int]:
    if not table.is_headed:
        raise TableError("the header names the fields; give its row with --header")
    columns: dict[str, int] = {}
    for column, heading in enumerate(map(folded, table.header)):
        is_field = (
            column != key and heading not in ("", "id", "path") and not table.is_index(column)
        )
        if is_field and columns.setdefault(heading, column) != column:
            raise TableError(f"{table.name} has two columns {heading!r}; rename one")
    if not columns:
        raise TableError(f"{table.name} has no field; give each column a heading")
    return [*columns.values()]


def _by_item(
    table: Table, lines: Sequence[Line], key: int, names: Names[int]
) -> tuple[dict[int, Line], list[str]]:
    if table.header[key].casefold() not in _ITEM_HEADINGS and names.matches(table.header[key]):
        raise TableError(f"{table.name} has no header; add a first row that names the fields")
    found: dict[int, Line] = {}
    unmatched = []
    for line in lines:
        if (number := table.find(line, key, names)) is None:
            unmatched.append(line.cells[key])
        elif (first := found.setdefault(number, line)).cells != line.cells:
            table.fail(line, f"row {first.number} is of the same image; keep one row for each")
    if not found:
        raise TableError(
            f"{table.name} names no image of the collection ({some(unmatched) or 'it has no row'}); "
            "use the ids that `semblant list` prints"
        )
    return found, unmatched


def _headed(table: Table, heading: str) -> int:
    for column, cell in enumerate(table.header):
        if folded(cell) == folded(heading):
            return column
    raise TableError(f"{table.name} has no column {heading!r}; {choices(heading, table.header)}")


def _checked(kind: Kind) -> Kind:
    if kind not in get_args(Kind):
        raise InputError(f"{kind!r} is no type of field; {choices(str(kind), get_args(Kind))}")
    return kind


def _filled(table: Table, column: int) -> set[str]:
    cells = {line.cells[column] for line in table.lines[1:]} - {table.header[column]}
    return {cell for cell in cells if cell.casefold() not in _BLANKS}


def _inferred(table: Table, column: int) -> Kind:
    cells = _filled(table, column)
    if folded(name := table.header[column]) == "tags":
        return "tags"
    if cells and all(cell.casefold() in _TRUTHS for cell in cells):
        return "boolean"
    numbers = {cell for cell in cells if is_number(cell)}
    if cells and numbers == cells and not any(map(_CODE.match, cells)):
        return "number"
    if cells and (all(map(_is_date, cells)) or _year_first(cells)):
        return "date"
    if cells and all(map(_DAY_OR_MONTH_FIRST.match, cells)):
        table.assumed.append(
            f"{name!r} is kept as text, as its days may be months; write dates as 2019-06-30."
        )
    elif len(numbers) > len(cells) / 2:
        odd = sorted(cells - numbers) or sorted(filter(_CODE.match, cells))
        table.assumed.append(f"{name!r} is kept as text, and not as numbers, for {some(odd)}.")
    return "text"


def _year_first(cells: set[str]) -> dict[str, str]:
    """Dates such as 31/01/2027 with their year first, if only one order suits them all."""
    readings = (
        {cell: _DAY_OR_MONTH_FIRST.sub(order, cell) for cell in cells}
        for order in (r"\3-\2-\1", r"\3-\1-\2")
    )
    possible = [reading for reading in readings if all(map(_is_date, reading.values()))]
    return possible[0] if len(possible) == 1 else {}


def _is_date(cell: str) -> bool:
    try:
        Fields.converted(cell, "date")
    except ValueError:
        return False
    return True


def _value(
    table: Table, line: Line, column: int, kind: Kind, dates: Mapping[str, str]
) -> Value | None:
    cell = dates.get(line.cells[column], line.cells[column])
    if kind == "text":
        return str(cell) or None
    if not cell or (cell.casefold() in _BLANKS and not isinstance(cell, Verbatim)):
        return None
    try:
        if kind == "number":
            return table.number(line, column)
        if kind == "boolean" and cell.casefold() not in _TRUTHS:
            raise ValueError("write true or false")
        tags = cell.split(next((mark for mark in ";|" if mark in cell), ","))
        given = {"boolean": _TRUTHS.get(cell.casefold()), "tags": tags}.get(kind, cell)
        return Fields.converted(given, kind)
    except ValueError as error:
        table.fail(line, f"{cell!r} is no {kind}; {error}")
