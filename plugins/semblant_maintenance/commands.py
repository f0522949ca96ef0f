"""The commands `check`, `backup` and `relocate`."""

from pathlib import Path
from typing import Annotated

import typer

from semblant import Report, Terminal


def check(
    terminal: Terminal,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with status 1 for a warning too.")
    ] = False,
) -> Report:
    """Verify a store, and say what to do about each fault. Damage gives the exit status 1.

    \b
    Example:
      semblant check --store photos.semblant
    """
    checkup = terminal.open().upkeep.check(progress=terminal.progress)
    if not checkup.sound:
        terminal.fail_afterwards("the store is damaged; follow the remedy of each fault")
    elif strict and checkup.faults:
        terminal.fail_afterwards("the store is sound, but has warnings; follow the remedy of each")
    return checkup


def backup(
    terminal: Terminal,
    folder: Annotated[Path, typer.Argument(metavar="NEW_DIR", help="Where the copy goes.")],
    kind: Annotated[
        str, typer.Option(metavar="SPEC", help="The copy's kind of store, which a plugin may add.")
    ] = "lmdb",
) -> Report:
    """Make a consistent, compact copy of a store, even while others use it.

    The copy is itself a store. It holds models, studies and learned views, but no picture file.

    \b
    Example:
      semblant backup backups/monday.semblant
    """
    return terminal.open().upkeep.backup(folder, store=kind, progress=terminal.progress)


def relocate(
    terminal: Terminal,
    old: Annotated[
        Path, typer.Argument(metavar="OLD", help="An indexed folder, or a folder above some.")
    ],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Where that is now.")],
) -> Report:
    """Follow a folder or a drive that has moved without the store. No picture is read again.

    \b
    Example:
      semblant relocate /media/old-drive /media/new-drive
    """
    return terminal.open().upkeep.relocate(old, new)
