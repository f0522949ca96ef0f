from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal


def split(
    terminal: Terminal,
    folder: Annotated[Path, typer.Argument(metavar="NEW_DIR", help="Where the shards go.")],
    count: Annotated[int, typer.Option("-n", metavar="N", min=1, help="How many shards.")],
) -> Report:
    """Copy a collection into shards, which several machines can search as one.

    \b
    Example:
      semblant split shards/ -n 8
      semblant search cat.jpg --shards shards/
    """
    return terminal.open().split(folder, count, progress=terminal.progress)
