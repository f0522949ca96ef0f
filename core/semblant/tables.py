"""Reading a table as people save it: CSV in any dialect and encoding, or a workbook."""

import csv
import io
import math
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

from semblant.errors import TableError
from semblant.reports import unquoted

MAX_BYTES = 200_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ITEM_HEADINGS = (
    "item",
    "image",
    "file",
    "filename",
    "path",
    "picture",
    "photo",
    "card",
    "stimulus",
)
# The comma comes last: it loses a tie, as it may be a decimal mark.
_DELIMITERS = "\t;|,"


@dataclass(frozen=True)
class TextFile(os.PathLike[str]):
    """A path with an encoding, for a table that is neither Unicode nor Windows-1252."""

    path: str | os.PathLike[str]
    encoding: str | None = None

    def __fspath__(self) -> str:
        return os.fspath(self.path)


class Line(NamedTuple):
    number: int
    """As an editor or a spreadsheet counts it, from 1."""
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """Trimmed text cells, in lines of one length. Titles and empty rows and columns are gone."""

    name: str
    lines: list[Line]

    @property
    def header(self) -> list[str]:
        return self.lines[0].cells

    def column(self, headings: Iterable[str]) -> int | None:
        """The column under the first of `headings` that is there, however that is spelt."""
        found = [plain_heading(cell) for cell in self.header]
        return next((found.index(h) for h in map(plain_heading, headings) if h in found), None)

    def from_header(self, known: Iterable[str]) -> "Table":
        """Without any lines of notes above the first one that has two of the `known` headings."""
        known = set(map(plain_heading, known))
        for start, line in enumerate(self.lines[:20]):
            if len(known.intersection(map(plain_heading, line.cells))) > 1:
                return Table(self.name, self.lines[start:])
        return self

    def without(self, headings: Iterable[str]) -> "Table":
        """Without the columns that have one of `headings`, and a last row that starts with one."""
        unwanted = set(map(plain_heading, headings))
        kept = [n for n, cell in enumerate(self.header) if plain_heading(cell) not in unwanted]
        lines = (
            self.lines[:-1] if plain_heading(self.lines[-1].cells[0]) in unwanted else self.lines
        )
        if len(kept) < len(self.header):
            lines = [Line(number, [cells[n] for n in kept]) for number, cells in lines]
        return Table(self.name, lines) if lines and kept else self

    def number(self, line: Line, column: int) -> float:
        """A cell's number, with a decimal point or a decimal comma."""
        cell = line.cells[column]
        try:
            value = float(cell.removesuffix("%").replace(",", ".").replace("−", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            self.fail(line, f"{cell!r} is not a number; write one such as 0.25")
        return value / 100 if cell.endswith("%") else value

    def fail(self, line: Line, problem: str) -> NoReturn:
        raise TableError(f"{self.name}, row {line.number}: {problem}")


def read_table(file: str | os.PathLike[str]) -> Table:
    path = Path(file)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        lines = _workbook_lines(path)
    else:
        lines = _text_lines(read_text(file), path)
    lines = [Line(number, [unquoted(cell.strip()) for cell in cells]) for number, cells in lines]
    lines = [line for line in lines if any(line.cells)]
    start = next((n for n, line in enumerate(lines) if sum(map(bool, line.cells)) > 1), None)
    if start is None:
        raise TableError(
            f"{path} has no row with two cells; separate the columns with commas, semicolons or tabs"
        )
    lines = lines[start:]
    width = max(len(line.cells) for line in lines)
    for line in lines:
        line.cells.extend([""] * (width - len(line.cells)))
    used = [n for n in range(width) if any(line.cells[n] for line in lines)]
    if len(used) < width:
        lines = [Line(number, [cells[n] for n in used]) for number, cells in lines]
    return Table(str(path), lines)


def read_text(file: str | os.PathLike[str]) -> str:
    import charset_normalizer

    path, encoding = Path(file), file.encoding if isinstance(file, TextFile) else None
    data = _read_bytes(path)
    # Left free, detection takes a short Western file for Baltic or Chinese; others are named.
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252"]
    best = charset_normalizer.from_bytes(data, cp_isolation=candidates, threshold=1).best()
    if best is None:
        raise TableError(
            f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; "
            "save it as UTF-8, or name its encoding with --encoding"
        )
    return str(best)


def headings(*nouns: str) -> tuple[str, ...]:
    """Each noun as a heading may have it. A name is preferred to an id."""
    return tuple(
        noun + end for end in ("", "label", "name", "s", "id", "no", "number") for noun in nouns
    )


def plain_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TableError(f"cannot read {path} ({error.strerror}); check the path") from error
    if len(data) > MAX_BYTES:
        raise TableError(
            f"{path} is over the limit of {MAX_BYTES // 10**6} MB; split it into parts"
        )
    return data


def _text_lines(text: str, path: Path) -> list[Line]:
    def split(text: str, delimiter: str) -> list[Line]:
        source = io.StringIO(text, newline="")
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
        try:
            return [Line(reader.line_num, cells) for cells in reader]
        except csv.Error as error:
            raise TableError(
                f"{path}, row {reader.line_num}: {error}; look for a quote that is not closed"
            ) from error

    def regular_lines(delimiter: str) -> int:
        widths = Counter(len(line.cells) for line in split(text[:100_000], delimiter))
        return max((count for width, count in widths.items() if width > 1), default=0)

    return split(text, max(_DELIMITERS, key=regular_lines))


def _workbook_lines(path: Path) -> list[Line]:
    import python_calamine

    def text(cell: object) -> str:
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(_read_bytes(path)))
        sheets = (book.get_sheet_by_name(name) for name in book.sheet_names)
        rows = next(
            (sheet.to_python(skip_empty_area=False) for sheet in sheets if sheet.width > 1), []
        )
    except python_calamine.CalamineError as error:
        raise TableError(f"{path} is not a workbook ({error}); save it again, or as CSV") from error
    return [Line(number, list(map(text, row))) for number, row in enumerate(rows, start=1)]
