"""The commands `dataset check`, `dataset search` and `sample`."""

from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal
from semblant_cli import options


def check(
    terminal: Terminal,
    within: options.Within = None,
    where: options.Where = None,
    views: options.Views = None,
    edited: Annotated[
        bool, typer.Option(help="Trace the later splits' pictures, to find edited leaks too.")
    ] = True,
    last: Annotated[
        bool, typer.Option("--last", help="Print the last report, and do not check again.")
    ] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="OUT.html", help="Write a page with the pictures.")
    ] = None,
) -> Report:
    """Find leaks, copies, doubtful labels and boxes, outliers, and blurred, dark, blank or tiny pictures.

    \b
    Example:
      semblant dataset check --html findings.html
      semblant list --where "faults contains 'leak'"
    """
    if last:
        unused = {"--within": within, "--where": where, "--view": views, "--no-edited": not edited}
        options.not_with("--last", {**unused})
        found = terminal.open().findings()
    else:
        found = terminal.open().check_dataset(
            within=within, where=where, edited=edited, views=views or (), progress=terminal.progress
        )
    if html is not None:
        found.save(html)
    return found


def search(
    terminal: Terminal,
    image: Annotated[str, typer.Argument(metavar="ITEM", help="An id, or an indexed file.")],
    box: Annotated[
        str, typer.Argument(metavar="BOX", help="A label, for its largest box, or a number from 1.")
    ],
    k: Annotated[int, typer.Option("-k", metavar="N", min=1, help="How many.")] = 10,
    within: options.Within = None,
    where: options.Where = None,
    sheet: options.Sheet = None,
) -> Report:
    """Find the object in a labelled box in other pictures.

    \b
    Example:
      semblant dataset search street.jpg bicycle --where "not labels contains 'bicycle'"
    """
    hits = terminal.open().search_box(image, box, k=k, within=within, where=where)
    if sheet is not None:
        hits.sheet(sheet)
    return hits


def sample(
    terminal: Terminal,
    count: Annotated[int, typer.Argument(metavar="N", min=1, help="How many.")],
    within: options.Within = None,
    where: options.Where = None,
    far_from: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Stay away from this subfolder, or this list of items."),
    ] = None,
    far_from_where: Annotated[
        str | None, typer.Option(metavar="EXPR", help="Stay away from the items that pass.")
    ] = None,
    views: options.Views = None,
    fields: options.Fields = None,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
) -> Report:
    """Choose a varied subset, such as the pictures to label next.

    \b
    Example:
      semblant sample 50 --far-from-where "labels is not missing" --format paths
    """
    found = terminal.open().sample(
        count,
        within=within,
        where=where,
        far_from=far_from,
        far_from_where=far_from_where,
        views=views or (),
        fields=fields or (),
        seed=seed,
    )
    options.draw(found, sheet)
    return found
