"""Reading judgements from a table or from folders, in whichever layout they have."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from semblant.errors import TableError, choices, some
from semblant.indexing.scan import images_in, is_passed_over
from semblant.names import Names, folded
from semblant.storage.catalog import Catalog, digest_of_file
from semblant.studies.study import Kind
from semblant.tables import Line, Table, headings, plain_heading, read_table

SUBJECT = headings(
    "subject",
    "participant",
    "user",
    "judge",
    "rater",
    "sorter",
    "respondent",
    "worker",
    "person",
    "assessor",
)
ITEM = headings(
    "item", "image", "card", "file", "picture", "photo", "stimulus", "path", "object", "product"
)
GROUP = headings("group", "category", "pile", "cluster", "stack", "bin", "class")
_PAIRS = [
    *(
        (f"{noun}{a}", f"{noun}{b}")
        for noun in ("item", "image", "stimulus", "file", "")
        for a, b in ("12", "ab")
    ),
    *(("item", "other"), ("first", "second"), ("left", "right"), ("from", "to")),
]
_RATINGS: dict[str, Kind | None] = {
    "dissimilarity": "dissimilarities",
    "distance": "dissimilarities",
    "similarity": "similarities",
    **dict.fromkeys(("rating", "score", "value")),
}
_ANCHOR = ("anchor", "reference", "target", "query", *ITEM)
_NEAR = ("near", "nearer", "closer", "positive", "similar", "winner", "chosen", "choice", "answer")
_FAR = ("far", "farther", "further", "negative", "dissimilar", "loser", "rejected")
_ODD = ("odd", "oddoneout", "outlier")
_UNSORTED = {
    "",
    "-",
    "?",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "unsorted",
    "uncategorized",
    "uncategorised",
}
# In a wide table these would be taken for a subject or an item.
_ASIDES = {
    "remark",
    "remarks",
    "note",
    "notes",
    "comment",
    "comments",
    "total",
    "sum",
    "mean",
    "average",
}
_SUBJECT_CODE = re.compile(rf"(s|p|j|u|r|sub|subj|{'|'.join(SUBJECT)})[ _.-]?\d+", re.IGNORECASE)
_IMAGE_NAME = re.compile(r".+\.(jpe?g|png|gif|tiff?|webp|bmp|hei[cf]|avif)", re.IGNORECASE)
_NO_SUBJECT = "all"


class Said(NamedTuple):
    """One judgement as it was written, and where."""

    place: str
    subject: str
    items: tuple[str, ...]
    value: Any


@dataclass(frozen=True)
class Layout:
    """What the user says about a table. Whatever is None is worked out."""

    kind: Kind | None = None
    subject: str | None = None
    item: str | None = None
    group: str | None = None
    rows: Literal["items", "subjects"] | None = None


def read(
    path: str | os.PathLike[str],
    layout: Layout,
    items: Catalog,
    names: Names[int],
    suffixes: frozenset[str],
) -> tuple[Kind, Iterator[Said]]:
    if os.path.isdir(path):
        return "sorts", _from_folders(Path(path), items, suffixes)
    named = [name for name in (layout.subject, layout.item, layout.group) if name]
    known = [*named, *SUBJECT, *ITEM, *GROUP, *_RATINGS, *_ANCHOR, *_NEAR, *_ODD]
    table = read_table(path).from_header(known)
    table = table.without(_ASIDES - set(map(plain_heading, named)))
    kind = layout.kind or _kind(table)
    reader = _Reader(table, layout, Path(path).stem)
    if kind == "sorts":
        return kind, reader.sorts(names)
    return kind, reader.triplets() if kind == "triplets" else reader.ratings()


def _kind(table: Table) -> Kind:
    if table.column(GROUP) is not None:
        return "sorts"
    if table.column(_ODD) is not None or None not in (table.column(_NEAR), table.column(_ANCHOR)):
        return "triplets"
    ask = (
        f"{table.name} holds ratings; say which with --kind similarities or --kind dissimilarities"
    )
    for heading, kind in _RATINGS.items():
        if table.column([heading]) is not None:
            if kind is None:
                raise TableError(ask)
            return kind
    if not _is_square(table):
        return "sorts"
    # Nothing is more like an item than itself, so the diagonal tells which way the scale runs.
    cells = list(_square_cells(table))
    own, others = (
        [v for _, a, b, v in cells if (folded(a) == folded(b)) == same] for same in (True, False)
    )
    if own and others and max(own) <= min(others) and max(own) == 0:
        return "dissimilarities"
    if own and others and min(own) >= max(others):
        return "similarities"
    raise TableError(ask)


def _is_square(table: Table) -> bool:
    across, down = (
        set(map(folded, table.header[1:])),
        {folded(line.cells[0]) for line in table.lines[1:]},
    )
    # A triangle may lack the first item's row and the last one's column.
    return len(across & down) >= max(2, len(across) - 1, len(down) - 1) and not all(
        map(str.isdigit, across)
    )


def _square_cells(table: Table) -> Iterator[tuple[Line, str, str, float]]:
    for line in table.lines[1:]:
        for column, other in enumerate(table.header[1:], start=1):
            if folded(line.cells[column]) not in _UNSORTED:
                yield line, line.cells[0], other, table.number(line, column)


@dataclass(frozen=True)
class _Reader:
    table: Table
    layout: Layout
    stem: str

    def sorts(self, names: Names[int]) -> Iterator[Said]:
        layout = self.layout
        subject, item = self._column(layout.subject, SUBJECT), self._column(layout.item, ITEM)
        group = self._column(layout.group, GROUP)
        if (
            group is None
            and item is not None
            and subject is not None
            and len(self.table.header) == 3
        ):
            group = 3 - item - subject
        if group is None or layout.rows:
            return self._wide(subject, item, names)
        if item is None or (subject is None and len(self.table.header) > 2):
            raise self._unnamed("--item" if item is None else "--subject")
        return self._long(subject, item, group)

    def ratings(self) -> Iterator[Said]:
        table, subject = self.table, self._column(self.layout.subject, SUBJECT)
        pair, value = self._pair(), self._column(self.layout.group, tuple(_RATINGS))
        if _is_square(table) or (pair is None and value is None and len(table.header) > 4):
            for line, first, second, rating in _square_cells(table):
                yield Said(self._place(line), _NO_SUBJECT, (first, second), rating)
            return
        rest = [n for n in range(len(table.header)) if n not in (subject, value, *(pair or ()))]
        columns = [*(pair or ()), *rest, *([] if value is None else [value])]
        if len(columns) != 3 and (pair is None or value is None):
            raise self._unnamed("the headings subject, item, other and rating")
        for line in self._lines():
            if folded(line.cells[columns[-1]]) not in _UNSORTED:
                yield self._said(line, subject, columns[:2], table.number(line, columns[-1]))

    def triplets(self) -> Iterator[Said]:
        table, subject = self.table, self._column(self.layout.subject, SUBJECT)
        anchor, odd = self._column(self.layout.item, _ANCHOR), table.column(_ODD)
        near, far, pair = table.column(_NEAR), table.column(_FAR), self._pair()
        rest = [n for n in range(len(table.header)) if n not in (subject, odd)]
        for line in self._lines():
            if odd is not None and len(rest) == 3:
                out = rest[self._chosen(line, odd, rest)]
                first, second = (n for n in rest if n != out)
                yield self._said(line, subject, (first, second, out), 0)
                yield self._said(line, subject, (second, first, out), 0)
            elif anchor is not None and near is not None and far is not None:
                yield self._said(line, subject, (anchor, near, far), 0)
            elif anchor is not None and near is not None and pair is not None:
                chosen = self._chosen(line, near, pair)
                yield self._said(line, subject, (anchor, pair[chosen], pair[1 - chosen]), 0)
            else:
                raise self._unnamed("the headings item, near and far, or three items and odd")

    def _long(self, subject: int | None, item: int, group: int) -> Iterator[Said]:
        # kardSort numbers its groups too, and two of them may have one name.
        key = (
            None if self.layout.group else self.table.column([h for h in GROUP if h.endswith("id")])
        )
        keyed: dict[tuple[str, str], dict[str, None]] = {}
        for line in self._lines():
            said = self._said(line, subject, [item], line.cells[group])
            if key is not None and key != group:
                name = said.value or line.cells[key]
                keys = keyed.setdefault((said.subject, folded(name)), {})
                keys.setdefault(line.cells[key])
                count = list(keys).index(line.cells[key]) + 1
                said = said._replace(value=name if count == 1 else f"{name} ({count})")
            if folded(said.value) not in _UNSORTED:
                yield said if subject is not None else said._replace(subject=self.stem)

    def _wide(self, subject: int | None, item: int | None, names: Names[int]) -> Iterator[Said]:
        table = self.table
        first = next((column for column in (item, subject) if column is not None), 0)
        seen: dict[str, int] = {}
        for line in table.lines[1:]:
            if not line.cells[first]:
                table.fail(
                    line, "its first cell is empty; name its item or subject, or delete the row"
                )
            if seen.setdefault(folded(line.cells[first]), line.number) != line.number:
                table.fail(
                    line,
                    f"{line.cells[first]!r} has a row already; if each row is one item of one subject, "
                    f"say which of {some(table.header, 8)} is the --subject, the --item and the --group",
                )
        across = [name for column, name in enumerate(table.header) if column != first]
        if "" in across or len(set(map(folded, across))) < len(across):
            table.fail(table.lines[0], "a heading is empty or repeated; give each column its own")
        rows = self.layout.rows or (
            "items"
            if item is not None
            else "subjects"
            if subject is not None
            else self._rows(names)
        )
        for line in table.lines[1:]:
            place, down = self._place(line), line.cells[first]
            for column, group in enumerate(line.cells):
                if column != first and group.casefold() not in _UNSORTED:
                    who, what = (table.header[column], down)[:: 1 if rows == "items" else -1]
                    yield Said(place, who, (what,), group)

    def _rows(self, names: Names[int]) -> Literal["items", "subjects"]:
        """What the rows of a wide table are, by what the names on its two sides look like."""

        def like_items(side: Sequence[str]) -> float:
            images = sum(bool(names.matches(name) or _IMAGE_NAME.fullmatch(name)) for name in side)
            return (images - sum(bool(_SUBJECT_CODE.fullmatch(name)) for name in side)) / max(
                len(side), 1
            )

        lead = like_items([line.cells[0] for line in self.table.lines[1:]]) - like_items(
            self.table.header[1:]
        )
        if abs(lead) < 0.5:
            raise TableError(
                f"{self.table.name} does not say whether its rows are items or subjects; "
                "give --rows items or --rows subjects"
            )
        return "items" if lead > 0 else "subjects"

    def _column(self, named: str | None, usual: Sequence[str]) -> int | None:
        """By its heading, or by its number from 1."""
        column = self.table.column(usual if named is None else [named])
        if named is None or column is not None:
            return column
        if named.isdecimal() and 1 <= int(named) <= len(self.table.header):
            return int(named) - 1
        raise TableError(
            f"{self.table.name} has no column {named!r}; {choices(named, self.table.header)}"
        )

    def _lines(self) -> list[Line]:
        """Without the header. Columns that are given only by number mean that there is none."""
        named = [
            name for name in (self.layout.subject, self.layout.item, self.layout.group) if name
        ]
        numbered = (
            named
            and all(map(str.isdecimal, named))
            and self.table.column([*SUBJECT, *ITEM]) is None
        )
        lines, header = self.table.lines, self.table.header
        return lines if numbered else [line for line in lines[1:] if line.cells != header]

    def _pair(self) -> tuple[int, int] | None:
        for first, second in _PAIRS:
            columns = self.table.column([first]), self.table.column([second])
            if columns[0] is not None and columns[1] is not None:
                return columns[0], columns[1]
        return None

    def _chosen(self, line: Line, answer: int, options: Sequence[int]) -> int:
        """Which of the columns `options` an answer names, by its item or by its heading."""
        for cells in (line.cells, self.table.header):
            if folded(line.cells[answer]) in (spelt := [folded(cells[n]) for n in options]):
                return spelt.index(folded(line.cells[answer]))
        raise TableError(
            f"{self._place(line)}: {line.cells[answer]!r} is none of the row's items; write its name"
        )

    def _said(self, line: Line, subject: int | None, items: Sequence[int], value: Any) -> Said:
        for column in (subject, *items):
            if column is not None and not line.cells[column]:
                self.table.fail(
                    line, f"its {self.table.header[column]} is empty; fill it in, or delete the row"
                )
        who = _NO_SUBJECT if subject is None else line.cells[subject]
        return Said(self._place(line), who, tuple(line.cells[n] for n in items), value)

    def _place(self, line: Line) -> str:
        return f"{self.table.name}, row {line.number}"

    def _unnamed(self, remedy: str) -> TableError:
        return TableError(
            f"{self.table.name} has the columns {some(self.table.header, 8)}; "
            f"say what they are with {remedy}"
        )


def _from_folders(root: Path, items: Catalog, suffixes: frozenset[str]) -> Iterator[Said]:
    """SUBJECT/GROUP/picture, where a picture is a link to an image, a copy of it, or has its name."""
    copies: dict[bytes, list[str]] = {}
    for item in items:
        copies.setdefault(item.digest, []).append(item.id)
    for group in sorted(root.glob("*/*/")):
        if (
            is_passed_over(group.name)
            or is_passed_over(group.parent.name)
            or folded(group.name) in _UNSORTED
        ):
            continue
        for file in map(Path, images_in(str(group), suffixes, required=False)):
            if (number := items.at_path(file.resolve())) is not None and file.is_symlink():
                name = items.get([number])[0].id
            else:
                same = copies.get(digest_of_file(file), [])
                name = same[0] if len(same) == 1 else file.name
            yield Said(str(file), group.parent.name, (name,), group.name)
