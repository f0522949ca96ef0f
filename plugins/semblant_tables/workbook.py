"""The rows of one worksheet."""

import io
import re
import zipfile
import zlib
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semblant.utils.errors import TableError, choices, some
from semblant.utils.names import folded
from semblant_tables.lines import Line
from semblant_tables.text import check_cells, read_bytes

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

WORKBOOK_SUFFIXES: tuple[str, ...] = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_Cell = tuple[int, int]
_ADDRESS = re.compile(rb' r="([A-Z]+)(\d+)"')


def read_sheet(path: Path, named: str | None) -> tuple[list[Line], list[str]]:
    """The named sheet, or the first visible one with a table; and the others that hold anything."""
    import python_calamine as calamine

    try:
        _check_size(path, data := read_bytes(path))
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        listed = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        sheets = {s.name: book.get_sheet_by_name(s.name, load_merged_cells=False) for s in listed}
        visible = [s.name for s in listed if s.visible == calamine.SheetVisibleEnum.Visible]
        name = named or next((name for name in visible if sheets[name].width > 1), None)
        if name is None:
            raise TableError(
                f"{path} has no table on a visible sheet ({some(visible)}); put one there, "
                "or unhide its sheet"
            )
        name = next((known for known in sheets if folded(known) == folded(name)), name)
        if name not in sheets:
            raise TableError(f"{path} has no worksheet {name!r}; {choices(name, sheets)}")
        bottom, right = sheets[name].end or (0, 0)
        check_cells(path, (bottom + 1) * (right + 1))
        rows = sheets[name].to_python(skip_empty_area=False)
        if zipfile.is_zipfile(io.BytesIO(data)) and any(time in map(type, row) for row in rows):
            _restore_early_dates(rows, data, name)
        # A cell that is merged down a column, such as a subject's name, holds for all its rows.
        for (top, left), (bottom, right) in _merged_ranges(book, name):
            for row in rows[top + 1 : bottom + 1]:
                if left == right < len(row):
                    row[left] = rows[top][left]
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise TableError(f"{path} is not a workbook ({error}); save it again, or as CSV") from error
    lines = (Line.of(n, list(map(_text, row))) for n, row in enumerate(rows, start=1))
    others = [other for other, sheet in sheets.items() if other != name and sheet.width]
    return [line for line in lines if line.cells], others


def _check_size(path: Path, data: bytes) -> None:
    """calamine allocates every cell up to the farthest, so find that one in the XML first."""
    if not zipfile.is_zipfile(file := io.BytesIO(data)):
        return
    with zipfile.ZipFile(file) as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            width = 0
            with archive.open(name) as sheet:
                while block := sheet.read(2**22):
                    for row in block.split(b"</row>"):
                        # The row's last cell with a value. One that is only formatted has no end tag.
                        start = row.rfind(b"<c ", 0, max(row.rfind(b"</c>"), 0))
                        if start >= 0 and (found := _ADDRESS.search(row, start)):
                            letters = enumerate(reversed(found[1]))
                            width = max(width, sum((c - ord("@")) * 26**n for n, c in letters))
                            check_cells(path, width * int(found[2]))


def _restore_early_dates(rows: list[list[Any]], data: bytes, name: str) -> None:
    """calamine keeps only the time of a date before 1900. With no styles it gives the serial number."""
    from python_calamine import CalamineWorkbook

    with (
        zipfile.ZipFile(io.BytesIO(data)) as book,
        zipfile.ZipFile(bare := io.BytesIO(), "w") as copy,
    ):
        if "xl/workbook.xml" not in book.namelist():
            return
        is_1904 = re.search(rb'date1904="(1|true)"', book.read("xl/workbook.xml"))
        for member in book.namelist():
            if member.endswith((".xml", ".rels")) and member != "xl/styles.xml":
                copy.writestr(member, book.read(member))
    epoch = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)
    bare.seek(0)
    sheet = CalamineWorkbook.from_filelike(bare).get_sheet_by_name(name, load_merged_cells=False)
    for row, serials in zip(rows, sheet.to_python(skip_empty_area=False), strict=True):
        for column, serial in enumerate(serials):
            if (
                isinstance(row[column], time)
                and isinstance(serial, float)
                and -693_593 <= serial < 0
            ):
                moment = epoch + timedelta(seconds=round(serial * 86_400))
                row[column] = moment.date() if serial.is_integer() else moment


def _merged_ranges(book: "CalamineWorkbook", name: str) -> list[tuple[_Cell, _Cell]]:
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument.
        return []


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
