"""Ratings as a matrix, or one triangle of it, with the items' names along one side or both."""

import math
from typing import NamedTuple, cast

from semblant.utils.errors import TableError
from semblant.utils.names import folded
from semblant_studies.reading import ratings
from semblant_studies.reading.file import NO_SUBJECT, RawJudgement, Read, StudyFile
from semblant_studies.reading.reader import StudyReader
from semblant_studies.study import COLUMNS, RATED, Kind
from semblant_studies.vocabulary import ITEM, RATINGS, SUBJECT
from semblant_tables import NOTES, TOTALS, Line, is_number, plain_heading

_LAYOUT = "a matrix"
_ROUNDING = 1e-6


class Matrix(NamedTuple):
    """The item of each row and of each column."""

    down: list[tuple[Line, str]]
    across: dict[int, str]


class NamedMatrix(StudyReader):
    order = 50

    def fits(self, file: StudyFile) -> bool:
        layout = file.layout
        return not layout.is_wide and layout.kind in (None, *RATED) and _find(file) is not None

    def read(self, file: StudyFile) -> Read:
        return read(file, cast(Matrix, _find(file)))


def _find(file: StudyFile) -> Matrix | None:
    table = file.table
    if file.layout.named or any(tuple(table.header[: len(own)]) == own for own in COLUMNS.values()):
        return None
    _refuse_unlabelled(file)
    if len(table.lines) < 2:
        return None
    return _labelled_twice(file) or _labelled_once(file)


def read(file: StudyFile, matrix: Matrix) -> Read:
    table = file.table
    table.value_columns = list(matrix.across)
    keys = {name: folded(name) for name in (*matrix.across.values(), *(n for _, n in matrix.down))}
    cells = {
        (keys[item], keys[other]): line.cells[column]
        for line, item in matrix.down
        for column, other in matrix.across.items()
    }
    if len(cells) < len(matrix.down) * len(matrix.across):
        raise TableError(f"{table.name} has two rows or columns for one item; rename or delete one")
    _refuse_misspelt(file, matrix)
    used = {line.number for line, _ in matrix.down}
    left = [line for line in table.lines[1:] if line.number not in used]
    table.pass_over(left, "not of the matrix")
    table.passed_over += [
        table.label(n) for n in range(1, len(table.header)) if n not in matrix.across
    ]
    judgements, own = [], []
    for line, item in matrix.down:
        for column, other in matrix.across.items():
            is_own = keys[item] == keys[other]
            # Nothing is lost with a gap on the diagonal, or one that the other triangle fills.
            mirror, is_gap = (keys[other], keys[item]), file.layout.is_missing(line.cells[column])
            if is_gap and (is_own or is_number(cells.get(mirror, ""))):
                file.is_missing(line, column)  # To have it reported.
                continue
            if (rating := file.rating(line, column)) is None:
                continue
            if is_own:
                own.append(rating)
            else:
                judgements.append(file.judgement(line, NO_SUBJECT, (item, other), rating))
    kind = file.layout.kind or _direction(file, own, [said.value for said in judgements])
    file.layout.allow(_LAYOUT, kind, "skip")
    table.passed_over += ["the diagonal"] * bool(own)
    return file.read(kind, _LAYOUT, _without_spare_triangle(file, judgements, matrix))


def _direction(file: StudyFile, own: list[float], others: list[float]) -> Kind:
    """Nothing is more like an item than itself, so the diagonal tells which way the scale runs."""
    stated = RATINGS.get(plain_heading(file.table.header[0]))
    if own and others and min(own) >= max(others) and min(own) > min(others):
        if stated == "dissimilarities":
            raise ratings.no_direction(file)
        return "similarities"
    if stated:  # Similarities are often saved with zeros on the diagonal.
        return stated
    if own and others and max(map(abs, own)) < _ROUNDING * max(others) and min(others) >= 0:
        return "dissimilarities"
    raise ratings.no_direction(file)


def _refuse_misspelt(file: StudyFile, matrix: Matrix) -> None:
    """An item with two names would be two items, and its diagonal a rating between them."""
    if len(matrix.down) == len(matrix.across) > 2:
        sides = zip(matrix.down, matrix.across.values(), strict=True)
        unlike = [(line, a, b) for (line, a), b in sides if folded(a) != folded(b)]
        if len(unlike) == 1 and not file.layout.kind:
            [(line, item, other)] = unlike
            file.table.fail(
                line,
                f"it is {item!r}, but its column is {other!r}; spell them alike, or give --kind if "
                "they are two items",
            )


def _without_spare_triangle(
    file: StudyFile, judgements: list[RawJudgement], matrix: Matrix
) -> list[RawJudgement]:
    """A triangle that was saved as a full array has zeros for the other one, or its mirror image.

    That says nothing more, and would give this subject twice the say in a consensus.
    """
    order = {name: place for place, name in enumerate(map(folded, matrix.across.values()))}
    # Each by the pair that it has in the upper triangle.
    upper: dict[tuple[str, str], RawJudgement] = {}
    lower: dict[tuple[str, str], RawJudgement] = {}
    for said in judgements:
        item, other = map(folded, said.items)
        if order.get(item, len(order)) < order[other]:
            upper[item, other] = said
        else:
            lower[other, item] = said
    for padding, rated in ((upper, lower), (lower, upper)):
        is_padded = padding.keys() == rated.keys() and not any(s.value for s in padding.values())
        if is_padded and any(said.value for said in rated.values()):
            file.table.passed_over.append("a triangle of zeros")
            return [*rated.values()]
    twins = ((upper[pair].value, lower[pair].value) for pair in upper.keys() & lower.keys())
    if all(math.isclose(*twin, rel_tol=_ROUNDING) for twin in twins):
        return [*upper.values(), *(said for pair, said in lower.items() if pair not in upper)]
    return judgements


def _labelled_twice(file: StudyFile) -> Matrix | None:
    table = file.table
    across = {n: name for n, name in enumerate(table.header) if n and name}
    down = [(line, line.cells[0]) for line in table.lines[1:] if line.cells[0]]
    shared = {folded(name) for name in across.values()} & {folded(name) for _, name in down}

    def is_item(name: str) -> bool:
        word = plain_heading(name)
        return word not in NOTES | TOTALS or (folded(name) in shared and not has_margins)

    has_margins = plain_heading(table.header[-1]) in TOTALS and _has_no_diagonal_at_end(file)
    across = {n: name for n, name in across.items() if is_item(name)}
    down = [(line, name) for line, name in down if is_item(name) and len(line.filled) > 1]
    # A triangle may lack the first item's row and the last one's column.
    is_square = len(shared) >= max(2, len(across) - 1, len(down) - 1)
    if is_square and not file.layout.kind:
        cells = [line.cells[n] for line, _ in down for n in across]
        # Subjects and items may both be numbered, and an item's groups may be too.
        if all(map(str.isdigit, across.values())) and not _is_mirrored(file, down, across):
            return None
        if table.columns(SUBJECT) == [0] or not any(map(is_number, cells)):
            return None
    matrix = Matrix(down, across)
    return matrix if is_square or (file.layout.kind and _is_rectangle(file, matrix)) else None


def _is_rectangle(file: StudyFile, matrix: Matrix) -> bool:
    """Whether ratings are of some items against others, and not a row for each pair."""
    table = file.table
    if file.pair() or table.columns([*RATINGS, *SUBJECT]):
        return False
    if not all(_are_values(file, [ln.cells[n] for n in matrix.across]) for ln, _ in matrix.down):
        return False
    if not table.header[0]:
        return True
    sides = table.header[1:], [name for _, name in matrix.down]
    has_names = not any(_are_values(file, side) for side in sides)
    return has_names and (table.columns(ITEM) == [0] or len(table.header) > 4)


def _has_no_diagonal_at_end(file: StudyFile) -> bool:
    """Whether the last row and column are margins, by a corner that is unlike the diagonal."""
    lines = file.table.lines
    return lines[-1].cells[-1] != lines[1].cells[1]


def _labelled_once(file: StudyFile) -> Matrix | None:
    """As pandas saves it with `index=False` or with `header=False`."""
    table = file.table
    lines, width = table.lines, len(table.header)
    if len(lines) == width + 1 and all(table.header):
        matrix = Matrix(
            list(zip(lines[1:], table.header, strict=True)), dict(enumerate(table.header))
        )
    elif len(lines) == width - 1:
        names = [line.cells[0] for line in lines]
        matrix = Matrix(list(zip(lines, names, strict=True)), dict(enumerate(names, start=1)))
    else:
        return None
    rows = ([line.cells[n] for n in matrix.across] for line, _ in matrix.down)
    if len(matrix.across) < 3 or table.columns(RATINGS):
        return None
    if not all(_are_values(file, row) for row in rows):
        return None
    is_stated = file.layout.kind and not file.pair()
    return matrix if is_stated or _is_mirrored(file, *matrix) else None


def _refuse_unlabelled(file: StudyFile) -> None:
    """A square of nothing but numbers is refused, unless its first row numbers the items."""
    table = file.table
    lines = table.lines
    if abs(len(lines) - len(table.header)) > 1 or not all(
        _are_values(file, line.cells) for line in lines
    ):
        return
    corner, *names = table.header
    # With no labels, the corner would be on the diagonal, and empty only if all of that is.
    has_diagonal = any(line.cells[n] for n, line in enumerate(lines[: len(table.header)]))
    if not corner and (has_diagonal or _counts_up(names)):
        return
    if len(lines) == len(table.header) + 1 and _counts_up(table.header):
        return
    raise TableError(
        f"{table.name} is a matrix with no names for its items; add a first row and column with "
        "them and 'item' in the corner, or list them in a file and give --items"
    )


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(first + n) for n in range(len(cells))] for first in (0, 1))


def _are_values(file: StudyFile, cells: list[str]) -> bool:
    return all(is_number(cell) or file.layout.is_missing(cell) for cell in cells)


def _is_mirrored(file: StudyFile, down: list[tuple[Line, str]], across: dict[int, str]) -> bool:
    """Whether it has one value on its diagonal, and no pair that its two triangles differ on."""
    cells = {
        (item, other): line.cells[n]
        for line, item in down
        for n, other in across.items()
        if not file.layout.is_missing(line.cells[n])
    }
    own = {cell for (item, other), cell in cells.items() if item == other}
    return len(own) <= 1 and all(cells.get(pair[::-1], c) == c for pair, c in cells.items())
