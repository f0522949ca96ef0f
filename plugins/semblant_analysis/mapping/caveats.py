"""Keeping the warnings that are logged while a map is made, by a mapper too, for its readers."""

import contextlib
import logging
from collections.abc import Iterator
from contextvars import ContextVar

_heard: ContextVar[list[str]] = ContextVar("heard")


class _Listener(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _heard.get([]).append(record.getMessage())


logging.getLogger("semblant").addHandler(_Listener(logging.WARNING))


@contextlib.contextmanager
def collected() -> Iterator[list[str]]:
    """Those of this thread only, as a server makes a map beside other work."""
    warnings: list[str] = []
    token = _heard.set(warnings)
    try:
        yield warnings
    finally:
        _heard.reset(token)
