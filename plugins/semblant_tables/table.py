"""A table of text cells, which records the rows and columns that its reader skips."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NoReturn, TypeVar

from semblant.utils.cells import Verbatim
from semblant.utils.errors import InputError, TableError, some
from semblant.utils.names import Names
from semblant_tables import numbers
from semblant_tables.header import Vocabulary, plain_heading
from semblant_tables.lines import DELIMITERS, Line, split
from semblant_tables.text import check_cells, decoded, read_bytes
from semblant_tables.workbook import WORKBOOK_SUFFIXES, read_sheet

K = TypeVar("K")

NOTES = frozenset({"remark", "remarks", "note", "notes", "comment", "comments"})
TOTALS = frozenset({"total", "totals", "grandtotal", "sum", "mean", "average"})

log = logging.getLogger("semblant.tables")


@dataclass(frozen=True)
class TableOptions:
    """The user's choices for an ambiguous table. Whatever is None is detected."""

    worksheet: str | None = None
    header: int | None = None
    """The number of its row, or 0 if there is none."""
    decimal: Literal["point", "comma"] | None = None


@dataclass
class Table:
    """Trimmed text cells, in lines of one length. Titles and empty rows and columns are gone."""

    name: str
    lines: list[Line]
    options: TableOptions | None = None
    """None if the command has no such options, so that no error offers them."""
    delimiter: str = ""
    places: list[int] = field(default_factory=list)
    """Each column's number in the file, from 1."""
    value_columns: Sequence[int] = ()
    """Those whose cells show how the table writes its numbers."""
    passed_over: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return self.lines[0].cells

    @property
    def is_headed(self) -> bool:
        """False only if the user says so."""
        return self.options is None or self.options.header != 0

    def columns(self, headings: Iterable[str]) -> list[int]:
        """The columns under any of `headings`, however they are spelt, in the order of those."""
        found: dict[str, list[int]] = {}
        for column, cell in enumerate(self.header):
            found.setdefault(plain_heading(cell) or cell, []).append(column)
        return [n for h in headings for n in found.pop(plain_heading(h) or h, ())]

    def column(self, headings: Iterable[str], remedy: str = "rename or delete one") -> int | None:
        """The column under one of `headings`. Two that say different things are an error."""
        first, *others = self.columns(headings) or [-1]
        for other in others:
            ours, theirs = (plain_heading(self.header[n]) for n in (first, other))
            # An id beside a name is no conflict, and nor is a column that maps one to one.
            is_id = ours != theirs and theirs.endswith(("id", "no", "number"))
            pairs = {(line.cells[first], line.cells[other]) for line in self.lines[1:]}
            if not is_id and any(len(set(side)) < len(pairs) for side in zip(*pairs, strict=True)):
                raise TableError(
                    f"{self.name} has both {self.label(first)} and {self.label(other)}; {remedy}"
                )
        return None if first < 0 else first

    def is_index(self, column: int) -> bool:
        """Whether it only numbers the rows, as pandas and R do."""
        if plain_heading(self.header[column]) not in ("", "id", "no", "row", "index", "unnamed0"):
            return False
        cells = [line.cells[column] for line in self.lines[1:]]
        return any(cells == [str(n + first) for n in range(len(cells))] for first in (0, 1))

    def drop(self, lines: Sequence[Line] = (), column: int | None = None) -> None:
        gone = {line.number for line in lines}
        self.lines = [line for line in self.lines if line.number not in gone]
        if column is not None:
            del self.places[column]
            for line in self.lines:
                del line.cells[column]
            self.lines[1:] = [line for line in self.lines[1:] if line.filled]

    def label(self, column: int) -> str:
        heading = self.header[column]
        is_unique = heading and self.header.count(heading) == 1
        return f"column {heading!r}" if is_unique else f"column {self.places[column]}"

    def records(
        self, names: Sequence[int], values: Sequence[int], headed: bool, optional: bool = False
    ) -> list[Line]:
        """The rows of a table with a record on each, whose columns `names` must be filled in.

        Other columns, notes, totals and repeats of the header are passed over, and so is a row
        without its names if those are `optional`.
        """
        self.value_columns = values
        for column in sorted(set(range(len(self.header))) - {*names, *values}):
            if any(line.cells[column] for line in self.lines[headed:]):
                self.passed_over.append(
                    self.label(column) if headed else f"column {self.places[column]}"
                )
        kept, notes, repeats = [], [], []
        for line in self.lines[headed:]:
            empty = next((column for column in names if not line.cells[column]), None)
            if headed and line.cells == self.header and not isinstance(line.cells[0], Verbatim):
                repeats.append(line)
            elif (
                self._is_note(line)
                or self._is_units(line, names)
                or (empty is not None and (optional or plain_heading(line.filled[0]) in TOTALS))
            ):
                notes.append(line)
            elif empty is not None:
                what = (headed and self.header[empty]) or f"column {self.places[empty]}"
                self.fail(line, f"its {what} is empty; fill it in, or delete the row")
            else:
                kept.append(line)
        self.pass_over(repeats, "the header again")
        self.pass_over(notes, some(line.filled[0][:40] for line in notes))
        return kept

    def pass_over(self, lines: Sequence[Line], what: str, part: bool = False) -> None:
        """Record that rows were skipped or, with `part`, that `what` was skipped in them."""
        if listed := [str(number) for number in dict.fromkeys(line.number for line in lines)]:
            rest = f" and {len(listed) - 5:,} more" if len(listed) > 5 else ""
            rows = "rows" if len(listed) > 1 else "row"
            where = f"{rows} {', '.join(listed[:5])}{rest}"
            self.passed_over.append(f"{what} in {where}" if part else f"{where} ({what})")

    def warn(self) -> None:
        """Log what was skipped and assumed, for a reader that returns no report."""
        if self.passed_over:
            log.warning("%s: passed over %s", self.name, ", ".join(self.passed_over))
        for assumption in self.assumed:
            log.warning("%s: %s", self.name, assumption)

    def number(self, line: Line, column: int) -> float:
        """A cell's number. The table's other numbers say which mark is the decimal one."""
        cell = line.cells[column]
        values = numbers.readings(cell)
        if self.options and self.options.decimal:
            stated = "," if self.options.decimal == "comma" else "."
            values = {mark: value for mark, value in values.items() if mark == stated}
        if not values:
            self.fail(line, f"{cell!r} is not a number; write a finite one, such as 0.25")
        if len(set(values.values())) == 1:
            return next(iter(values.values()))
        mark, has_thousands = self._notation
        if mark is None or (mark not in cell and not has_thousands):
            low, high = sorted(values.values(), key=abs)
            option = "--decimal point or --decimal comma"
            remedy = self.remedy(f"write {low:.4f} or {high:g}", option)
            self.fail(line, f"{cell!r} may be {low:g} or {high:g}; {remedy}")
        return values[mark]

    def find(self, line: Line, column: int, names: Names[K]) -> K | None:
        """What a cell names. An ambiguous name is an error that gives its row."""
        try:
            return names.find(line.cells[column])
        except InputError as error:
            self.fail(line, str(error))

    def remedy(self, edit: str, option: str) -> str:
        return edit if self.options is None else f"{edit}, or give {option}"

    def fail(self, line: Line, problem: str) -> NoReturn:
        raise TableError(f"{self.name}, row {line.number}: {problem}")

    @cached_property
    def _notation(self) -> tuple[str | None, bool]:
        cells = (line.cells[column] for line in self.lines for column in self.value_columns)
        return numbers.notation(cells, None if self.delimiter == ";" else ".")

    def _is_units(self, line: Line, names: Sequence[int]) -> bool:
        """Whether it is right below the header, and has neither a name nor a number."""
        is_named = any(line.cells[column] for column in names)
        return (
            line in self.lines[1:2] and not is_named and not any(map(numbers.is_number, line.cells))
        )

    def _is_note(self, line: Line) -> bool:
        if len(line.filled) > 1:
            return False
        if any(line.filled[0].count(mark) == len(self.header) - 1 for mark in DELIMITERS) and (
            " " not in line.filled[0]
        ):
            self.fail(line, "it is all in one cell; separate its cells as in the other rows")
        return True


def read_table(
    file: str | os.PathLike[str], known: Iterable[str] = (), options: TableOptions | None = None
) -> Table:
    """`known` are the headings that the reader looks for, which help to find the header."""
    vocabulary = Vocabulary(known)
    return _trim(_read_lines(file, vocabulary, options), vocabulary)


def read_column(file: str | os.PathLike[str], headings: Sequence[str]) -> list[str]:
    """A list with a name on each line, or the column of a table under one of `headings`."""
    vocabulary = Vocabulary(headings)
    table = _read_lines(file, vocabulary, None)
    if all(len(line.filled) == 1 for line in table.lines):
        names = [line.filled[0] for line in table.lines]
        return names[vocabulary.count(names[:1]) :]
    if (column := _trim(table, vocabulary).column(headings)) is None:
        raise TableError(
            f"{table.name} has several columns; head that of the names {headings[0]!r}, or put "
            f"quotes around a name with {table.delimiter or ','!r} in it"
        )
    return [line.cells[column] for line in table.records([column], [], headed=True)]


def _read_lines(
    file: str | os.PathLike[str], vocabulary: Vocabulary, options: TableOptions | None
) -> Table:
    path = Path(file)
    table, worksheet = Table(str(path), [], options), options.worksheet if options else None
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        table.lines, others = read_sheet(path, worksheet)
        table.passed_over += [f"worksheet {name!r}" for name in others]
    elif worksheet is not None:
        raise TableError(f"{path} is not a workbook; leave out --worksheet")
    elif path.suffix.lower() in (".json", ".jsonl", ".parquet", ".xml", ".yaml", ".yml"):
        raise TableError(
            f"{path} is no CSV file or workbook; for a training set, such as COCO's, "
            "use `semblant dataset import`"
        )
    else:
        data = read_bytes(path)
        check_cells(path, max(map(data.count, DELIMITERS.encode())) + data.count(b"\n"))
        text, is_guess = decoded(file, data)
        table.lines, table.delimiter = split(text, path, vocabulary.is_header)
        if is_guess:
            table.assumed.append("Read as Windows-1252; if names look wrong, give --encoding.")
    return table


def _trim(table: Table, vocabulary: Vocabulary) -> Table:
    lines = table.lines
    if not any(len(line.filled) > 1 for line in lines[:200]):
        raise TableError(
            f"{table.name} has no row with two cells; separate the columns with commas, semicolons "
            "or tabs"
        )
    start = _header_index(table, lines, vocabulary)
    table.pass_over(lines[:start], "above the table")
    _set_lines(table, lines[start:])
    return table


def _header_index(table: Table, lines: list[Line], vocabulary: Vocabulary) -> int:
    stated = table.options.header if table.options else None
    if stated == 0:
        return 0
    if stated is not None:
        if stated not in (rows := [line.number for line in lines]):
            raise TableError(f"{table.name} has nothing in row {stated}; give another --header")
        return rows.index(stated)
    start, *others = vocabulary.first_rows(lines)
    if others:
        first, second = lines[start].number, lines[others[0]].number
        remedy = table.remedy("delete any title", f"--header {first} or --header {second}")
        raise TableError(f"{table.name} may have its header in row {first} or {second}; {remedy}")
    return start


def _set_lines(table: Table, lines: list[Line]) -> None:
    """Give the table these lines, all as long as the columns that hold anything."""
    head, *body = lines
    if _has_unheaded_row_names(head, body):
        head = lines[0] = Line(head.number, ["", *head.cells], head.written + 1)
    if not all(map(numbers.is_number, head.filled)):  # A triangular matrix has growing rows.
        _refuse_split_cells(table, head, body)
    used = sorted({n for line in lines for n, cell in enumerate(line.cells) if cell})
    check_cells(table.name, len(used) * len(lines))
    for line in lines:
        if not len(line.cells) == len(used) == used[-1] + 1:
            line.cells[:] = [line.cells[n] if n < len(line.cells) else "" for n in used]
    table.lines, table.places = lines, [n + 1 for n in used]


def _refuse_split_cells(table: Table, head: Line, body: list[Line]) -> None:
    """A spreadsheet writes every row at one length, so a longer one has split a cell in two."""
    # The second half may land in a last column, as for notes, that the other rows leave empty.
    regular = (len(line.cells) for line in body if line.written == head.written)
    usual = min(max(regular, default=len(head.cells)), len(head.cells))
    for line in body:
        is_longer = line.written > head.written
        if line.written != head.written and len(line.cells) > (
            usual if is_longer else len(head.cells)
        ):
            sizes = (
                (line.written, head.written) if is_longer else (len(line.cells), len(head.cells))
            )
            edit = f"put quotes around a cell with {table.delimiter!r} in it"
            table.fail(
                line,
                f"it has {sizes[0]} cells, and row {head.number} has {sizes[1]}; "
                + table.remedy(edit, "the --header row"),
            )


def _has_unheaded_row_names(head: Line, body: list[Line]) -> bool:
    """R's `write.table` starts each row with its name or number, and the header with nothing."""
    names = [line.cells[0] for line in body]
    return (
        len(body) > 1
        and all(line.written == head.written + 1 for line in body)
        and names in (head.cells, [str(n + 1) for n in range(len(body))])
    )
