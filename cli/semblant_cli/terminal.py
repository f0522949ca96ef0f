"""A command's surroundings: its store, and all that goes to standard error."""

import contextlib
import logging
import os
import sys
import warnings
from typing import TYPE_CHECKING, Self

import semblant

if TYPE_CHECKING:
    from semblant_cli.progress import Bar


class Terminal(contextlib.ExitStack):
    """`semblant.Terminal`. Leaving it closes what the command opened."""

    def __init__(self, registry: semblant.Registry, store: str | None) -> None:
        super().__init__()
        self.registry = registry
        self._store = store
        self.ignored_store = store is not None
        self.failure: str | None = None
        self._bar: Bar | None = None

    @property
    def store(self) -> str | None:
        self.ignored_store = False
        return self._store

    def __enter__(self) -> Self:
        handler, logger = _Warnings(logging.WARNING), logging.getLogger("semblant")
        logger.addHandler(handler)
        self.callback(logger.removeHandler, handler)
        self.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module=r"PIL\.")  # Pillow warns of damaged metadata.
        if "PYTHONSAFEPATH" not in os.environ:
            # Otherwise workers would import modules from the current folder, which is untrusted.
            os.environ["PYTHONSAFEPATH"] = "1"
            self.callback(os.environ.pop, "PYTHONSAFEPATH")
        for problem in dict.fromkeys(self.registry.problems):
            complain("warning", problem)
        return self

    def open(self, *, create: bool = False, max_pixels: int | None = None) -> "semblant.Collection":
        opened = semblant.open(
            self.store,
            create=create,
            registry=self.registry,
            max_pixels=max_pixels,
            progress=self.progress,
        )
        return self.enter_context(opened)

    def progress(self, task: str, done: int, total: int) -> None:
        if self._bar is None and done < total and sys.stderr.isatty():
            from semblant_cli.progress import Bar

            self._bar = self.enter_context(Bar())
        if self._bar is not None:
            self._bar.show(task, done, total)

    def fail_afterwards(self, message: str) -> None:
        self.failure = message


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain("warning", record.getMessage())


def complain(kind: str, message: str) -> None:
    """One line on standard error, whatever names the message holds."""
    sys.stderr.write(f"{kind}: {semblant.shown(message)}\n")
