"""`learn`, and the `views` group of commands."""

from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal, require_extra
from semblant_cli import options
from semblant_studies.commands.study_options import StudyName, StudyOptions

_Replace = Annotated[bool, typer.Option("--replace", help="Replace a learned view of that name.")]


def learn(
    terminal: Terminal,
    study: StudyName,
    name: Annotated[str, typer.Option(metavar="NEW_VIEW", help="What to call the view.")],
    views: options.Views = None,
    learner: Annotated[str, typer.Option(metavar="SPEC", help="metric, dln or mlp.")] = "metric",
    only: StudyOptions.Only = None,
    without: StudyOptions.Without = None,
    who: StudyOptions.Who = None,
    within: options.Within = None,
    where: options.Where = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    replace: _Replace = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw the learner's maps, or its fit.")
    ] = None,
) -> Report:
    """Learn a view whose distances follow a study's, and say whether that helped.

    \b
    Example:
      semblant learn --study pilot --name people
      semblant search cat.jpg --view people
    """
    options.check_encoding(encoding, within)
    if plot is not None:
        require_extra("plot")
    collection = terminal.open()
    learned = collection.learn(
        StudyOptions(study, only, without, who).get(collection),
        name,
        views=views or (),
        learner=learner,
        within=options.table(within, encoding),
        where=where,
        seed=seed,
        replace=replace,
        progress=terminal.progress,
    )
    if plot is not None:
        learned.plot(plot)
    return learned


def explain(
    terminal: Terminal,
    view: Annotated[str, typer.Argument(metavar="VIEW", help="A learned view.")],
    axes: Annotated[int, typer.Option(metavar="N", min=1, help="How many axes.")] = 3,
    k: Annotated[
        int, typer.Option("-k", metavar="N", min=1, help="How many pictures at each end.")
    ] = 6,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
) -> Report:
    """Show what a view has learned: its sources' shares, and the pictures at the ends of its axes.

    \b
    Example:
      semblant views explain people --sheet axes.png
    """
    found = terminal.open().explain_view(view, axes=axes, k=k, seed=seed)
    if sheet is not None:
        found.sheet(sheet)
    return found


def export(
    terminal: Terminal,
    name: Annotated[str, typer.Argument(metavar="VIEW", help="A learned view.")],
    file: Annotated[Path, typer.Argument(metavar="OUT.npz")],
) -> None:
    """Write a learned view to a file. It holds no picture and nobody's sort.

    \b
    Example:
      semblant views export people people.npz
    """
    terminal.open().export_view(name, file)


def import_(
    terminal: Terminal,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `views export`.")],
    name: Annotated[str | None, typer.Option(metavar="NEW_VIEW", help="Default: its own.")] = None,
    replace: _Replace = False,
) -> Report:
    """Add a learned view from a file, and give it to the collection's pictures.

    \b
    Example:
      semblant views import people.npz --store other.semblant
    """
    return terminal.open().import_view(file, name, replace=replace)
