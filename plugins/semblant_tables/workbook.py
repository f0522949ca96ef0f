"""The rows of one worksheet."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from semblant.utils.errors import TableError, choices, some
from semblant.utils.names import folded
from semblant_tables.lines import Line
from semblant_tables.text import read_bytes

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

WORKBOOK_SUFFIXES: tuple[str, ...] = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_Cell = tuple[int, int]


def read_sheet(path: Path, named: str | None) -> tuple[list[Line], list[str]]:
    """The named sheet, or the first visible one with a table; and the others that hold anything."""
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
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
        rows = sheets[name].to_python(skip_empty_area=False)
        # A cell that is merged down a column, such as a subject's name, holds for all its rows.
        for (top, left), (bottom, right) in _merged_ranges(book, name):
            for row in rows[top + 1 : bottom + 1]:
                if left == right < len(row):
                    row[left] = rows[top][left]
    except calamine.CalamineError as error:
        raise TableError(f"{path} is not a workbook ({error}); save it again, or as CSV") from error
    lines = (Line.of(n, list(map(_text, row))) for n, row in enumerate(rows, start=1))
    others = [other for other, sheet in sheets.items() if other != name and sheet.width]
    return [line for line in lines if line.cells], others


def _merged_ranges(book: "CalamineWorkbook", name: str) -> list[tuple[_Cell, _Cell]]:
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument.
        return []


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
