from typing import Annotated

import typer

from semblant import Report, Terminal
from semblant_cli import options


def distances(
    terminal: Terminal,
    images: Annotated[
        list[str] | None,
        typer.Argument(metavar="IMAGE", help="Files, folders or ids. Default: every item."),
    ] = None,
    views: options.Views = None,
    criterion: options.Criterion = None,
    within: options.Within = None,
    where: options.Where = None,
    study: Annotated[
        str | None, typer.Option(metavar="NAME", help="People's distances, in place of a view's.")
    ] = None,
    only: options.Only = None,
    without: options.Without = None,
    who: options.Who = None,
    bayes_error: Annotated[
        bool,
        typer.Option(
            "--bayes-error",
            help="For two images or classes: the Bayes error and its Bhattacharyya bound.",
        ),
    ] = False,
    labels: options.Labels = None,
    encoding: options.Encoding = None,
) -> Report:
    """Print the distances between all pairs of pictures; each row is a query.

    \b
    Example:
      semblant distances --within holiday --criterion kl --format csv
    """
    options.only_with("--study", study, {"--subject": only, "--without": without, "--who": who})
    options.only_with("--bayes-error", bayes_error, {"--labels": labels})
    options.check_encoding(encoding, labels, within)
    if study is not None:
        machine: dict[str, object] = {
            "IMAGE": images,
            "--view": views,
            "--criterion": criterion,
            "--bayes-error": bayes_error,
        }
        options.not_with("--study", machine)
        collection = terminal.open()
        chosen = options.study(collection, study, only, without, who)
        if within is not None or where is not None:
            chosen = chosen.about_only(collection.ids(options.table(within, encoding), where=where))
        return chosen.distances()
    if not bayes_error:
        return terminal.open().distances(
            images or (),
            views=views or (),
            criterion=criterion,
            within=options.table(within, encoding),
            where=where,
            progress=terminal.progress,
        )
    if not images or len(images) != 2 or (criterion, within) != (None, None):
        raise typer.BadParameter(
            "give two images or classes, and no --criterion or --within", param_hint="--bayes-error"
        )
    return terminal.open().bayes_error(
        images[0], images[1], views=views or (), labels=options.table(labels, encoding)
    )
