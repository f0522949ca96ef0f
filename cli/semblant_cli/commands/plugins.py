"""The command `plugins`, and `plugins new` below it."""

from pathlib import Path
from typing import Annotated

import typer

import semblant
from semblant import Report, Terminal
from semblant_cli import scaffold


def plugins(terminal: Terminal) -> Report:
    """List every component with its settings and what it pairs with, and any broken plugin.

    \b
    Example:
      semblant plugins --format json
    """
    return semblant.Inventory.of(terminal.registry)


def new(
    terminal: Terminal,
    folder: Annotated[
        Path, typer.Argument(metavar="NAME", help="The plugin's name, and its new folder.")
    ],
) -> Report:
    """Write a plugin to start from: a package with an extractor, a criterion and their tests.

    \b
    Example:
      semblant plugins new edges
    """
    return scaffold.write(folder, terminal.registry)
