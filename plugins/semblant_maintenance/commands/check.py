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
