"""The commands `outliers`, `classify`, `distances`, `cluster` and `map`."""

from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal, require_extra
from semblant_cli import options
from semblant_studies import StudyOptions


def outliers(
    terminal: Terminal,
    k: Annotated[int, typer.Option("-k", metavar="N", min=1, help="How many.")] = 20,
    views: options.Views = None,
    within: options.Within = None,
    where: options.Where = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> Report:
    """List the pictures that are least likely under the collection, such as blanks and screenshots.

    \b
    Example:
      semblant outliers --sheet odd.png
    """
    options.check_encoding(encoding, within)
    found = terminal.open().outliers(
        k=k,
        views=views or (),
        within=options.table(within, encoding),
        where=where,
        progress=terminal.progress,
    )
    options.draw(found, sheet)
    return found


def classify(
    terminal: Terminal,
    images: Annotated[
        list[str] | None,
        typer.Argument(metavar="IMAGE", help="Files, folders, ids, or - for standard input."),
    ] = None,
    doubts: Annotated[
        bool, typer.Option("--doubts", help="List the suspected label errors instead.")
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
    """Give each image's posterior over the classes.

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
    only: StudyOptions.Only = None,
    without: StudyOptions.Without = None,
    who: StudyOptions.Who = None,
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
    subjects = StudyOptions(study, only, without, who)
    options.only_with("--bayes-error", bayes_error, {"--labels": labels})
    options.check_encoding(encoding, labels, within)
    if bayes_error:
        options.not_with("--bayes-error", {"--where": where})
    if study is not None:
        machine: dict[str, object] = {"IMAGE": images, "--view": views, "--criterion": criterion}
        options.not_with("--study", machine | {"--bayes-error": bayes_error})
    collection = terminal.open()
    if (chosen := subjects.study(collection)) is not None:
        if within is not None or where is not None:
            chosen = chosen.about_only(collection.ids(options.table(within, encoding), where=where))
        return chosen.distances()
    if not bayes_error:
        return collection.distances(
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
    return collection.bayes_error(
        images[0], images[1], views=views or (), labels=options.table(labels, encoding)
    )


def cluster(
    terminal: Terminal,
    k: StudyOptions.Groups = None,
    study: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Cluster its items, and compare with its subjects."),
    ] = None,
    consensus: Annotated[
        bool, typer.Option("--consensus", help="Use the study's own distances, not a view's.")
    ] = False,
    only: StudyOptions.Only = None,
    without: StudyOptions.Without = None,
    who: StudyOptions.Who = None,
    views: options.Views = None,
    criterion: options.Criterion = None,
    clusterer: StudyOptions.Clusterer = None,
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
    subjects = StudyOptions(study, only, without, who)
    options.only_with("--study", study, {"--consensus": consensus})
    options.only_with("--folders", folders, {"--copy": copy})
    options.check_encoding(encoding, within)
    if k is None and study is None:
        raise typer.BadParameter("say how many groups to make", param_hint="-k")
    if plot is not None:
        require_extra("plot")
    collection = terminal.open()
    found = collection.cluster(
        k,
        study=subjects.study(collection),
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


def map_(
    terminal: Terminal,
    study: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Lay out its items: by its consensus, or by --view."),
    ] = None,
    only: StudyOptions.Only = None,
    without: StudyOptions.Without = None,
    who: StudyOptions.Who = None,
    views: options.Views = None,
    criterion: options.Criterion = None,
    mapper: Annotated[
        str,
        typer.Option(metavar="SPEC", help="mds keeps all distances, and tsne near neighbours."),
    ] = "mds",
    colour_by: Annotated[
        str | None,
        typer.Option(
            "--colour-by", "--color-by", metavar="FIELD", help="folder, label or any field."
        ),
    ] = None,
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
      semblant map --colour-by folder --plot folders.png
      semblant map --view yuv/histogram --mapper tsne --format csv > places.csv
    """
    subjects = StudyOptions(study, only, without, who)
    options.check_encoding(encoding, within)
    if plot is not None:
        require_extra("plot")
    collection = terminal.open()
    found = collection.map(
        subjects.study(collection),
        views=views or (),
        criterion=criterion,
        mapper=mapper,
        colour_by=colour_by,
        within=options.table(within, encoding),
        where=where,
        seed=seed,
        progress=terminal.progress,
    )
    if plot is not None:
        found.plot(plot)
    return found
