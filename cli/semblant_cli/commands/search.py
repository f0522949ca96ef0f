import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from semblant import Report, Terminal, shown
from semblant_cli import options


def search(
    terminal: Terminal,
    images: Annotated[
        list[str],
        typer.Argument(metavar="IMAGE", help="Files, folders, or the ids of indexed images."),
    ],
    each: Annotated[
        bool, typer.Option("--each", help="Make each image a query, not an example of one query.")
    ] = False,
    regions: options.Regions = None,
    part: Annotated[
        bool, typer.Option("--part", help="The query is a part of the pictures sought.")
    ] = False,
    views: options.Views = None,
    criterion: options.Criterion = None,
    k: Annotated[int, typer.Option("-k", metavar="N", min=1, help="How many hits.")] = 10,
    within: options.Within = None,
    include_query: Annotated[
        bool, typer.Option("--include-query", help="Let an indexed query find itself.")
    ] = False,
    priors: options.Priors = None,
    labels: options.Labels = None,
    encoding: options.Encoding = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw the query and its hits.")
    ] = None,
    max_pixels: options.MaxPixels = None,
) -> Report:
    """Find the pictures that are most like an image, or like a part of one.

    \b
    Example:
      semblant search cat.jpg --region 40,40,48,48 -k 20 --sheet hits.png
    """
    request: dict[str, Any] = {
        "region": options.boxes(regions),
        "part": part,
        "views": views or (),
        "criterion": criterion,
        "k": k,
        "within": options.table(within, encoding),
        "include_query": include_query,
        "priors": options.priors(priors, encoding),
        "labels": options.table(labels, encoding),
    }
    collection = terminal.open(max_pixels=max_pixels)
    found = (
        collection.search_each(images, progress=terminal.progress, **request)
        if each
        else collection.search(images, **request)
    )
    if sheet is not None:
        found.sheet(sheet)
    return found


def _paths(found: Report) -> str:
    """A line for each hit: its file, or its id if it has none. Only a pipe gets raw names."""
    names = [row["path"] or row["id"] for row in found.rows()]
    return "".join(f"{shown(name) if sys.stdout.isatty() else name}\n" for name in names)


FORMATS = {"paths": _paths, "trec": lambda found: found.to_trec()}
