from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal


def to_sqlite(
    terminal: Terminal,
    folder: Annotated[Path, typer.Argument(metavar="NEW_DIR", help="Where the copy goes.")],
) -> Report:
    """Copy the collection into a SQLite store, which every other command then opens."""
    return terminal.open().upkeep.backup(folder, store="sqlite", progress=terminal.progress)
