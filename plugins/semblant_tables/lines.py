"""The rows of a table, and splitting delimited text into them."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from semblant.utils.cells import ERRORS, INVISIBLE, unquoted
from semblant.utils.errors import TableError
from semblant_tables.text import check_cells

# The comma comes last: it loses a tie, as it may be a decimal mark.
DELIMITERS = "\t;|,"
_SAMPLE_LINES = 200
_CODE_FENCE = re.compile(r"```\w*\s*")
# As `numpy.savetxt` and MATLAB's `save -ascii` write a row.
_SPACED_NUMBERS = re.compile(r" *((nan|[-+.\de]+)( +|(?=[\r\n])|$))*[\r\n]*", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    """As an editor or a spreadsheet counts it, from 1."""
    cells: list[str]
    written: int = 0
    """How many cells the file has for it, with the empty ones at its end."""

    @classmethod
    def of(cls, number: int, written: Sequence[str]) -> "Line":
        """With clean cells, up to the last that holds anything."""
        cells = [cell and _clean(cell) for cell in written]
        while cells and not cells[-1]:
            cells.pop()
        return cls(number, cells, len(written))

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def _clean(cell: str) -> str:
    """Without the spaces and invisible marks that pasting leaves around it. An error is empty."""
    cell = cell.strip().strip(INVISIBLE).strip()
    return "" if cell.casefold() in ERRORS else unquoted(cell)


def split(text: str, path: Path, is_header: Callable[[Line], bool]) -> tuple[list[Line], str]:
    """The lines that hold anything, and their delimiter."""
    source = io.StringIO(text, newline="").readlines()
    source = ["\n" if _CODE_FENCE.fullmatch(line) else line for line in source]
    csv.field_size_limit(
        max(csv.field_size_limit(), len(text))
    )  # A cell may hold a long JSON list.
    if source and (stated := re.fullmatch(r'"?sep=(.)"?[\r\n]+', source[0])):  # Excel's hint.
        source[0], delimiter = "\n", stated[1]
    elif all(map(_SPACED_NUMBERS.fullmatch, source[:_SAMPLE_LINES])):
        delimiter = " "
        check_cells(path, len(source) * max((len(row.split()) for row in source[:2]), default=0))
    else:
        delimiter = max(DELIMITERS, key=lambda d: _fit(source[:_SAMPLE_LINES], d, is_header))
    lines, first = [], 1
    try:
        for last, cells in _rows(source, delimiter):
            if last > first or last == len(source):
                _check_quotes(source[first - 1 : last], cells, delimiter)
            lines.append(Line.of(first, cells))
            first = last + 1
    except csv.Error:
        raise TableError(
            f"{path}, row {first}: a quote is not closed; close it, or delete it"
        ) from None
    return [line for line in lines if line.cells], delimiter


def _rows(
    source: Iterable[str], delimiter: str, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
    return ((reader.line_num, cells) for cells in reader)


def _fit(sample: list[str], delimiter: str, is_header: Callable[[Line], bool]) -> tuple[int, int]:
    """A delimiter is better if it finds a header sooner, and then if more rows have one length."""
    lines: list[Line] = []
    with suppress(csv.Error):  # The rows so far are enough; `split` reports the fault.
        lines.extend(itertools.starmap(Line.of, _rows(sample, delimiter)))
    header = next((line.number for line in lines if is_header(line)), _SAMPLE_LINES + 1)
    widths = Counter(line.written for line in lines if line.written > 1)
    return -header, max(widths.values(), default=0)


def _check_quotes(source: list[str], cells: list[str], delimiter: str) -> None:
    """Raise csv.Error if a quote that was left open has swallowed the rows below it."""
    spaced = re.compile(rf'" +(?={re.escape(delimiter)}|\r?$)')
    if len(source) > 1 or source[0].count('"') % 2:
        list(_rows((spaced.sub('"', text) for text in source), delimiter, strict=True))
    # A second stray quote closes the first. What lies between them then has the shape of rows.
    for column, cell in enumerate(cells):
        counts = [part.count(delimiter) for part in re.split(r"[\r\n]+", cell)]
        inner = [len(cells) - 1] * (len(counts) - 2)
        if len(cells) > 1 and counts == [len(cells) - 1 - column, *inner, column]:
            raise csv.Error
