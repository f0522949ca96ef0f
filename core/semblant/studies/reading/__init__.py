"""Reading judgements from a table or from folders.

The layout is decided once, here, and the reader of that layout then uses each cell or names it as
passed over.
"""

import os
from pathlib import Path

from semblant.base.errors import TableError
from semblant.base.names import Names, existing
from semblant.base.tables import TableOptions, read_table
from semblant.storage.items import Items
from semblant.studies.reading import folders, long, matrix, qualtrics, ratings, triplets, wide
from semblant.studies.reading.sheet import Layout, Read, Said, Sheet
from semblant.studies.vocabulary import KNOWN

__all__ = ["Layout", "Read", "Said", "read"]


def read(
    path: str | os.PathLike[str],
    layout: Layout,
    items: Items,
    names: Names[int],
    suffixes: frozenset[str],
) -> Read:
    if (found := existing(path)) and os.path.isdir(found):
        layout.allow("folders of sorts", "sorts", "missing")
        if layout.table != TableOptions():
            raise TableError(f"{os.fspath(path)} is a folder; leave out the options for tables")
        return folders.read(Path(found), layout, items, suffixes)
    named = [name for name in layout.named if not name.isdecimal()]
    sheet = Sheet(read_table(path, [*named, *KNOWN], layout.table), layout, names, Path(path).stem)
    sheet.drop_skipped()
    if qualtrics.fits(sheet):
        return qualtrics.read(sheet)
    if layout.rows or layout.columns:
        return wide.read(sheet)
    if layout.kind not in ("sorts", "triplets") and (labelled := matrix.find(sheet)):
        return matrix.read(sheet, labelled)
    if layout.kind == "triplets" or (layout.kind is None and triplets.fits(sheet)):
        return triplets.read(sheet)
    if layout.kind != "sorts" and (layout.kind or ratings.fits(sheet)):
        return ratings.read(sheet)
    return long.read(sheet) if long.fits(sheet) else wide.read(sheet)
