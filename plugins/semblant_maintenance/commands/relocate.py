from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal


def relocate(
    terminal: Terminal,
    old: Annotated[
        Path, typer.Argument(metavar="OLD", help="An indexed folder, or a folder above some.")
    ],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Where that is now.")],
) -> Report:
    """Follow a folder or a drive that has moved without the store. No picture is read again.

    \b
    Example:
      semblant relocate /media/old-drive /media/new-drive
    """
    return terminal.open().upkeep.relocate(old, new)
