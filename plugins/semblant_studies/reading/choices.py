"""Which of a row's items its answer means: by name, by heading or by position."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from semblant.utils.errors import TableError, some
from semblant.utils.names import folded
from semblant_studies.reading.file import StudyFile
from semblant_studies.vocabulary import POSITION
from semblant_tables import Line, plain_heading, readings

_Reading: TypeAlias = Callable[[Line], int | None]
"""The column that a row's answer means, or None if it means none in this way."""

_WORDS = {
    2: (("first", "second"), ("left", "right"), ("l", "r"), ("a", "b"), ("f", "j")),
    3: (("first", "second", "third"), ("left", "middle", "right"), ("a", "b", "c")),
}


def chooser(file: StudyFile, answer: int, options: Sequence[int], lines: list[Line]) -> _Reading:
    """The way of reading the column `answer` that fits all its rows. No answer gives None."""
    table = file.table
    answered = [line for line in lines if not file.layout.is_missing(line.cells[answer])]

    def by(spellings: Sequence[str] | None) -> _Reading:
        def column(line: Line) -> int | None:
            own = map(folded, spellings or [line.cells[n] for n in options])
            return dict(zip(own, options, strict=True)).get(folded(line.cells[answer]))

        return column

    def counting_from(first: int) -> _Reading:
        places = {float(first + place): n for place, n in enumerate(options)}
        return lambda line: places.get(readings(line.cells[answer]).get(".", -1))

    by_item, by_heading = by(None), by([table.header[n] for n in options])
    ways = {f"its position from {first}": counting_from(first) for first in (1, 0)}
    if (stated := file.layout.first_position) is None:
        if not plain_heading(table.header[answer]).endswith(POSITION):
            ways = {"its name": by_item, **ways}
        ways = {"its heading": by_heading, **ways}
        ways |= {"/".join(words): by(words) for words in _WORDS[len(options)]}
    else:
        ways = {"": counting_from(stated)}
    fitting = {name: way for name, way in ways.items() if None not in map(way, answered)}
    # An answer is a position only if it cannot be taken at its word.
    fitting = {
        name: way for name, way in fitting.items() if way in (by_item, by_heading)
    } or fitting
    if len({tuple(map(way, answered)) for way in fitting.values()}) > 1:
        first, second, *_ = fitting
        is_literal = by_item in fitting.values()
        raise TableError(
            f"in {table.name}, {table.label(answer)} may give an item by {first} or by {second}; "
            + ("rename the columns of the items" if is_literal else "give --first-position 0 or 1")
        )
    name, way = next(iter(fitting.items()), ("", None))
    if name and way not in (by_item, by_heading):
        among = some(table.header[n] for n in options)
        table.assumed.append(f"In {table.label(answer)}, one of {among} is given by {name}.")

    def chosen(line: Line) -> int | None:
        # Where no one way fits, some rows may have the item's name and others its heading.
        found = {way(line)} if way else {by_item(line), by_heading(line)} - {None}
        if len(found) == 1 and None not in found:
            return found.pop()
        if file.is_missing(line, answer):
            return None
        misfits = ([own for own in answered if w(own) is None] for w in ways.values())
        worst = [*min(misfits, key=len), line][0]
        return table.fail(
            worst,
            f"{worst.cells[answer]!r} does not tell which of the row's items; write its name, or "
            "its position in every row",
        )

    return chosen
