"""The command `plugins`, and `plugins new` below it."""

from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal
from semblant_cli import scaffold
from semblant_cli.commands.inventory import Inventory


def plugins(terminal: Terminal) -> Report:
    """List every component with its settings and what it pairs with, and then every plugin.

    \b
    Example:
      semblant plugins --format json
    """
    return Inventory.of(terminal.registry)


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
