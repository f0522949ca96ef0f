from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal
from semblant_cli import options


def classify(
    terminal: Terminal,
    images: Annotated[
        list[str] | None,
        typer.Argument(metavar="IMAGE", help="Files, folders, ids, or - for standard input."),
    ] = None,
    doubts: Annotated[
        bool, typer.Option("--doubts", help="List the items whose label is in doubt instead.")
    ] = False,
    sheet: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Draw the doubted items.")
    ] = None,
    regions: options.Regions = None,
    labels: options.Labels = None,
    priors: options.Priors = None,
    encoding: options.Encoding = None,
    views: options.Views = None,
    criterion: Annotated[
        str | None,
        typer.Option(metavar="SPEC", help="bayes(samples=N) fixes how much an image weighs."),
    ] = None,
    k: Annotated[
        int | None, typer.Option("-k", metavar="N", min=1, help="Only the N most probable classes.")
    ] = None,
) -> Report:
    """Give each image's posterior over the classes, each pooled into one model.

    \b
    Example:
      semblant classify new.jpg --prior beaches=0.5 -k 3
      semblant classify --doubts --sheet doubts.png
    """
    options.check_encoding(encoding, labels, priors)
    options.only_with("--doubts", doubts, {"--sheet": sheet})
    if doubts:
        unused = {"IMAGE": images, "--region": regions, "--prior": priors, "--criterion": criterion}
        options.not_with("--doubts", {**unused, "-k": k})
        table = options.table(labels, encoding)
        found = terminal.open().doubts(labels=table, views=views or (), progress=terminal.progress)
        options.draw(found, sheet)
        return found
    if not images:
        raise typer.BadParameter("give an image, or --doubts", param_hint="IMAGE")
    return terminal.open().classify(
        options.images(images),
        region=options.boxes(regions),
        labels=options.table(labels, encoding),
        priors=options.priors(priors, encoding),
        views=views or (),
        criterion=criterion or "bayes",
        k=k,
        progress=terminal.progress,
    )
