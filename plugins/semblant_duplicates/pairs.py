"""Reading pairs of items from a table."""

import os

from semblant.utils.errors import TableError, some
from semblant_tables import read_table

_HEADINGS = ("item", "other")


def read_pairs(path: str | os.PathLike[str]) -> list[tuple[str, str]]:
    """The names in the columns item and other, or in the two columns of a table with no header."""
    table = read_table(path, _HEADINGS)
    item, other = (table.column([heading]) for heading in _HEADINGS)
    headed = item is not None or other is not None
    if item is None or other is None:
        if len(table.header) != 2:
            raise TableError(
                f"{table.name} has the columns {some(table.header, 8)}; "
                "call the pair's two 'item' and 'other'"
            )
        item, other = 0, 1
    lines = table.records((item, other), (), headed)
    table.warn()
    return [(str(line.cells[item]), str(line.cells[other])) for line in lines]
