"""Sorts as a grid of items by subjects, either way round, or with a column for each group."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from semblant.utils.errors import TableError, some
from semblant.utils.names import folded
from semblant_studies.reading.file import Read, StudyFile
from semblant_studies.reading.reader import StudyReader
from semblant_studies.vocabulary import ATTRIBUTES, ITEM, SUBJECT
from semblant_tables import NOTES, TOTALS, Line, is_number, plain_heading

_SUBJECT_CODE = re.compile(rf"(s|p|j|u|r|sub|subj|{'|'.join(SUBJECT)})[ _.-]?\d+", re.IGNORECASE)
# pandas writes 2 as 2.0, but only in the columns that have a gap.
_WHOLE_FLOAT = re.compile(r"\A(\d+)[.,]0\Z")


class WideSorts(StudyReader):
    order = 90

    def read(self, file: StudyFile) -> Read:
        if not file.table.is_headed:
            raise TableError(f"{file.table.name} needs a header to be read as a grid; add one")
        if _is_matrix(file):
            as_sort = ", or for a sort --rows items, --rows subjects or --columns groups"
            raise TableError(
                f"{file.table.name} is a matrix of numbers; give --kind similarities or --kind "
                f"dissimilarities{' alone' if file.layout.is_wide else as_sort}"
            )
        return _by_group(file) if _has_groups_across(file) else _grid(file)


def _is_matrix(file: StudyFile) -> bool:
    """Whether its numbers may be ratings, and so must not be taken for groups or items."""
    table, layout = file.table, file.layout
    (corner, *across), rows = table.header, [line.cells for line in table.lines[1:]]
    cells = {cell for row in rows for cell in row[1:] if not layout.is_missing(cell)}
    if not cells or not all(map(is_number, cells)):
        return False
    down = [row[0] for row in rows]
    is_unnamed = plain_heading(corner) not in ("", "id", "name", *SUBJECT, *ITEM) and all(
        is_number(cell) or layout.is_missing(cell) for cell in down
    )
    is_square = len(across) > 1 and len(rows) - len(across) in ((0, 1) if is_unnamed else (0,))
    has_fractions = not all(_WHOLE_FLOAT.sub(r"\1", cell).lstrip("-").isdigit() for cell in cells)
    if layout.is_wide or layout.named:
        return is_square and has_fractions
    is_of_items = set(map(folded, down)) == set(map(folded, across)) or all(
        map(file.is_image, [*down, *across])
    )
    return has_fractions or (is_square and plain_heading(corner) not in SUBJECT) or is_of_items


def _has_groups_across(file: StudyFile) -> bool:
    """A grid in which no cell repeats would have no two items in one group: these cells are items."""
    table, layout = file.table, file.layout
    if layout.columns or layout.rows or layout.named or layout.keep:
        return bool(layout.columns)
    notes = _notes(file)
    cells = [
        c for line in table.lines[1:] for n, c in enumerate(line.cells) if c and n not in notes
    ]
    known = table.columns([*SUBJECT, *ITEM, "name", "id"])
    if cells and table.header[0] and not known and all(map(file.is_image, cells)):
        return True
    if not cells or not all(table.header) or len(set(map(folded, cells))) < len(cells):
        return False
    if all(map(file.is_image, cells)) or not table.lines[-1].cells[0]:
        return True
    if any(map(file.is_image, table.header)):
        return False
    if known == [0] and not plain_heading(table.header[0]).endswith("s"):
        return False
    first = [line.cells[0] for line in table.lines[1:]]
    names_rows = all(map(file.is_image, first)) or all(map(_SUBJECT_CODE.fullmatch, first))
    if known or names_rows or any(is_number(cell) and not cell.isdigit() for cell in cells):
        raise TableError(
            f"{table.name} may have a column for each group, or be a grid of items and subjects; "
            "give --columns groups, --rows items or --rows subjects"
        )
    return True


def _notes(file: StudyFile) -> list[int]:
    """Beside groups of pictures, the columns that are headed as notes and have no picture."""
    lines = file.table.lines[1:]
    if not any(file.is_image(cell) for line in lines for cell in line.cells):
        return []
    headed = file.table.columns(NOTES)
    return [n for n in headed if not any(file.is_image(line.cells[n]) for line in lines)]


def _by_group(file: StudyFile) -> Read:
    table, layout = file.table, "a column for each group of one subject"
    file.layout.allow(layout, "sorts", "columns", "skip")
    judgements, seen, notes = [], Counter[str](), _notes(file)
    for column, heading in enumerate(table.header):
        if column in notes or (heading and file.layout.is_missing(heading)):
            table.passed_over.append(table.label(column))
            continue
        # Two piles with one name, or with none, are still two piles.
        seen[folded(heading)] += 1
        count = seen[folded(heading)]
        group = heading if heading and count == 1 else f"{heading} ({count})".strip()
        judgements += [
            file.judgement(line, file.stem, [line.cells[column]], group)
            for line in table.lines[1:]
            if not file.is_missing(line, column)
        ]
    return file.read("sorts", layout, judgements)


def _grid(file: StudyFile) -> Read:
    table = file.table
    key, stated = _key(file)
    lines = _lines(file, key)
    columns = _columns(file, key, stated)
    rows = stated or _rows(file, [line.cells[key] for line in lines], columns)
    layout = f"a row for each {rows[:-1]}"
    file.layout.allow(layout, "sorts", "rows", "skip", "keep", rows[:-1])
    known = [*table.header, *(line.cells[key] for line in lines)]
    for name in file.layout.keep:
        if folded(name) not in map(folded, known):
            raise TableError(f"{table.name} has no row or column {name!r}; check --keep")

    for column in [n for n in columns if _may_be_margin(file, table.header[n])]:
        beside = [[line.cells[n] for n in columns if n != column] for line in lines]
        own = [line.cells[column] for line in lines]
        if _is_margin(file, table.header[column], own, beside if rows == "subjects" else None):
            table.passed_over.append(table.label(column))
            columns.remove(column)
    for line in [line for line in lines if _may_be_margin(file, line.cells[key])]:
        beside = [[other.cells[n] for other in lines if other is not line] for n in columns]
        own = [line.cells[n] for n in columns]
        if _is_margin(file, line.cells[key], own, beside if rows == "items" else None):
            table.pass_over([line], repr(line.cells[key]))
            lines.remove(line)

    judgements, attributes = [], _attributes(file, key, lines, columns, rows)
    for line in lines:
        for column in columns:
            who, what = (table.header[column], line.cells[key])[:: 1 if rows == "items" else -1]
            if what in attributes:
                file.describe(line, who, what, line.cells[column])
            elif not file.is_missing(line, column):
                group = _WHOLE_FLOAT.sub(r"\1", line.cells[column])
                judgements.append(file.judgement(line, who, [what], group))
    return file.read("sorts", layout, judgements)


def _key(file: StudyFile) -> tuple[int, Literal["items", "subjects"] | None]:
    """The column that names the rows, and what they are if that is stated or headed."""
    table, layout = file.table, file.layout
    if layout.item or layout.subject:
        option = "item" if layout.item else "subject"
        named = file.column(option, ())
        return named or 0, layout.rows or ("items" if layout.item else "subjects")
    headed: dict[int, Literal["items", "subjects"]] = {}
    if layout.rows != "subjects":
        headed |= dict.fromkeys(table.columns(ITEM), "items")
    if layout.rows != "items":
        headed |= dict.fromkeys(table.columns(SUBJECT), "subjects")
    first = next(n for n in range(len(table.header)) if not (headed and table.is_index(n)))
    if first in headed:  # Its name is preferred to its id, if that stands beside it.
        beside = [n for n in headed if headed[n] == headed[first] and n - first in (0, 1)]
        return beside[0] if _is_id(table.header[first]) else first, headed[first]
    unique = [n for n in headed if len({line.cells[n] for line in table.lines}) == len(table.lines)]
    if not unique:
        return 0, layout.rows
    repeats = len({line.cells[0] for line in table.lines}) < len(table.lines)
    if repeats or file.is_image(table.header[0]):
        return unique[0], headed[unique[0]]
    raise TableError(
        f"{table.name} may name its rows in {table.label(0)} or in {table.label(unique[0])}; "
        "say which with --item or --subject"
    )


def _is_id(heading: str) -> bool:
    return plain_heading(heading).endswith(("id", "no", "number"))


def _lines(file: StudyFile, key: int) -> list[Line]:
    table = file.table
    lines, empty, seen = [], [], set()
    for line in table.lines[1:]:
        name = line.cells[key]
        if line.cells == table.header:
            table.pass_over([line], "the header again")
        elif len(line.filled) == 1 and (name or line.cells[0]):
            empty.append(line)
        elif not name:
            table.fail(
                line,
                "it names no item or subject; fill that in, or give --columns groups if each "
                "column is a group",
            )
        elif folded(name) in seen:
            table.fail(
                line,
                f"{name!r} has a row already; if each row is one item of one subject, say which of "
                f"{some(table.header, 8)} is the --subject, the --item and the --group",
            )
        else:
            lines.append(line)
            seen.add(folded(name))
    table.pass_over(empty, f"no group for {some(line.filled[0][:40] for line in empty)}")
    return lines


def _columns(file: StudyFile, key: int, rows: str | None) -> list[int]:
    """Those that may hold groups: not row numbers, an id beside the rows' names, or empty."""
    table = file.table
    ids = table.columns(filter(_is_id, ITEM if rows == "items" else SUBJECT)) if rows else []
    columns = []
    for n in range(len(table.header)):
        is_empty = not any(line.cells[n] for line in table.lines[1:])
        if n != key and (n in ids or is_empty or table.is_index(n)):
            table.passed_over.append(table.label(n))
        elif n != key:
            columns.append(n)
    across = Counter(folded(table.header[n]) for n in columns)
    for n in columns:
        if not table.header[n] or across[folded(table.header[n])] > 1:
            table.fail(
                table.lines[0],
                f"the heading of column {table.places[n]} is empty or repeated; give it its own, "
                f"or --skip {table.places[n]}",
            )
    return columns


def _rows(file: StudyFile, down: list[str], columns: list[int]) -> Literal["items", "subjects"]:
    """What the rows are, by what the names on the grid's two sides look like."""

    def like_items(side: Sequence[str]) -> float:
        codes = sum(bool(_SUBJECT_CODE.fullmatch(name)) for name in side)
        return (sum(map(file.is_image, side)) - codes) / max(len(side), 1)

    lead = like_items(down) - like_items([file.table.header[n] for n in columns])
    if abs(lead) < 0.5:
        raise TableError(
            f"{file.table.name} does not say whether its rows are items or subjects; "
            "give --rows items or --rows subjects, or --columns groups for one person's sort"
        )
    corner = file.table.header[0]
    if lead > 0 and file.is_image(corner) and not file.layout.table.header:
        file.table.fail(
            file.table.lines[0],
            f"{corner!r} is an image, so this may be no header; add one, or give --item 1 --group 2",
        )
    return "items" if lead > 0 else "subjects"


def _attributes(
    file: StudyFile, key: int, lines: list[Line], columns: list[int], rows: str
) -> set[str]:
    """The names on the items' side of the grid, such as `age`, that are about the subjects."""
    cells = {line.cells[key]: [line.cells[n] for n in columns] for line in lines}
    if rows == "subjects":
        cells = {file.table.header[n]: [line.cells[n] for line in lines] for n in columns}
    stated, kept = ({*map(folded, names)} for names in (file.layout.attributes, file.layout.keep))
    found = {name for name in cells if folded(name) in stated}
    usual = [name for name in cells if plain_heading(name) in ATTRIBUTES and name not in found]
    for name in (name for name in usual if folded(name) not in kept and not file.is_image(name)):
        beside = zip(*(own for other, own in cells.items() if other != name), strict=True)
        shared = sum(
            bool(cell) and cell in row for cell, row in zip(cells[name], beside, strict=False)
        )
        if 2 * shared >= sum(map(bool, cells[name])):
            raise TableError(
                f"{file.table.name}: {name!r} may be an item, or about the subjects; "
                f"give --keep {name} or --attribute {name}"
            )
        found.add(name)
    return found


def _may_be_margin(file: StudyFile, name: str) -> bool:
    return (
        plain_heading(name) in NOTES | TOTALS
        and folded(name) not in map(folded, file.layout.keep)
        and not file.is_image(name)
    )


def _is_margin(file: StudyFile, name: str, own: list[str], beside: list[list[str]] | None) -> bool:
    """Whether a row or column called `Total` or `Notes` is that, and not a subject or an item.

    If it would be an item, `beside` has the groups that each subject gave the other items.
    """
    filled = [cell for cell in own if cell]
    is_total = plain_heading(name) in TOTALS
    if is_total and not all(map(is_number, filled)):
        return False
    if beside is None:
        like_sort = 1 < len(set(filled)) < len(filled) and len(filled) > 0.8 * len(own)
    else:
        shared = sum(bool(cell) and cell in row for cell, row in zip(own, beside, strict=True))
        often = bool(shared) and 2 * shared >= len(filled)
        if often and not is_total:
            return False
        # A total may equal a group's number by chance, but a note is seldom a group's name.
        like_sort = often if is_total else bool(shared)
    if like_sort:
        raise TableError(
            f"{file.table.name}: {name!r} may be {'a subject' if beside is None else 'an item'}, "
            f"or {'totals' if is_total else 'notes'}; give --keep {name} or --skip {name}"
        )
    return True
