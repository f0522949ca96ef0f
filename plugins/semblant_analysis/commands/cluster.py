from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal, require_extra
from semblant_cli import options


def cluster(
    terminal: Terminal,
    k: options.Groups = None,
    study: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Cluster its items, and compare with its subjects."),
    ] = None,
    consensus: Annotated[
        bool, typer.Option("--consensus", help="Use the study's own distances, not a view's.")
    ] = False,
    only: options.Only = None,
    without: options.Without = None,
    who: options.Who = None,
    views: options.Views = None,
    criterion: options.Criterion = None,
    clusterer: options.Clusterer = None,
    within: options.Within = None,
    where: options.Where = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    sheet: Annotated[Path | None, typer.Option(metavar="OUT.png", help="Draw the groups.")] = None,
    plot: Annotated[
        Path | None,
        typer.Option("--plot", "--dendrogram", metavar="OUT.png", help="Draw the tree."),
    ] = None,
    folders: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Lay the groups out in a new folder, as links."),
    ] = None,
    copy: Annotated[
        bool, typer.Option("--copy", help="With --folders: copies, not links.")
    ] = False,
) -> Report:
    """Put pictures into groups, by a view or by the consensus of a study.

    \b
    Example:
      semblant cluster -k 8 --study pilot --consensus --sheet groups.png
    """
    options.only_with(
        "--study",
        study,
        {"--consensus": consensus, "--subject": only, "--without": without, "--who": who},
    )
    options.only_with("--folders", folders, {"--copy": copy})
    options.check_encoding(encoding, within)
    if k is None and study is None:
        raise typer.BadParameter("say how many groups to make", param_hint="-k")
    if plot is not None:
        require_extra("plot")
    collection = terminal.open()
    found = collection.cluster(
        k,
        study=options.study(collection, study, only, without, who) if study is not None else None,
        consensus=consensus,
        views=views or (),
        criterion=criterion,
        clusterer="pair-group" if clusterer is None else clusterer,
        within=options.table(within, encoding),
        where=where,
        seed=seed,
        progress=terminal.progress,
    )
    if sheet is not None:
        found.sheet(sheet)
    if plot is not None:
        found.dendrogram(plot)
    if folders is not None:
        found.lay_out(folders, copy=copy)
    return found
