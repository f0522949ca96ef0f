from pathlib import Path
from typing import Annotated

import typer

import semblant
from semblant import Report, Terminal
from semblant_cli import options
from semblant_cli.terminal import complain


def duplicates(
    terminal: Terminal,
    within: options.Within = None,
    encoding: options.Encoding = None,
    apart: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="Remember that these two are not the same picture."),
    ] = None,
    forget: Annotated[
        tuple[str, str] | None, typer.Option(metavar="A B", help="Take that verdict back.")
    ] = None,
    verdicts: Annotated[
        bool, typer.Option("--verdicts", help="List the verdicts, in place of the groups.")
    ] = False,
    read: Annotated[
        Path | None,
        typer.Option("--import", metavar="FILE", help="Add the verdicts of such a list."),
    ] = None,
    sheet: Annotated[Path | None, typer.Option(metavar="OUT.png", help="Draw the groups.")] = None,
) -> Report:
    """Group exact copies, and those that are resized, saved again, turned or slightly cropped.

    \b
    Example:
      semblant duplicates --sheet copies.png
      semblant duplicates --apart left.jpg right.jpg
    """
    if verdicts:
        options.not_with("--verdicts", {"--within": within, "--sheet": sheet})
    options.check_encoding(encoding, within, read)
    collection = terminal.open()
    if apart:
        collection.verdicts.add(apart)
    if read:
        collection.verdicts.read(semblant.TextFile(options.stored_as(read), encoding))
    if forget:
        collection.verdicts.remove(forget)
    if verdicts:
        return collection.verdicts.list()
    found = collection.duplicates(
        within=options.table(within, encoding), progress=terminal.progress
    )
    if sheet is not None and found:
        found.sheet(sheet)
    elif sheet is not None:
        complain("warning", f"there are no copies, so {sheet} was not drawn")
    return found
