from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal, require_extra
from semblant_cli import options


def map_(
    terminal: Terminal,
    study: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Lay out its items: by its consensus, or by --view."),
    ] = None,
    only: options.Only = None,
    without: options.Without = None,
    who: options.Who = None,
    views: options.Views = None,
    criterion: options.Criterion = None,
    mapper: Annotated[
        str,
        typer.Option(metavar="SPEC", help="mds keeps all distances, and tsne near neighbours."),
    ] = "mds",
    within: options.Within = None,
    where: options.Where = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    plot: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw it, with pictures or names.")
    ] = None,
) -> Report:
    """Lay pictures out in two dimensions, by a view or by the consensus of a study.

    \b
    Example:
      semblant map --study pilot --plot consensus.png
      semblant map --view yuv/histogram --mapper tsne --format csv > places.csv
    """
    options.only_with("--study", study, {"--subject": only, "--without": without, "--who": who})
    options.check_encoding(encoding, within)
    if plot is not None:
        require_extra("plot")
    collection = terminal.open()
    found = collection.map(
        options.study(collection, study, only, without, who) if study is not None else None,
        views=views or (),
        criterion=criterion,
        mapper=mapper,
        within=options.table(within, encoding),
        where=where,
        seed=seed,
        progress=terminal.progress,
    )
    if plot is not None:
        found.plot(plot)
    return found
