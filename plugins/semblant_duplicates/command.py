from pathlib import Path
from typing import Annotated

import typer

import semblant
from semblant import Report, Terminal
from semblant_cli import complain, options


def duplicates(
    terminal: Terminal,
    within: options.Within = None,
    where: options.Where = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="Only groups that have members both in this folder or list and outside it.",
        ),
    ] = None,
    edited: Annotated[
        bool,
        typer.Option("--edited", help="Add versions that are cropped further, graded or marked."),
    ] = False,
    keep: Annotated[
        str | None,
        typer.Option(
            metavar="RULE",
            help="Which comes first: best, largest, smallest, oldest, newest, shortest, or those "
            "in a folder. Default: best.",
        ),
    ] = None,
    move: Annotated[
        str | None,
        typer.Option(
            metavar="FOLDER", help="Move there the copies that hold no more than the first."
        ),
    ] = None,
    put_back: Annotated[
        str | None,
        typer.Option(metavar="FOLDER", help="Return the files that were moved there."),
    ] = None,
    encoding: options.Encoding = None,
    apart: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="Remember that these two are not the same picture."),
    ] = None,
    forget: Annotated[
        tuple[str, str] | None, typer.Option(metavar="A B", help="Take that verdict back.")
    ] = None,
    verdicts: Annotated[
        bool, typer.Option("--verdicts", help="List the verdicts, in place of the groups.")
    ] = False,
    read: Annotated[
        Path | None,
        typer.Option("--import", metavar="FILE", help="Add the verdicts of such a list."),
    ] = None,
    sheet: Annotated[Path | None, typer.Option(metavar="OUT.png", help="Draw the groups.")] = None,
) -> Report:
    """Group copies: exact, resized, saved again, turned, framed or slightly cropped.

    \b
    Example:
      semblant duplicates --sheet copies.png
      semblant duplicates --move aside/
      semblant duplicates --edited --against test/
      semblant duplicates --apart left.jpg right.jpg
    """
    of_groups: dict[str, object] = {
        "--within": within,
        "--where": where,
        "--against": against,
        "--edited": edited,
        "--keep": keep,
        "--move": move,
        "--sheet": sheet,
    }
    of_verdicts = {"--apart": apart, "--forget": forget, "--verdicts": verdicts, "--import": read}
    if put_back is not None:
        options.not_with("--put-back", {**of_groups, **of_verdicts, "--encoding": encoding})
        return _checked(terminal.open().put_back(put_back, progress=terminal.progress), terminal)
    if verdicts:
        options.not_with("--verdicts", of_groups)
    if edited:
        options.not_with("--edited, as edited versions are not safe to discard", {"--move": move})
    options.check_encoding(encoding, within, against, keep, read)
    collection = terminal.open()
    if apart:
        collection.verdicts.add(apart)
    if read:
        collection.verdicts.read(semblant.TextFile(read, encoding))
    if forget:
        collection.verdicts.remove(forget)
    if verdicts:
        return collection.verdicts.list()
    found = collection.duplicates(
        within=options.table(within, encoding),
        where=where,
        against=options.table(against, encoding),
        edited=edited,
        keep=_rule(keep, encoding),
        progress=terminal.progress,
    )
    if sheet is not None and found:
        found.sheet(sheet)
    elif sheet is not None:
        complain("warning", f"there are no copies, so {sheet} was not drawn")
    if move is None:
        return found
    return _checked(found.move(move, progress=terminal.progress), terminal)


def _rule(keep: str | None, encoding: str | None) -> "str | semblant.TextFile":
    if keep is None:
        return "best"
    return keep if encoding is None or keep.isalpha() else semblant.TextFile(keep, encoding)


def _checked(moves: "semblant.Moves", terminal: Terminal) -> Report:
    if moves.failed:
        terminal.fail_afterwards(
            f"{moves.failed:,} of the files could not be moved; mend what the table says, and run it again"
        )
    return moves
