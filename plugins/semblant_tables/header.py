"""Headings, and telling a table's first row from the titles above it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from semblant_tables.lines import Line
from semblant_tables.numbers import is_number

ITEM_HEADINGS = (
    "item",
    "image",
    "file",
    "filename",
    "path",
    "picture",
    "photo",
    "card",
    "stimulus",
)
_MOST_TITLES = 30


def headings(*nouns: str) -> tuple[str, ...]:
    """Each noun as a heading may have it. A name is preferred to an id."""
    return tuple(
        noun + end for end in ("", "label", "name", "s", "id", "no", "number") for noun in nouns
    )


def plain_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).casefold())


class Vocabulary:
    """The headings that a reader knows."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = set(map(plain_heading, known)) - {""}

    def count(self, cells: Iterable[str]) -> int:
        return len(self._known.intersection(map(plain_heading, cells)))

    def is_header(self, line: Line) -> bool:
        return self.count(line.cells) > 1

    def first_rows(self, lines: Sequence[Line]) -> list[int]:
        """Where the table may start, below any titles: one place, or two if both fit."""
        widths = Counter(len(line.cells) for line in lines[:200] if len(line.filled) > 1)
        usual = max(widths, key=lambda width: (widths[width], width))
        for start, line in enumerate(lines):
            below = lines[start + 1 : start + _MOST_TITLES]
            if len(line.filled) == 1 and not is_number(line.filled[0]):
                continue
            if len(line.cells) < usual and self._is_short_title(line, below, usual):
                continue
            # A title with commas can be as wide as the table. Only a plain header outranks it.
            rival = next((other for other in below if self._is_plain_header(other)), None)
            if rival is None or self.is_header(line):
                return [start]
            place = start + 1 + below.index(rival)
            if place > start + 1 and rival.number == lines[place - 1].number + 1:
                return [start]  # It lies among the data rows, so it is one of them.
            starts_like_header = not line.cells[0] or self.count(line.cells[:1])
            return [start, place] if starts_like_header else [place]
        return [0]

    def _is_short_title(self, line: Line, below: Sequence[Line], usual: int) -> bool:
        """Whether the next full row is a likelier header: set apart, or starting like one."""
        for above, other in zip([line, *below], below, strict=False):
            if len(other.cells) >= usual or self.is_header(other):
                return self.count(other.cells) >= self.count(line.cells) and (
                    other.number > above.number + 1
                    or self.is_header(other)
                    or bool(self.count(other.cells[:1]))
                    or not other.cells[0]
                )
        return False

    def _is_plain_header(self, line: Line) -> bool:
        """Whether it starts with a known heading and is mostly such. Data may hold a few too."""
        return bool(self.count(line.cells[:1])) and 2 * self.count(line.cells) > max(
            2, len(line.filled)
        )
