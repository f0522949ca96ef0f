"""The `sorts` group of commands."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import semblant
from semblant import Report, StoreError, Terminal
from semblant_cli import complain, options
from semblant_studies.commands.study_options import StudyName, StudyOptions

_Column = Annotated[str | None, typer.Option(metavar="COLUMN", help="Its heading or number.")]


def import_(
    terminal: Terminal,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A table, JSON, .mat or .npy, a folder of those, or SUBJECT/GROUP/picture.",
        ),
    ],
    study: StudyName,
    kind: Annotated[
        Literal["sorts", "similarities", "dissimilarities", "triplets"] | None,
        typer.Option(help="Default: what the headings say."),
    ] = None,
    subject: _Column = None,
    item: _Column = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Or that of the ratings, or a Qualtrics question."),
    ] = None,
    rows: Annotated[
        Literal["items", "subjects"] | None, typer.Option(help="What the rows of a wide table are.")
    ] = None,
    columns: Annotated[
        Literal["groups"] | None,
        typer.Option(help="The table is one person's sort, with a column for each group."),
    ] = None,
    header: Annotated[
        int | None, typer.Option(metavar="ROW", min=0, help="Its number, or 0 if there is none.")
    ] = None,
    worksheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the first visible one.")
    ] = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Pass over this column or row.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A subject or item that looks like notes or totals."),
    ] = None,
    missing: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="What means no judgement, in place of NA and the like."),
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, typer.Option(help="The decimal mark, as in 1,234.")
    ] = None,
    attributes: Annotated[
        list[str] | None,
        typer.Option("--attribute", metavar="NAME", help="This column is about the subjects."),
    ] = None,
    items: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="For a bare matrix: a list of its items, or their folder."
        ),
    ] = None,
    variable: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which one of a .mat or .npz file.")
    ] = None,
    first_position: Annotated[
        int | None,
        typer.Option(metavar="0|1", min=0, max=1, help="The answers are positions, from this one."),
    ] = None,
    conflicts: Annotated[
        Literal["refuse", "first", "skip"],
        typer.Option(help="What to do with an item that a subject put in two groups."),
    ] = "refuse",
    prefix: Annotated[
        str,
        typer.Option(metavar="TEXT", help="Put before each subject's name, to keep batches apart."),
    ] = "",
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop what these subjects said before.")
    ] = False,
    encoding: options.Encoding = None,
) -> Report:
    """Add people's sorts, pair ratings or triplets to a study: all of a file, or none of it.

    \b
    Example:
      semblant sorts import sorts.csv --study pilot
      semblant sorts import rdms.mat --items pictures/ --study rated
    """

    def read(collection: "semblant.Collection") -> Report:
        return collection.studies.read(
            semblant.TextFile(file, encoding),
            study,
            kind=kind,
            subject=subject,
            item=item,
            group=group,
            rows=rows,
            columns=columns,
            header=header,
            worksheet=worksheet,
            skip=skip or (),
            keep=keep or (),
            missing=missing or None,
            decimal=decimal,
            attributes=attributes or (),
            items=options.table(items, encoding),
            variable=variable,
            first_position=first_position,
            conflicts=conflicts,
            prefix=prefix,
            replace=replace,
        )

    try:
        collection = terminal.open()
    except StoreError:
        # A bad table must not leave a new, empty store behind.
        read(semblant.open(":memory:", registry=terminal.registry))
        collection = terminal.open(create=True)
    return read(collection)


def export(
    terminal: Terminal,
    study: StudyName,
    only: StudyOptions.Only = None,
    without: StudyOptions.Without = None,
    who: StudyOptions.Who = None,
    everyone: Annotated[
        bool, typer.Option("--everyone", help="Also the subjects whom the study leaves out.")
    ] = False,
    anonymous: Annotated[
        bool, typer.Option("--anonymous", help="Give numbers to the subjects and their groups.")
    ] = False,
) -> Report:
    """Print a study's judgements, in a form that `sorts import` reads.

    \b
    Example:
      semblant sorts export --study pilot --anonymous > pilot.csv
    """
    found = StudyOptions(study, only, without, who).get(terminal.open(), everyone)
    if found.left_out:
        complain(
            "warning", f"{len(found.left_out):,} left out of {study}; --everyone exports them too"
        )
    return found.anonymous() if anonymous else found


def list_(terminal: Terminal) -> Report:
    """List the studies.

    \b
    Example:
      semblant sorts list
    """
    return terminal.open().studies.list()


def subjects(
    terminal: Terminal,
    study: StudyName,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Keep this subject out of every use of the study."),
    ] = None,
    take_back: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Undo that for this subject.")
    ] = None,
) -> Report:
    """List a study's subjects with their attributes, and leave some out or take them back.

    \b
    Example:
      semblant sorts subjects --study pilot --leave-out s07
    """
    studies = terminal.open().studies
    if leave_out:
        options.not_with("--leave-out", {"--take-back": take_back})
        studies.leave_out(study, leave_out)
    if take_back:
        studies.take_back(study, take_back)
    return studies.subjects(study)


def attributes(
    terminal: Terminal,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A row for each subject.")],
    study: StudyName,
    subject: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The heading of the subjects' names.")
    ] = None,
    encoding: options.Encoding = None,
) -> Report:
    """Give a study's subjects attributes from a table, to choose and compare them by.

    \b
    Example:
      semblant sorts attributes people.csv --study pilot
    """
    studies = terminal.open().studies
    studies.read_attributes(semblant.TextFile(file, encoding), study, subject=subject)
    return studies.subjects(study)


def remove(
    terminal: Terminal,
    study: StudyName,
    subjects: Annotated[
        list[str] | None,
        typer.Option("--subject", metavar="NAME", help="Remove only this subject."),
    ] = None,
) -> Report:
    """Remove a study, or some of its subjects, and list what is left. Learned views stay.

    \b
    Example:
      semblant sorts remove --study pilot --subject s07
    """
    studies = terminal.open().studies
    studies.remove(study, subjects=subjects or ())
    return studies.list()


def agreement(
    terminal: Terminal,
    study: StudyName,
    only: StudyOptions.Only = None,
    without: StudyOptions.Without = None,
    who: StudyOptions.Who = None,
    measure: Annotated[
        str, typer.Option(metavar="SPEC", help="For sorts, such as kappa(chance=uniform).")
    ] = "kappa",
    by: Annotated[
        str | None,
        typer.Option(metavar="ATTRIBUTE", help="Test whether the groups that it makes differ."),
    ] = None,
    seed: options.Seed = 0,
    plot: Annotated[Path | None, typer.Option(metavar="OUT.png", help="Draw the heat map.")] = None,
) -> Report:
    """Show how far the subjects agree with each other, who stands out, and the noise ceiling.

    \b
    Example:
      semblant sorts agreement --study pilot --plot agreement.png
      semblant sorts agreement --study pilot --by condition
    """
    if plot is not None:
        semblant.require_extra("plot")
    found = semblant.agreement(
        StudyOptions(study, only, without, who).get(terminal.open()),
        measure=measure,
        by=by,
        seed=seed,
        registry=terminal.registry,
        progress=terminal.progress,
    )
    if plot is not None:
        found.plot(plot)
    return found


def settling(
    terminal: Terminal,
    study: StudyName,
    only: StudyOptions.Only = None,
    without: StudyOptions.Without = None,
    who: StudyOptions.Who = None,
    goal: Annotated[
        float, typer.Option(metavar="R", help="The correlation that would be enough.")
    ] = 0.9,
    seed: options.Seed = 0,
    plot: Annotated[Path | None, typer.Option(metavar="OUT.png", help="Draw the curve.")] = None,
) -> Report:
    """Show the consensus's split-half reliability as subjects are added, and how many are enough.

    \b
    Example:
      semblant sorts settling --study pilot --plot settling.png
    """
    if plot is not None:
        semblant.require_extra("plot")
    chosen = StudyOptions(study, only, without, who).get(terminal.open())
    found = semblant.settling(chosen, goal=goal, seed=seed)
    if plot is not None:
        found.plot(plot)
    return found
