"""The command `plugins`, and `plugins new` below it."""

from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal
from semblant_cli import scaffold
from semblant_cli.app import Commands
from semblant_cli.commands.inventory import Inventory


def plugins(terminal: Terminal) -> Report:
    """List every component with its settings and what it pairs with, and then every plugin.

    \b
    Example:
      semblant plugins --format json
    """
    Commands(terminal.registry)  # Sets up every command, so that a broken one shows too.
    return Inventory.of(terminal.registry)


def new(
    terminal: Terminal,
    folder: Annotated[
        Path, typer.Argument(metavar="NAME", help="The plugin's name, and its new folder.")
    ],
    kind: Annotated[scaffold.Kind, typer.Option(help="What it adds.")] = "extractor",
) -> Report:
    """Write a plugin to start from: a package that works, with its tests.

    An extractor comes with a criterion, an annotator gives pictures a field, notes are data that
    follow a picture, a first stage finds a search's candidates, and a page goes in `serve`.

    \b
    Example:
      semblant plugins new edges
      semblant plugins new sharpness --kind annotator
    """
    return scaffold.write(folder, kind, terminal.registry)
