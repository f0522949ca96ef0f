"""Triplets: which of two items is nearer a third, or which of three is the odd one out."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from semblant_studies.reading.choices import chooser
from semblant_studies.reading.sheet import NO_SUBJECT, Read, Sheet
from semblant_studies.vocabulary import (
    ANCHOR,
    CHOICE,
    COUNT,
    FAR,
    GROUP,
    NEAR,
    ODD,
    SUBJECT,
    TRIPLES,
)
from semblant_tables import Line, plain_heading

_LAYOUT = "a row for each triplet"
_Triplet: TypeAlias = tuple[int, int, int]
_Answers: TypeAlias = Callable[[Line], list[tuple[_Triplet, float]]]
"""A row's triplets, as the columns of item, near and far, each with its count."""


def fits(sheet: Sheet) -> bool:
    table, pair = sheet.table, sheet.pair()
    if sheet.layout.group:
        return False
    has_anchor = bool({*table.columns(ANCHOR)} - {*(pair or ())})
    if has_anchor and table.columns(NEAR) and (table.columns(FAR) or pair):
        return True
    # With the votes for only one option, it is better refused as triplets than read as sorts.
    if has_anchor and pair and (_votes(sheet, pair) or _has_votes(sheet)):
        return True
    three = _three(sheet)
    return bool(three and not table.columns(GROUP) and (_odd(sheet) or _votes(sheet, three)))


def read(sheet: Sheet) -> Read:
    table = sheet.table
    sheet.layout.allow(_LAYOUT, "triplets", "subject", "item", "skip", "first_position")
    subject = sheet.column("subject", SUBJECT)
    items, values, answers = _form(sheet, subject)
    count = table.column(COUNT)
    judgements, unanswered = [], []
    for line in sheet.records(subject, items, values + ([] if count is None else [count])):
        who = NO_SUBJECT if subject is None else line.cells[subject]
        # Beside the votes for each option, a count is their total.
        times = 1.0 if count is None or len(values) > 1 else _count(sheet, line, count)
        found = [(columns, votes * times) for columns, votes in answers(line) if votes * times]
        judgements += [
            sheet.judgement(line, who, [line.cells[n] for n in columns], votes)
            for columns, votes in found
        ]
        unanswered += [line] * (not found)
    table.pass_over(unanswered, "no answer")
    return sheet.read("triplets", _LAYOUT, judgements)


def _form(sheet: Sheet, subject: int | None) -> tuple[list[int], list[int], _Answers]:
    """The columns of items, those of answers, and how a row is read."""
    table, three = sheet.table, _three(sheet)
    if three and (_odd(sheet) or _votes(sheet, three)):
        if any(len({line.cells[n] for n in three}) < 3 for line in table.lines[1:]):
            sheet.refuse_if_wide(subject, "--kind triplets")
        x, y, z = three
        ways = {x: [(y, z, x), (z, y, x)], y: [(x, z, y), (z, x, y)], z: [(x, y, z), (y, x, z)]}
        return three, *_answers(sheet, ways, table.column(_odd(sheet)), three)
    anchor, near, far = sheet.column("item", ANCHOR), table.column(NEAR), table.column(FAR)
    options = (near, far) if near is not None and far is not None else sheet.pair()
    if anchor is None or options is None or (near is None and not _votes(sheet, options)):
        raise sheet.unnamed(
            "the headings item, near and far; or reference, a, b, and choice or votes_a and "
            "votes_b; or a, b, c and odd"
        )
    a, b = options
    ways = {a: [(anchor, a, b)], b: [(anchor, b, a)]}
    return [anchor, a, b], *_answers(sheet, ways, near, [anchor, a, b])


def _answers(
    sheet: Sheet, ways: dict[int, list[_Triplet]], answer: int | None, items: list[int]
) -> tuple[list[int], _Answers]:
    """`ways` has, by the column of each option, the triplets that choosing it amounts to."""
    if (votes := _votes(sheet, [*ways])) or answer is None:
        counted = [(way, n) for own, n in zip(ways.values(), votes, strict=True) for way in own]
        return votes, lambda line: [
            (way, _count(sheet, line, n) if line.cells[n] else 0) for way, n in counted
        ]
    if answer in ways:
        return [], lambda line: [(way, 1) for way in ways[answer]]
    header, *body = sheet.table.lines
    lines = [ln for ln in body if ln.cells != header.cells and all(ln.cells[n] for n in items)]
    chosen = chooser(sheet, answer, [*ways], lines)
    if len(ways) == 3 and _odd(sheet) == CHOICE:
        answered = [line for line in lines if not sheet.layout.is_missing(line.cells[answer])]
        # A column that is never chosen may be the reference.
        if len({*map(chosen, answered)}) < 3:
            raise sheet.unnamed("the heading odd for the answer, or reference for the first item")
        sheet.table.assumed.append(f"The item in {sheet.table.label(answer)} is the odd one out.")
    return [answer], lambda line: [] if (n := chosen(line)) is None else [(w, 1) for w in ways[n]]


def _odd(sheet: Sheet) -> Sequence[str]:
    """The headings that the odd one is under, if it is in the table."""
    table = sheet.table
    if table.columns(ODD):
        return ODD
    is_choice = table.columns(CHOICE) and _numbered_three(sheet) and not table.columns(ANCHOR)
    return CHOICE if is_choice else ()


def _has_votes(sheet: Sheet) -> bool:
    return any("vote" in plain_heading(heading) for heading in sheet.table.header)


def _numbered_three(sheet: Sheet) -> list[int]:
    return next((found for found in map(sheet.table.columns, TRIPLES) if len(found) == 3), [])


def _three(sheet: Sheet) -> list[int]:
    """The columns among which one item is the odd one."""
    if found := _numbered_three(sheet):
        return found
    taken = [*SUBJECT, *ODD, *COUNT, sheet.layout.subject or "subject"]
    rest = sheet.other_columns(*sheet.table.columns(taken))
    return rest if len(rest) == 3 else []


def _votes(sheet: Sheet, options: Sequence[int]) -> list[int]:
    """The columns of votes for each of the options, such as `votes_a` and `votes_b`."""
    table = sheet.table
    own = [plain_heading(table.header[n]) for n in options]
    words = (*COUNT, "odd") if len(options) == 3 else COUNT
    for names in (own, [name[-1:] for name in own], "123", "abc"):
        found = [
            table.column(h for word in words for h in (word + name, name + word))
            for name in names[: len(options)]
        ]
        if len(known := [*dict.fromkeys(n for n in found if n is not None)]) == len(options) > 0:
            return known
    return []


def _count(sheet: Sheet, line: Line, column: int) -> float:
    if (count := sheet.table.number(line, column)) < 0:
        sheet.table.fail(line, f"its count is {count:g}; write how many gave this answer")
    return count
