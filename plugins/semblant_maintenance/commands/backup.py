from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal


def backup(
    terminal: Terminal,
    folder: Annotated[Path, typer.Argument(metavar="NEW_DIR", help="Where the copy goes.")],
    kind: Annotated[
        str, typer.Option(metavar="SPEC", help="The copy's kind of store, which a plugin may add.")
    ] = "lmdb",
) -> Report:
    """Make a consistent, compact copy of a store, even while others use it.

    The copy is itself a store. It holds models, studies and learned views, but no picture file.

    \b
    Example:
      semblant backup backups/monday.semblant
    """
    return terminal.open().upkeep.backup(folder, store=kind, progress=terminal.progress)
