"""Printing a report to standard output."""

import io
import json
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

from semblant import InputError, Report, shown
from semblant_cli import graphics

FORMATS = ("table", "json", "csv")


def show(report: Report, name: str, extra: Mapping[str, Callable[[Any], str]]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        if name == "table":
            sys.stdout.reconfigure(errors="backslashreplace")
        else:  # For programs: the same bytes whatever the locale, and file names as they are.
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    try:
        _print(report, name, extra)
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # As from `| head`. Typer ends quietly.
    except OSError as error:
        # What is still buffered would fail once more, and loudly, when Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise InputError(
            f"cannot write the result ({error.strerror}); free some space, or send it elsewhere"
        ) from error


def paths(report: Report) -> str:
    """A line for each row: its file, or its id if it has none. Only a pipe gets raw names."""
    names = [row["path"] or row["id"] for row in report.rows()]
    return "".join(f"{shown(name) if sys.stdout.isatty() else name}\n" for name in names)


PATH_FORMATS = {"paths": paths}
"""For `Commands.add`, where the report has a row for each item."""


def _print(report: Report, name: str, extra: Mapping[str, Callable[[Any], str]]) -> None:
    if name == "table":
        _print_tables(report)
        graphics.draw(report)
    elif name == "json":
        sys.stdout.write(json.dumps(report.to_json(), indent=2) + "\n")
    elif name == "csv":
        sys.stdout.write(report.to_csv())
    else:
        sys.stdout.write(extra[name](report))


def _print_tables(report: Report) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    # In a pipe nothing is wrapped, so that each row stays one line.
    console = Console(width=None if sys.stdout.isatty() else 1 << 14)
    for index, rows in enumerate(filter(None, report.tables())):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        names = dict.fromkeys(name for row in rows for name in row)
        for name in names:
            numeric = all(isinstance(row.get(name), int | float | None) for row in rows)
            table.add_column(
                Text(shown(name)),
                justify="right" if numeric else "left",
                overflow="fold",
                no_wrap=numeric,
            )
        for row in rows:
            table.add_row(*(Text(shown(row.get(name))) for name in names))
        if index:
            console.line()
        console.print(table)
    for note in report.notes():
        console.print(Text(shown(note)), soft_wrap=True)
