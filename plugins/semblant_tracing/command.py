from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal
from semblant_cli import options


def trace(
    terminal: Terminal,
    images: Annotated[
        list[str],
        typer.Argument(metavar="IMAGE", help="Files, folders, ids, or - for standard input."),
    ],
    within: options.Within = None,
    where: options.Where = None,
    encoding: options.Encoding = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw each pair side by side.")
    ] = None,
    shards: options.Shards = None,
    scheduler: options.ShardScheduler = None,
    max_pixels: options.MaxPixels = None,
) -> Report:
    """Find where a picture came from: a photograph of it, a screenshot, a meme or a turned crop.

    \b
    Example:
      semblant trace screenshot.png --sheet pairs.png
      semblant trace found/ --format json
    """
    options.check_encoding(encoding, within)
    with options.searchable(terminal, shards, scheduler, max_pixels) as collection:
        found = collection.trace(
            options.images(images),
            within=options.table(within, encoding),
            where=where,
            progress=terminal.progress,
        )
    if sheet is not None:
        found.sheet(sheet)
    return found
