from typing import Annotated

import typer

from semblant import Report, Terminal
from semblant_cli import formats, options

FORMATS = {"paths": formats.paths}


def outliers(
    terminal: Terminal,
    k: Annotated[int, typer.Option("-k", metavar="N", min=1, help="How many.")] = 20,
    views: options.Views = None,
    within: options.Within = None,
    where: options.Where = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> Report:
    """List the pictures that are least likely under the collection, such as blanks and screenshots.

    \b
    Example:
      semblant outliers --sheet odd.png
    """
    options.check_encoding(encoding, within)
    found = terminal.open().outliers(
        k=k,
        views=views or (),
        within=options.table(within, encoding),
        where=where,
        progress=terminal.progress,
    )
    options.draw(found, sheet)
    return found
