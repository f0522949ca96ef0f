"""What the command line hands to a plugin that adds a command."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import semblant


class Terminal(Protocol):
    """A command's first argument."""

    @property
    def registry(self) -> semblant.Registry: ...

    @property
    def store(self) -> str | None:
        """The value of `--store`, if it was given."""

    def open(self, *, create: bool = False, max_pixels: int | None = None) -> semblant.Collection:
        """The collection that `--store` names. It is closed when the command ends."""

    def progress(self, task: str, done: int, total: int) -> None:
        """Show a progress bar, if a person is watching."""

    def fail_afterwards(self, message: str) -> None:
        """Print the command's result as usual, then this error, and exit with status 1."""


class Commands(Protocol):
    """What `register_commands` is handed."""

    def add(
        self,
        name: str,
        command: Callable[..., semblant.Report | None] | str,
        formats: Mapping[str, Callable[[Any], str]] | str | None = None,
        default_format: str = "table",
    ) -> None:
        """Add `semblant NAME`; a name of two words, "sorts list", goes into a group.

        The first word may also be a command, which still runs when no second word follows it.
        `command` takes a `Terminal`, then its own Typer parameters. It is given `--store` and
        `--format`, the report that it returns is printed, and a SemblantError becomes one line.
        `formats` adds ways to print that report. Either may be "package.module:name", to import
        it only when the command is run.
        """

    def group(self, name: str, summary: str) -> None:
        """Start a group of commands, or join the one that another plugin has started."""
