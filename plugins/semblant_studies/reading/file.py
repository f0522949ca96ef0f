"""What the readers of all layouts share: the user's options, the file, and what was not used."""

import itertools
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, get_args

from semblant import CollectionSnapshot
from semblant.utils.arguments import PathLike
from semblant.utils.cells import MISSING, Verbatim
from semblant.utils.errors import InputError, TableError, choices, some
from semblant.utils.names import Names, existing, folded
from semblant_studies.reading import array_files, json_files
from semblant_studies.study import Kind
from semblant_studies.subjects import MARK, Attributes
from semblant_studies.vocabulary import KNOWN, OF_EXPORTS, PAIRS, TASK
from semblant_tables import NOTES, Line, Table, TableOptions, is_number, plain_heading, read_table

NO_SUBJECT = "all"
_OF_SOME_LAYOUTS = {"subject", "item", "group", "rows", "columns", "skip", "keep"}
_OF_SOME_LAYOUTS |= {"items", "variable", "first_position"}
_IMAGE_NAME = re.compile(r".+\.(jpe?g|png|gif|tiff?|webp|bmp|hei[cf]|avif)", re.IGNORECASE)


class RawJudgement(NamedTuple):
    """One judgement as it was written, and where."""

    place: str
    subject: str
    items: tuple[str, ...]
    value: Any
    """A group's name, a rating, or a triplet's count."""


class Read(NamedTuple):
    """What a reader gives. `layout` ends the sentence "Read as", and `assumed` has whole ones."""

    kind: Kind
    layout: str
    judgements: list[RawJudgement]
    passed_over: list[str]
    assumed: list[str]
    attributes: Attributes = MappingProxyType({})
    unnamed: int = 0
    """The side of a matrix whose items are known only by their rows."""

    @classmethod
    def joined(
        cls,
        origin: str,
        layout: str,
        reads: Mapping[str, "Read"],
        passed_over: list[str],
        assumed: list[str],
    ) -> "Read":
        """Several as one. Each has the name for its subject, if it does not name any itself."""
        kinds = {read.kind: name for name, read in reads.items()}
        if len(kinds) > 1:
            both = " and ".join(f"{kind} ({name})" for kind, name in kinds.items())
            raise TableError(f"{origin} has {both}; import those apart, or give --kind")
        judgements: list[RawJudgement] = []
        attributes: dict[str, Mapping[str, str]] = {}
        passed: dict[str, list[str]] = {}
        for name, read in reads.items():
            own = {NO_SUBJECT: name}
            judgements += [
                s._replace(subject=own.get(s.subject, s.subject)) for s in read.judgements
            ]
            for subject, told in read.attributes.items():
                subject = own.get(subject, subject)
                attributes[subject] = {**attributes.get(subject, {}), **told}
            for what in read.passed_over:
                passed.setdefault(what, []).append(name)
        of_each = [w if len(of) == len(reads) else f"{w} of {some(of)}" for w, of in passed.items()]
        guesses = dict.fromkeys(
            [*assumed, *(one for read in reads.values() for one in read.assumed)]
        )
        return cls(
            next(iter(kinds)), layout, judgements, passed_over + of_each, [*guesses], attributes
        )


@dataclass(frozen=True)
class Layout:
    """What the user says about a table. Whatever is None is worked out."""

    kind: Kind | None = None
    subject: str | None = None
    item: str | None = None
    group: str | None = None
    rows: Literal["items", "subjects"] | None = None
    columns: Literal["groups"] | None = None
    skip: Sequence[str] = ()
    keep: Sequence[str] = ()
    missing: Sequence[str] | None = None
    table: TableOptions = field(default_factory=TableOptions)
    attributes: Sequence[str] = ()
    items: PathLike | None = None
    variable: str | None = None
    first_position: int | None = None

    def __post_init__(self) -> None:
        for name, value, known in (
            ("kind", self.kind, get_args(Kind)),
            ("rows", self.rows, ("items", "subjects")),
            ("columns", self.columns, ("groups",)),
            ("decimal", self.table.decimal, ("point", "comma")),
            ("first_position", self.first_position, (0, 1)),
        ):
            if value is not None and value not in known:
                raise InputError(
                    f"{name} cannot be {value!r}; {choices(str(value), map(str, known))}"
                )

    @property
    def named(self) -> list[str]:
        return [name for name in (self.subject, self.item, self.group) if name]

    @property
    def is_wide(self) -> bool:
        return bool(self.rows or self.columns)

    def allow(self, layout: str, kind: Kind, *options: str) -> None:
        """Refuse an option that a layout has no use for, so that none is ignored."""
        stated = sorted(
            name.replace("_", "-")
            for name in _OF_SOME_LAYOUTS - {*options}
            if getattr(self, name) or getattr(self, name) == 0
        )
        if stated := stated or ["kind"] * (self.kind not in (None, kind)):
            raise TableError(f"--{stated[0]} does not apply to {layout}; leave it out")

    def is_missing(self, cell: str) -> bool:
        return not isinstance(cell, Verbatim) and cell.casefold() in self._missing

    @cached_property
    def _missing(self) -> frozenset[str]:
        if self.missing is None:
            return MISSING
        return frozenset(["", *(word.strip().casefold() for word in self.missing)])


class NoTrialsError(TableError):
    """An export has no judgement, as when its subject left during the instructions."""


@dataclass
class StudyFile:
    """What a reader is given: a file or folder, parsed once for all, and the user's options."""

    path: PathLike
    layout: Layout
    snapshot: CollectionSnapshot
    names: Names[int]
    _unknown: dict[str, list[Line]] = field(default_factory=dict)
    _attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    _taken: dict[int, dict[str, str]] = field(default_factory=dict)
    """By the number of its row, each cell of the columns that `_take_attributes` took out."""

    @property
    def stem(self) -> str:
        return Path(self.path).stem

    @property
    def suffix(self) -> str:
        return Path(self.path).suffix.lower()

    @property
    def is_folder(self) -> bool:
        return os.path.isdir(existing(self.path) or "")

    @cached_property
    def format(self) -> Literal["folder", "arrays", "json", "table"]:
        """JSON that is a list of records is a table, and so is any file that is nothing else."""
        if self.is_folder:
            return "folder"
        if self.layout.items is not None or self.suffix in array_files.SUFFIXES:
            return "arrays"
        return "json" if self.json is not None and not json_files.records(self.json) else "table"

    @cached_property
    def json(self) -> Any:
        """Its content, or None if it is no JSON file."""
        return json_files.content_of(self.path)

    @cached_property
    def arrays(self) -> array_files.Contents:
        return array_files.contents_of(Path(self.path))

    @cached_property
    def table(self) -> Table:
        """Without what `--skip` and `--attribute` name."""
        if self.json is None:
            named = [name for name in self.layout.named if not name.isdecimal()]
            table = read_table(self.path, [*named, *KNOWN, *OF_EXPORTS], self.layout.table)
        else:
            table = json_files.table_of(self.path, self.json, self.layout.table)
        self.table = table
        self._drop_skipped()
        self._take_attributes()
        return table

    def rewritten(self, table: Table, layout: Layout) -> "StudyFile":
        """The same file as another table, for a reader that hands on what it has found."""
        other = replace(self, layout=layout)
        other.table = table
        return other

    def _drop_skipped(self) -> None:
        """Take out the columns, or else the rows or the task, that `--skip` names."""
        table = self.table
        for name in self.layout.skip:
            keys = [0, *table.columns(TASK)]
            rows = [
                ln for ln in table.lines[1:] if folded(name) in (folded(ln.cells[n]) for n in keys)
            ]
            if rows and not table.columns([name]):
                table.pass_over(rows, repr(name))
                table.drop(lines=rows)
                continue
            for column in reversed(table.columns([name]) or [self._numbered(name)]):
                table.passed_over.append(table.label(column))
                table.drop(column=column)
        if len(table.header) < 2:
            raise TableError(f"that leaves {table.name} with no two columns; --skip fewer")

    def _take_attributes(self) -> None:
        """Take out the columns that are marked as attributes, or that `--attribute` names."""
        table, rows = self.table, {folded(line.cells[0]) for line in self.table.lines[1:]}
        columns = {n for n, name in enumerate(table.header) if name.casefold().startswith(MARK)}
        for name in self.layout.attributes:
            if (headed := table.columns([name])) or folded(name) not in rows:
                columns.update(headed or [self._numbered(name)])
        for column in sorted(columns):
            heading = table.header[column]
            name = heading[len(MARK) :] if heading.casefold().startswith(MARK) else heading
            for line in table.lines[1:]:
                self._taken.setdefault(line.number, {})[name] = line.cells[column]
        for column in sorted(columns, reverse=True):
            table.drop(column=column)
        if len(table.header) < 2:
            raise TableError(f"{table.name} has only attributes; use `semblant sorts attributes`")

    def describe(self, line: Line, subject: str, name: str, cell: str) -> None:
        """Keep a cell as an attribute."""
        if cell and (isinstance(cell, Verbatim) or cell.casefold() not in MISSING):
            known = self._attributes.setdefault(str(subject), {}).setdefault(str(name), str(cell))
            if known != cell and folded(known) != folded(cell):
                self.table.fail(
                    line, f"the {name} of {subject} is both {known!r} and {cell!r}; give them one"
                )

    def column(self, option: str, usual: Iterable[str]) -> int | None:
        """The one that an option gives by heading or by number from 1, or else the usual one."""
        named = getattr(self.layout, option)
        remedy = f"say which is the --{option}, by its heading or number"
        if named is None:
            return self.table.column(usual, remedy) if self.table.is_headed else None
        column = self.table.column([named], remedy)
        # A table with no header can have any number in its first row.
        if column is None or (named.isdecimal() and int(named) in self.table.places):
            return self._numbered(named)
        return column

    def other_columns(self, *taken: int | None) -> list[int]:
        """The columns that are not `taken`, and hold neither notes nor row numbers."""
        table = self.table
        aside = {*taken, *table.columns(NOTES)}
        return [n for n in range(len(table.header)) if n not in aside and not table.is_index(n)]

    def pair(self) -> tuple[int, int] | None:
        for headings in PAIRS:
            if all(self.table.columns([heading]) for heading in headings):
                first, second = (self.table.column([heading]) for heading in headings)
                return first or 0, second or 0
        return None

    def records(
        self, subject: int | None, items: Sequence[int], values: Sequence[int]
    ) -> list[Line]:
        """The rows of a table that has a judgement on each."""
        names = [*items] if subject is None else [subject, *items]
        if len({*names, *values}) < len(names) + len(values):
            raise self.unnamed("--subject, --item and --group, each for a different column")
        table, is_headed = self.table, self._is_headed([*names, *values])
        others = sorted({*range(len(table.header))} - {*names, *values})
        about = [
            n for n in others if is_headed and subject is not None and self._describes(n, subject)
        ]
        blank = [ln for ln in table.lines[1:] if not any(ln.cells[n] for n in (*items, *values))]
        table.pass_over(blank := [line for line in blank if len(line.filled) > 1], "no judgement")
        table.drop(lines=blank)
        lines = table.records(names, [*values, *about], is_headed)
        table.value_columns = values
        for line, column in itertools.product(lines, about):
            self.describe(line, line.cells[names[0]], table.header[column], line.cells[column])
        return lines

    def is_missing(self, line: Line, column: int) -> bool:
        """Whether a cell says that no judgement was made. One with a word is reported."""
        cell = line.cells[column]
        if (missing := self.layout.is_missing(cell)) and cell:
            self._unknown.setdefault(cell, []).append(line)
        return missing

    def rating(self, line: Line, column: int) -> float | None:
        cell = line.cells[column]
        # A program writes NaN for a failed calculation as well as for a gap.
        if self.layout.missing is None and cell.casefold() == "nan":
            self.table.fail(
                line, f"{cell!r} is not a number; mend it, or give --missing {cell} if it is a gap"
            )
        return None if self.is_missing(line, column) else self.table.number(line, column)

    def is_image(self, name: str) -> bool:
        return bool(name and (_IMAGE_NAME.fullmatch(name) or self.names.matches(name)))

    def refuse_if_wide(self, subject: int | None, otherwise: str) -> None:
        """With one row for each subject, headings that look like ours may be the names of items."""
        subjects = [line.cells[subject] for line in self.table.lines[1:]] if subject == 0 else []
        if len(set(subjects)) == len(subjects) > 1 and not (self.layout.kind or self.layout.named):
            raise TableError(
                f"{self.table.name} has one row for each subject, so its headings may be items; "
                f"give --rows subjects if they are, or else {otherwise}"
            )

    def judgement(self, line: Line, subject: str, items: Iterable[str], value: Any) -> RawJudgement:
        value = str(value) if isinstance(value, str) else value
        for name, cell in self._taken.get(line.number, {}).items():
            self.describe(line, subject, name, cell)
        place = f"{self.table.name}, row {line.number}"
        return RawJudgement(place, str(subject), tuple(map(str, items)), value)

    def read(self, kind: Kind, layout: str, judgements: list[RawJudgement]) -> Read:
        for word, lines in self._unknown.items():
            self.table.pass_over(lines, repr(word), part=True)
        kept = {plain_heading(name) for own in self._attributes.values() for name in own}
        for name in self.layout.attributes:
            if not self._taken and plain_heading(name) not in kept:
                raise TableError(f"{self.table.name} has no column {name!r}; check --attribute")
        told = self.table.passed_over, self.table.assumed, self._attributes
        return Read(kind, layout, judgements, *told)

    def unnamed(self, remedy: str) -> TableError:
        return TableError(
            f"{self.table.name} has the columns {some(self.table.header, 8)}; "
            f"say what they are with {remedy}"
        )

    def _describes(self, column: int, subject: int) -> bool:
        """Whether a column has one value for each subject: in all their rows, or in their first."""
        table, heading = self.table, self.table.header[column]
        if not heading or plain_heading(heading) in NOTES or table.is_index(column):
            return False
        firsts: dict[str, str] = {}
        for line in table.lines[1:]:
            if (who := line.cells[subject]) and line.cells != table.header:
                cell = line.cells[column]
                first = firsts.setdefault(who, cell)
                if cell and cell != first and folded(cell) != folded(first):
                    return False
        return len(table.columns([heading])) == 1

    def _numbered(self, named: str) -> int:
        if named.isdecimal() and int(named) in self.table.places:
            return self.table.places.index(int(named))
        raise TableError(
            f"{self.table.name} has no column {named!r}; {choices(named, self.table.header)}"
        )

    def _is_headed(self, columns: Sequence[int]) -> bool:
        """Whether the first row is a header. One with a judgement looks like the rows below."""
        table = self.table
        if self.layout.table.header is not None:
            return table.is_headed
        headings = [*KNOWN, *(name for name in self.layout.named if not name.isdecimal())]
        known = len({*table.columns(headings)} & {*columns})
        if known > 1:
            return True
        if any(
            is_number(cell := table.header[n])
            or self.is_image(cell)
            or any(line.cells[n] == cell for line in table.lines[1:])
            for n in columns
        ):
            return False
        first, *body = table.lines
        if not known and not any(all(is_number(line.cells[n]) for line in body) for n in columns):
            remedy = f"give --header {first.number} or --header 0"
            table.fail(first, f"it may be a header or a judgement; {remedy}")
        return True
