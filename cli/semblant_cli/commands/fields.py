from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from semblant import Report, Terminal
from semblant_cli import options


def items(
    terminal: Terminal,
    where: options.Where = None,
    within: options.Within = None,
    fields: options.Fields = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    copy_to: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Copy their files there, replacing none.")
    ] = None,
) -> Report:
    """List the items with their fields.

    \b
    Example:
      semblant list --where "taken >= 2019-06 and rating >= 4" --field camera
    """
    options.check_encoding(encoding, within)
    found = terminal.open().items(options.table(within, encoding), where=where, fields=fields or ())
    options.draw(found, sheet)
    if copy_to is not None:
        found.copy_to(copy_to)
    return found


def import_(
    terminal: Terminal,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table with a row for each item.")],
    item: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that names the images.")
    ] = None,
    types: Annotated[
        list[str] | None,
        typer.Option("--type", metavar="COLUMN=TYPE", help="number, text, date, tags or boolean."),
    ] = None,
    worksheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of a workbook. Default: the first.")
    ] = None,
    header: Annotated[
        int | None, typer.Option(metavar="ROW", min=1, help="The header's row, from 1.")
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, typer.Option(help="The decimal mark.")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="Of dates such as 03/04/19.")
    ] = None,
    encoding: options.Encoding = None,
) -> Report:
    """Give items fields from a table: a column for each. An empty cell changes nothing.

    \b
    Example:
      semblant fields import prices.csv --type sizes=tags
    """
    stated: Any = options.by_view(types, "--type", str)
    return terminal.open().fields.read(
        options.table(file, encoding) or file,
        item=item,
        types=stated,
        worksheet=worksheet,
        header=header,
        decimal=decimal,
        date_order=date_order,
    )


def list_(
    terminal: Terminal,
    waiting: Annotated[
        bool, typer.Option("--waiting", help="Show the values kept for pictures that have left.")
    ] = False,
) -> Report:
    """List the fields, with their types and how many items have each.

    \b
    Example:
      semblant fields list
    """
    fields = terminal.open().fields
    return fields.waiting() if waiting else fields.list()


def remove(
    terminal: Terminal,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The field.")] = None,
    waiting: Annotated[
        bool, typer.Option("--waiting", help="Delete all fields of the pictures that have left.")
    ] = False,
) -> Report:
    """Take a field of your own from every item.

    \b
    Example:
      semblant fields remove price
    """
    if waiting == (name is not None):
        raise typer.BadParameter("give a field, or else --waiting", param_hint="NAME")
    fields = terminal.open().fields
    if name is None:
        fields.remove_waiting()
    else:
        fields.remove(name)
    return fields.list()
