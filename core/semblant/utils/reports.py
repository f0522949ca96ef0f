"""What every result has in common: it renders as a table, as JSON, as CSV and in a notebook."""

import csv
import html
import importlib
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from semblant.utils.cells import UNPRINTABLE, Verbatim, quoted
from semblant.utils.extras import require_extra

Row: TypeAlias = dict[str, Any]
Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with what is being done, how much of it is done, and how much there is."""

_NOTEBOOK_ROWS = 200


def quiet(task: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


class Report(ABC):
    """A result. Subclasses give `rows`; the rest has defaults."""

    @abstractmethod
    def rows(self) -> list[Row]:
        """The result as one flat table of plain values."""

    def columns(self) -> list[str]:
        """The names of the table's columns, which an empty table still has."""
        return list(dict.fromkeys(name for row in self.rows() for name in row))

    def to_json(self) -> Any:
        """The result as plain lists and dictionaries."""
        return self.rows()

    def tables(self) -> list[list[Row]]:
        """The result laid out for people."""
        return [self.rows()]

    def notes(self) -> list[str]:
        """Sentences for people, to go below the tables."""
        return []

    def to_csv(self) -> str:
        """`rows` as CSV in which a spreadsheet finds no formula."""
        text = io.StringIO()
        writer = csv.writer(text)
        columns = self.columns()
        writer.writerow(map(_csv_cell, columns))
        for row in self.rows():
            cells = [row.get(name) for name in columns]
            if columns and cells == columns:  # An import would take it for the header again.
                cells[0] = Verbatim(cells[0])
            writer.writerow(map(_csv_cell, cells))
        return text.getvalue()

    def to_pandas(self) -> Any:
        """`rows` as a pandas data frame."""
        require_extra("pandas")
        return importlib.import_module("pandas").DataFrame(self.rows(), columns=self.columns())

    def _repr_html_(self) -> str:
        tables = [rows for rows in self.tables() if rows]
        cut = [
            f"The first {_NOTEBOOK_ROWS} of {len(rows):,} rows; rows() has all."
            for rows in tables
            if len(rows) > _NOTEBOOK_ROWS
        ]
        return html_page([_html_table(r[:_NOTEBOOK_ROWS]) for r in tables], [*cut, *self.notes()])


def html_of(value: object, tag: str) -> str:
    """An element that holds `value` as text."""
    return f"<{tag}>{html.escape(shown(value))}</{tag}>"


def html_page(parts: Sequence[str], notes: Sequence[str]) -> str:
    # Without these classes, a notebook typesets what lies between two dollar signs in a name.
    body = "".join([*parts, *(html_of(note, "p") for note in notes)])
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def shown(value: object) -> str:
    """A value as one line of inert text."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e6 else f"{value:.2e}"
    if isinstance(value, list | tuple):
        return ", ".join(map(shown, value))
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(value))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def without_settings(specs: str) -> str:
    while (shorter := re.sub(r"\([^()]*\)", "", specs)) != specs:
        specs = shorter
    return specs


def views_note(views: Sequence[str]) -> str:
    """Names the views of a report: without their settings, unless only those tell them apart."""
    short = [re.sub(r"\(.*?\)(?=/|$)", "", name) for name in views]
    return f"Views: {', '.join(short if len(set(short)) == len(short) else views)}."


def _html_table(rows: list[Row]) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [[html_of(name, "th") for name in names]]
    lines += [[html_of(row.get(name), "td") for name in names] for row in rows]
    return "<table>" + "".join(f"<tr>{''.join(line)}</tr>" for line in lines) + "</table>"


def _csv_cell(value: object) -> object:
    if isinstance(value, list | tuple):
        value = ",".join(map(str, value))
    return quoted(value) if isinstance(value, str) else value
