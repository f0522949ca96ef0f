"""Triplets: which of two items is nearer a third, or which of three is the odd one out."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from semblant.base.errors import TableError
from semblant.base.names import folded
from semblant.base.tables import NOTES, Line, plain_heading
from semblant.studies.reading.sheet import NO_SUBJECT, Read, Sheet
from semblant.studies.vocabulary import (
    ANCHOR,
    COUNT,
    FAR,
    GROUP,
    NEAR,
    ODD,
    SUBJECT,
    TRIPLES,
)

_LAYOUT = "a row for each triplet"
_Answers: TypeAlias = Callable[[Line], list[tuple[tuple[int, int, int], float]]]
"""A row's triplets, as the columns of item, near and far, each with its count."""


def fits(sheet: Sheet) -> bool:
    table, pair = sheet.table, sheet.pair()
    if sheet.layout.group:
        return False
    if table.columns(ANCHOR) and table.columns(NEAR) and (table.columns(FAR) or pair):
        return True
    if table.columns(ANCHOR) and pair and _votes(sheet, pair):
        return True
    return bool(table.columns(ODD) and not table.columns(GROUP) and _three(sheet))


def read(sheet: Sheet) -> Read:
    table = sheet.table
    sheet.layout.allow(_LAYOUT, "triplets", "subject", "item", "skip")
    subject = sheet.column("subject", SUBJECT)
    items, values, answers = _form(sheet, subject)
    count = table.column(COUNT)
    judgements, unanswered = [], []
    for line in sheet.records(subject, items, values + ([] if count is None else [count])):
        who = NO_SUBJECT if subject is None else line.cells[subject]
        # Beside the votes for each option, a count is their total.
        times = 1.0 if count is None or len(values) == 2 else _count(sheet, line, count)
        found = [(columns, votes * times) for columns, votes in answers(line) if votes * times]
        judgements += [
            sheet.said(line, who, [line.cells[n] for n in columns], votes)
            for columns, votes in found
        ]
        unanswered += [line] * (not found)
    table.pass_over(unanswered, "no answer")
    return sheet.read("triplets", _LAYOUT, judgements)


def _form(sheet: Sheet, subject: int | None) -> tuple[list[int], list[int], _Answers]:
    """The columns of items, those of answers, and how a row is read."""
    table = sheet.table
    if (odd := table.column(ODD)) is not None and (three := _three(sheet)):
        if any(len({line.cells[n] for n in three}) < 3 for line in table.lines[1:]):
            sheet.refuse_if_wide(subject, "--kind triplets")
        outlier = _chooser(sheet, odd, three)

        def odd_one_out(line: Line) -> list[tuple[tuple[int, int, int], float]]:
            if (out := outlier(line)) is None:
                return []
            first, second = (n for n in three if n != out)
            return [((first, second, out), 1), ((second, first, out), 1)]

        return three, [odd], odd_one_out
    anchor, near, far = sheet.column("item", ANCHOR), table.column(NEAR), table.column(FAR)
    options = (near, far) if near is not None and far is not None else sheet.pair()
    if anchor is not None and options is not None:
        a, b = options
        ways = {a: (anchor, a, b), b: (anchor, b, a)}
        if votes := _votes(sheet, options):
            counted = list(zip(ways.values(), votes, strict=True))
            return (
                [anchor, a, b],
                votes,
                lambda line: [
                    (way, _count(sheet, line, n) if line.cells[n] else 0) for way, n in counted
                ],
            )
        if near == a:
            return [anchor, a, b], [], lambda line: [(ways[a], 1)]
        if near is not None:
            chosen = _chooser(sheet, near, options)
            return (
                [anchor, a, b],
                [near],
                lambda line: [] if (n := chosen(line)) is None else [(ways[n], 1)],
            )
    raise sheet.unnamed("the headings item, near and far, or three items and odd")


def _three(sheet: Sheet) -> list[int]:
    """The columns among which one item is the odd one."""
    table = sheet.table
    for headings in TRIPLES:
        if len(found := table.columns(headings)) == 3:
            return found
    taken = table.columns([*SUBJECT, *ODD, *COUNT, *NOTES, sheet.layout.subject or "subject"])
    rest = [n for n in range(len(table.header)) if n not in taken and not table.is_index(n)]
    return rest if len(rest) == 3 else []


def _votes(sheet: Sheet, options: Sequence[int]) -> list[int]:
    """The columns of votes for each of two options, such as `votes_a` and `votes_b`."""
    table = sheet.table
    own = [plain_heading(table.header[n]) for n in options]
    for names in (own, [name[-1:] for name in own], "12", "ab"):
        found = [
            table.column(h for word in COUNT for h in (word + name, name + word)) for name in names
        ]
        if found[0] is not None and found[1] is not None and found[0] != found[1]:
            return [found[0], found[1]]
    return []


def _count(sheet: Sheet, line: Line, column: int) -> float:
    if (count := sheet.table.number(line, column)) < 0:
        sheet.table.fail(line, f"its count is {count:g}; write how many gave this answer")
    return count


def _place(answer: str, cells: list[str], options: Sequence[int]) -> int | None:
    return next((n for n in options if folded(cells[n]) == folded(answer)), None)


def _chooser(sheet: Sheet, answer: int, options: Sequence[int]) -> Callable[[Line], int | None]:
    """Which of the columns `options` a row's answer names, by its item or by its heading."""
    table = sheet.table
    lines = [line for line in table.lines[1:] if not sheet.layout.is_missing(line.cells[answer])]
    by_item, by_heading = (
        all(_place(line.cells[answer], cells or line.cells, options) is not None for line in lines)
        for cells in (None, table.header)
    )

    def chosen(line: Line) -> int | None:
        cell = line.cells[answer]
        item, heading = _place(cell, line.cells, options), _place(cell, table.header, options)
        if item is None and heading is None:
            if sheet.is_missing(line, answer):
                return None
            table.fail(line, f"{cell!r} is none of the row's items; write its name")
        if item is None or heading is None or item == heading:
            return heading if item is None else item
        if by_item == by_heading:
            raise TableError(
                f"{table.name}, row {line.number}: {cell!r} is both an item and another's heading; "
                "rename the columns of the items"
            )
        return item if by_item else heading

    return chosen
