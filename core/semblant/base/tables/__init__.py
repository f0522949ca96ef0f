"""Reading a table as people save it: CSV in any dialect and encoding, or a workbook."""

from semblant.base.tables.header import ITEM_HEADINGS, headings, plain_heading
from semblant.base.tables.lines import Line
from semblant.base.tables.numbers import is_number
from semblant.base.tables.table import (
    MAX_CELLS,
    NOTES,
    TOTALS,
    Table,
    TableOptions,
    read_column,
    read_table,
)
from semblant.base.tables.text import TextFile, read_bytes, read_text
from semblant.base.tables.workbook import WORKBOOK_SUFFIXES

__all__ = [
    "ITEM_HEADINGS",
    "MAX_CELLS",
    "NOTES",
    "TOTALS",
    "WORKBOOK_SUFFIXES",
    "Line",
    "Table",
    "TableOptions",
    "TextFile",
    "headings",
    "is_number",
    "plain_heading",
    "read_bytes",
    "read_column",
    "read_table",
    "read_text",
]
