from typing import Annotated

import typer

from semblant import Report, Terminal
from semblant_cli import options

Tag = Annotated[str, typer.Argument(metavar="TAG", help="A word or a phrase.")]
Items = Annotated[list[str] | None, typer.Argument(metavar="ITEM", help="Ids, files or folders.")]


def add(terminal: Terminal, tag: Tag, items: Items = None, where: options.Where = None) -> Report:
    """Give items a tag. They keep their others.

    \b
    Example:
      semblant tag add small --where "width < 200"
    """
    return terminal.open().tags.add(tag, items or None, where=where)


def remove(
    terminal: Terminal, tag: Tag, items: Items = None, where: options.Where = None
) -> Report:
    """Take a tag from items. They keep their others.

    \b
    Example:
      semblant tag remove small holiday/beach.jpg
    """
    return terminal.open().tags.remove(tag, items or None, where=where)
