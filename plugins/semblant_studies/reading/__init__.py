"""Reading judgements from a table, an array or folders.

The layout is decided once, here, and the reader of that layout then uses each cell or names it as
passed over.
"""

import os
from pathlib import Path

from semblant import CollectionSnapshot
from semblant.utils.arguments import PathLike
from semblant.utils.errors import TableError
from semblant.utils.names import Names, existing
from semblant_studies.reading import (
    array_files,
    arrays,
    folders,
    long,
    matrix,
    qualtrics,
    ratings,
    triplets,
    wide,
)
from semblant_studies.reading.sheet import Layout, RawJudgement, Read, Sheet
from semblant_studies.vocabulary import KNOWN
from semblant_tables import TableOptions, read_table

__all__ = ["Layout", "RawJudgement", "Read", "read"]


def read(path: PathLike, layout: Layout, snapshot: CollectionSnapshot, names: Names[int]) -> Read:
    def read_file(file: PathLike, layout: Layout) -> Read:
        if layout.items is not None or Path(file).suffix.lower() in array_files.SUFFIXES:
            return arrays.read(file, layout, names, snapshot.reader.suffixes)
        return _read_table(file, layout, names)

    if not ((found := existing(path)) and os.path.isdir(found)):
        return read_file(path, layout)
    if folders.holds_tables(Path(found)):
        return folders.read_tables(path, layout, read_file)
    layout.allow("folders of sorts", "sorts", "missing")
    if layout.table != TableOptions() or layout.attributes:
        raise TableError(f"{os.fspath(path)} is a folder; leave out the options for tables")
    return folders.read(Path(found), layout, snapshot)


def _read_table(path: PathLike, layout: Layout, names: Names[int]) -> Read:
    named = [name for name in layout.named if not name.isdecimal()]
    sheet = Sheet(read_table(path, [*named, *KNOWN], layout.table), layout, names, Path(path).stem)
    sheet.drop_skipped()
    sheet.take_attributes()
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
