from typing import Annotated

import typer

from semblant import Report, Terminal
from semblant_cli import options


def classify(
    terminal: Terminal,
    images: Annotated[
        list[str],
        typer.Argument(metavar="IMAGE", help="Files, folders, or the ids of indexed images."),
    ],
    regions: options.Regions = None,
    labels: options.Labels = None,
    priors: options.Priors = None,
    encoding: options.Encoding = None,
    views: options.Views = None,
    criterion: Annotated[
        str, typer.Option(metavar="SPEC", help="bayes(samples=N) sets how much an image weighs.")
    ] = "bayes",
    k: Annotated[
        int | None, typer.Option("-k", metavar="N", min=1, help="Only the N most probable classes.")
    ] = None,
) -> Report:
    """Give each image's posterior over the classes, each pooled into one model.

    \b
    Example:
      semblant classify new.jpg --prior beaches=0.5 -k 3
    """
    options.check_encoding(encoding, labels, priors)
    return terminal.open().classify(
        images,
        region=options.boxes(regions),
        labels=options.table(labels, encoding),
        priors=options.priors(priors, encoding),
        views=views or (),
        criterion=criterion,
        k=k,
        progress=terminal.progress,
    )
