"""The `views` group of commands."""

from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal
from semblant_cli import options


def export(
    terminal: Terminal,
    name: Annotated[str, typer.Argument(metavar="VIEW", help="A learned view.")],
    file: Annotated[Path, typer.Argument(metavar="OUT.npz")],
) -> None:
    """Write a learned view to a file. It holds no picture and nobody's sort.

    \b
    Example:
      semblant views export people people.npz
    """
    terminal.open().export_view(name, file)


def import_(
    terminal: Terminal,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `views export`.")],
    name: Annotated[str | None, typer.Option(metavar="NEW_VIEW", help="Default: its own.")] = None,
    replace: options.ReplaceView = False,
) -> Report:
    """Add a learned view from a file, and give it to the collection's pictures.

    \b
    Example:
      semblant views import people.npz --store other.semblant
    """
    return terminal.open().import_view(file, name, replace=replace)
