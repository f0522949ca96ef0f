from typing import Annotated

import typer

from semblant import Report, Terminal
from semblant_cli import options


def tune(
    terminal: Terminal,
    labels: options.Labels = None,
    study: Annotated[str | None, typer.Option(metavar="NAME", help="Follow this study.")] = None,
    only: options.Only = None,
    without: options.Without = None,
    who: options.Who = None,
    within: options.Within = None,
    where: options.Where = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the default weights.")] = False,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
) -> Report:
    """Learn the views' weights from folders, labels or a study, and keep them if they help.

    \b
    Example:
      semblant tune --labels classes.csv
    """
    options.only_with("--study", study, {"--subject": only, "--without": without, "--who": who})
    options.check_encoding(encoding, labels, within)
    if study is not None:
        options.not_with("--study", {"--labels": labels})
    collection = terminal.open()
    return collection.tune(
        labels=options.table(labels, encoding),
        study=options.study(collection, study, only, without, who) if study is not None else None,
        within=options.table(within, encoding),
        where=where,
        reset=reset,
        seed=seed,
        progress=terminal.progress,
    )
