"""Qualtrics' export of a "pick, group and rank" question.

Its rows are the fields' names, their labels, their import ids, and then one for each response. A
group is one field, `Q1_0_GROUP`, that lists its items with commas, or a field for each item,
`Q1_0_GROUP_1`. The label of a rank, `Q1_0_1_RANK`, ends with the name of its item.
"""

import os
import re
from typing import NamedTuple

from semblant.utils.errors import TableError, choices, some
from semblant_studies.reading.file import Read, StudyFile
from semblant_studies.reading.reader import StudyReader
from semblant_tables import Line, plain_heading

_LAYOUT = "a Qualtrics export"
_GROUP = re.compile(r"(.+)_(\d+)_GROUP(?:_(\d+))?", re.IGNORECASE)
_RANK = re.compile(r"(.+)_(\d+)_(\d+)_RANK", re.IGNORECASE)
_NOT_PICKED = ("", "-99")
_PART = " - "
# Fields that tell who someone is. They become attributes only if `--attribute` names them.
_PERSONAL = re.compile(r"IPAddress|Recipient.+|Location.+|ExternalReference", re.IGNORECASE)


class _Field(NamedTuple):
    column: int
    group: str
    choice: str | None
    """The number of its item, or None if it lists the whole group."""


class Qualtrics(StudyReader):
    order = 40

    def fits(self, file: StudyFile) -> bool:
        table = file.table
        is_grid = not table.header[0] and not table.columns(["ResponseId"])
        return not is_grid and (any(map(_GROUP.fullmatch, table.header)) or bool(_import_ids(file)))

    def read(self, file: StudyFile) -> Read:
        table = file.table
        rows = ["rows"] if file.layout.rows == "subjects" else []
        file.layout.allow(_LAYOUT, "sorts", "subject", "group", "skip", *rows)
        question, fields = _question(file)
        subject = file.column("subject", ["ResponseId"])
        if subject is None:
            raise file.unnamed("--subject")
        labels = _labels(file, subject)
        groups, items = _names(file, question, fields, labels)
        about = [
            n
            for n, heading in enumerate(table.header)
            if n != subject and table.header.count(heading) == 1
            if heading and not any(form.fullmatch(heading) for form in (_GROUP, _RANK, _PERSONAL))
        ]
        used = {subject, *about, *(field.column for field in fields)}
        if unused := [heading for n, heading in enumerate(table.header) if n not in used]:
            table.passed_over.append(f"the columns {some(unused, 5)}")

        judgements, empty, seen = [], [], set()
        heads = [labels, *_import_ids(file)]
        for line in (line for line in table.lines[1:] if line not in heads):
            picked = [
                (item, groups[field.group])
                for field in fields
                for item in _picked(line.cells[field.column], field, items)
            ]
            who = line.cells[subject]
            if not picked:
                empty.append(line)
            elif not who or who in seen:
                table.fail(
                    line,
                    f"its {table.header[subject]} is empty or repeated; give another --subject",
                )
            else:
                seen.add(who)
                for column in about:
                    file.describe(line, who, table.header[column], line.cells[column])
                judgements += [file.judgement(line, who, [item], group) for item, group in picked]
        table.pass_over(empty, "nothing sorted")
        return file.read("sorts", _LAYOUT, judgements)


def _import_ids(file: StudyFile) -> list[Line]:
    return [line for line in file.table.lines[1:3] if line.filled[0].startswith('{"ImportId":')]


def _labels(file: StudyFile, subject: int) -> Line | None:
    """The row of labels, unless it was deleted."""
    table = file.table
    ids = _import_ids(file)
    for line in table.lines[1:2]:
        repeats = plain_heading(line.cells[subject]) == plain_heading(table.header[subject])
        if line not in ids and (ids or repeats):
            return line
    return None


def _question(file: StudyFile) -> tuple[str, list[_Field]]:
    table, named = file.table, file.layout.group
    questions: dict[str, list[_Field]] = {}
    for column, heading in enumerate(table.header):
        if found := _GROUP.fullmatch(heading):
            questions.setdefault(found[1], []).append(_Field(column, found[2], found[3]))
    if not questions:
        raise TableError(
            f"{table.name} is a Qualtrics export with no pick-group-rank question; "
            "keep one header row and the columns of the sort"
        )
    if named is None and len(questions) > 1:
        raise TableError(
            f"{table.name} has the sorts {some(questions, 8)}; choose one with --group"
        )
    if named is not None and named not in questions:
        raise TableError(f"{table.name} has no sort {named!r}; {choices(named, questions)}")
    question = named or next(iter(questions))
    return question, questions[question]


def _names(
    file: StudyFile, question: str, fields: list[_Field], labels: Line | None
) -> tuple[dict[str, str], dict[str, str]]:
    """The names of the groups and of the items, by their numbers, as far as the labels give them."""
    groups = {field.group: f"Group {int(field.group) + 1}" for field in fields}
    if labels is None:
        return groups, {}
    ranks = [
        _Field(column, found[2], found[3])
        for column, heading in enumerate(file.table.header)
        if (found := _RANK.fullmatch(heading)) and found[1] == question
    ]
    items: dict[str, str] = {}
    named: dict[str, str] = {}
    for group in groups:
        for listed in (ranks, fields):
            own = {f.choice: labels.cells[f.column] for f in listed if f.group == group}
            # A name may have a dash of its own, so an item is what its group's labels do not share.
            stem = os.path.commonprefix([*own.values()]).rpartition(_PART)[0]  # noqa: RUF071
            stem = own.pop(None, stem)
            items |= {str(n): label.removeprefix(stem + _PART) for n, label in own.items() if stem}
        named[group] = stem.rpartition(
            f"{_PART}Groups{_PART}" if " - Groups - " in stem else _PART
        )[2]
    is_usable = all(named.values()) and len(set(map(str.casefold, named.values()))) == len(named)
    return (named if is_usable else groups), items


def _picked(cell: str, field: _Field, items: dict[str, str]) -> list[str]:
    """The items in a cell, which has their names or, in a numeric export, their numbers."""
    if cell in _NOT_PICKED:
        return []
    if field.choice is not None:
        if cell.isdecimal() and cell not in items.values():
            return [] if cell == "0" else [items.get(field.choice, field.choice)]
        return [cell]
    picked, parts, names = [], cell.split(","), set(items.values())
    while parts:  # The longest run of parts that is a name: that may have commas of its own.
        size = next((n for n in range(len(parts), 1, -1) if ",".join(parts[:n]) in names), 1)
        name, parts = ",".join(parts[:size]).strip(), parts[size:]
        picked.append(name if name in names else items.get(name, name))
    return [name for name in picked if name]
