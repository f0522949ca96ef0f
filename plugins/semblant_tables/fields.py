"""Fields from a table, in which every cell is used or named in the report."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from semblant import CollectionSnapshot, Fields, Kind, Value
from semblant.utils.arguments import PathLike
from semblant.utils.cells import UNIT, Verbatim
from semblant.utils.errors import InputError, TableError, choices, some
from semblant.utils.names import Names, folded
from semblant.utils.reports import Report, Row, counted
from semblant.utils.values import LOCAL_TIME, loaded, stored
from semblant_tables import ITEM_HEADINGS, Line, Table, TableOptions, dates, is_number, read_table
from semblant_tables.dates import DateOrder

_READ_ONLY = ("width", "height", "bytes")
_ITEM_HEADINGS = ("id", *ITEM_HEADINGS, "name")
# In a column of text these are words like any other: NA is Namibia.
_BLANKS = ("", "-", "–", "—", "na", "n/a", "nan", "nat", "null")
_TRUTHS = {"true": True, "false": False}
# These are codes and not quantities: 007, a phone number, 12E3, and more digits than a float keeps.
_CODE = re.compile(r"0\d|\+[\d ]{7}|\d+E\d+$|-?\d{16}")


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
    date_order: DateOrder | None = None,
) -> FieldImport:
    """Set fields from a table with a row for each item. `item` heads the column that names it."""
    table = read_table(path, _ITEM_HEADINGS, TableOptions(worksheet, header, decimal))
    stated = {_headed(table, name): _checked(kind) for name, kind in (types or {}).items()}
    if date_order not in (None, *get_args(DateOrder)):
        raise InputError(f"{date_order!r} is no order of a date; give dmy, mdy or ymd")
    rows: dict[str, dict[str, Value]] = {}
    report = []
    with fields.collection.snapshot() as snapshot:
        key = _item_column(table, names := snapshot.items.names(), item)
        columns = _field_columns(table, key)
        lines, unmatched = _by_item(table, table.records([key], columns, True), key, names)
        ids = {found.number: found.id for found in snapshot.items.get([*lines])}
        # Units, totals and the rows of other pictures have no say in a column's type.
        cells = {n: _filled(lines.values(), n) for n in columns}
        typed = {n: _field_of(snapshot, table, n, cells[n], stated.get(n)) for n in columns}
        table.value_columns = [n for n, (_, kind) in typed.items() if kind == "number"]
        for column, (name, kind) in typed.items():
            order = (
                _date_order(table, column, cells[column], date_order) if kind == "date" else "ymd"
            )
            found = {n: _value(table, line, column, kind, order) for n, line in lines.items()}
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
    snapshot: CollectionSnapshot, table: Table, column: int, cells: set[str], stated: Kind | None
) -> tuple[str, Kind]:
    """The name and type of a column's field."""
    if (field := snapshot.fields.find(table.header[column])) is None:
        return table.header[column], stated or _inferred(table, column, cells)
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


def _filled(lines: Iterable[Line], column: int) -> set[str]:
    return {line.cells[column] for line in lines if not _is_blank(line.cells[column])}


def _is_blank(cell: str) -> bool:
    return cell.casefold() in _BLANKS and not isinstance(cell, Verbatim)


def _inferred(table: Table, column: int, cells: set[str]) -> Kind:
    if folded(name := table.header[column]) == "tags":
        return "tags"
    if not (cells := cells or _filled(table.lines[1:], column)):
        return "text"
    if all(cell.casefold() in _TRUTHS for cell in cells):
        return "boolean"
    numbers = set(filter(is_number, cells))
    if (numbers != cells or all(map(dates.SERIAL.fullmatch, cells))) and dates.are_dates(
        cells, name
    ):
        return "date"
    by_unit = {unit[0]: cell for cell in sorted(numbers) if (unit := UNIT.search(cell))}
    odd = sorted(cells - numbers) or sorted(filter(_CODE.match, cells))
    if not (odd := odd or ([*by_unit.values()] if len(by_unit) > 1 else [])):
        if all(dates.SERIAL.fullmatch(cell) and "25569" <= cell < "51136" for cell in cells):
            table.assumed.append(  # They would be of 1970 to 2039.
                f"{name!r} is read as numbers; if they are Excel's dates, remove the field and give "
                f"--type {name}=date."
            )
        return "number"
    if len(numbers) > len(cells) / 2:
        table.assumed.append(f"{name!r} is kept as text, and not as numbers, for {some(odd)}.")
    return "text"


def _date_order(table: Table, column: int, cells: set[str], stated: DateOrder | None) -> DateOrder:
    """It also notes what else is assumed of a column's dates."""
    name, numeric = table.header[column], sorted(filter(dates.NUMERIC.match, cells))
    if zoned := set(filter(dates.OFFSET.search, cells)):
        if local := sorted(cell for cell in cells - zoned if ":" in cell):
            raise TableError(
                f"{table.name}: {name!r} has times with a UTC offset, and {local[0]!r} without; "
                "give one to all, or to none"
            )
        kept = "as the clock showed them" if folded(name) == LOCAL_TIME else "in UTC"
        table.assumed.append(f"The times of {name!r} are kept {kept}, with no offset.")
    if any(map(dates.SERIAL.fullmatch, cells)):
        table.assumed.append(f"The numbers in {name!r} are read as Excel's days since 1900.")
    if any(map(dates.SHORT_YEAR.match, cells)) or any(not re.search(r"\d{4}", c) for c in numeric):
        table.assumed.append(f"The two-digit years of {name!r} are read as 1930 to 2029.")
    possible = [stated] if stated else dates.orders(numeric)
    if len(possible) > 1:  # The rows of other pictures may settle it.
        possible = dates.orders(_filled(table.lines[1:], column))
    if len(possible) != 1:
        raise TableError(
            f"{table.name}: the dates in {name!r}, such as {numeric[0]!r}, do not show whether day or "
            f"month comes first; give --date-order dmy, mdy or ymd, or --type {name}=text"
        )
    return possible[0]


def _value(table: Table, line: Line, column: int, kind: Kind, order: DateOrder) -> Value | None:
    cell = line.cells[column]
    if kind == "text":
        return str(cell) or None
    if _is_blank(cell):
        return None
    try:
        if kind == "number":
            if cell.isdecimal():  # It refuses one with more digits than a float keeps.
                stored(int(cell), kind)
            return table.number(line, column)
        if kind == "date":
            field = folded(table.header[column])
            return loaded(stored(dates.rewritten(cell, order), kind, field), kind)
        if kind == "boolean" and cell.casefold() not in _TRUTHS:
            raise ValueError("write true or false")
        return (
            _TRUTHS[cell.casefold()]
            if kind == "boolean"
            else loaded(stored(_tags(cell), kind), kind)
        )
    except ValueError as error:
        table.fail(line, f"{cell!r} is no {kind}; {error}")


def _tags(cell: str) -> list[str]:
    """A tag in double quotes may hold the mark that separates them."""
    mark = next((mark for mark in ";|" if mark in cell), ",")
    found = re.findall(rf'\s*+"((?:[^"]|"")*+)"\s*(?=[{mark}]|\Z)|([^{mark}]+)', cell)
    return [plain or quoted.replace('""', '"') for quoted, plain in found]
