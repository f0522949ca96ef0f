"""Triplets: which of two items is nearer a third, or which of three is the odd one out."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from semblant_studies.reading.choices import chooser
from semblant_studies.reading.file import NO_SUBJECT, Read, StudyFile
from semblant_studies.reading.reader import StudyReader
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


class Triplets(StudyReader):
    order = 60

    def fits(self, file: StudyFile) -> bool:
        table, pair = file.table, file.pair()
        if file.layout.is_wide or file.layout.kind or file.layout.group:
            return not file.layout.is_wide and file.layout.kind == "triplets"
        has_anchor = bool({*table.columns(ANCHOR)} - {*(pair or ())})
        if has_anchor and table.columns(NEAR) and (table.columns(FAR) or pair):
            return True
        # With the votes for only one option, it is better refused as triplets than read as sorts.
        if has_anchor and pair and (_votes(file, pair) or _has_votes(file)):
            return True
        three = _three(file)
        return bool(three and not table.columns(GROUP) and (_odd(file) or _votes(file, three)))

    def read(self, file: StudyFile) -> Read:
        table = file.table
        file.layout.allow(_LAYOUT, "triplets", "subject", "item", "skip", "first_position")
        subject = file.column("subject", SUBJECT)
        items, values, answers = _form(file, subject)
        count = table.column(COUNT)
        # Beside the votes for each option, a count is their total.
        counts = values if len(values) > 1 else [] if count is None else [count]
        judgements, unanswered, uncounted = [], [], []
        for line in file.records(subject, items, values + ([] if count is None else [count])):
            if any(file.layout.is_missing(line.cells[n]) for n in counts):
                uncounted.append(line)
                continue
            who = NO_SUBJECT if subject is None else line.cells[subject]
            times = _count(file, line, counts[0]) if len(counts) == 1 else 1.0
            found = [(columns, votes * times) for columns, votes in answers(line) if votes * times]
            judgements += [
                file.judgement(line, who, [line.cells[n] for n in columns], votes)
                for columns, votes in found
            ]
            unanswered += [line] * (not found)
        table.pass_over(unanswered, "no answer")
        table.pass_over(uncounted, "a count is missing; write 0 if nobody chose so")
        return file.read("triplets", _LAYOUT, judgements)


def _form(file: StudyFile, subject: int | None) -> tuple[list[int], list[int], _Answers]:
    """The columns of items, those of answers, and how a row is read."""
    table, three = file.table, _three(file)
    if three and not file.layout.item and (_odd(file) or _votes(file, three)):
        if any(len({line.cells[n] for n in three}) < 3 for line in table.lines[1:]):
            file.refuse_if_wide(subject, "--kind triplets")
        x, y, z = three
        ways = {x: [(y, z, x), (z, y, x)], y: [(x, z, y), (z, x, y)], z: [(x, y, z), (y, x, z)]}
        return three, *_answers(file, ways, table.column(_odd(file)), three)
    anchor, near, far = file.column("item", ANCHOR), table.column(NEAR), table.column(FAR)
    options = (near, far) if near is not None and far is not None else file.pair()
    if file.layout.item and anchor in (three := _numbered_three(file)):
        first, second = (n for n in three if n != anchor)
        options = first, second
    if anchor is None or options is None or (near is None and not _votes(file, options)):
        raise file.unnamed(
            "the headings item, near and far; or reference, a, b, and choice or votes_a and "
            "votes_b; or a, b, c and odd"
        )
    a, b = options
    ways = {a: [(anchor, a, b)], b: [(anchor, b, a)]}
    return [anchor, a, b], *_answers(file, ways, near, [anchor, a, b])


def _answers(
    file: StudyFile, ways: dict[int, list[_Triplet]], answer: int | None, items: list[int]
) -> tuple[list[int], _Answers]:
    """`ways` has, by the column of each option, the triplets that choosing it amounts to."""
    if (votes := _votes(file, [*ways])) or answer is None:
        counted = [(way, n) for own, n in zip(ways.values(), votes, strict=True) for way in own]
        return votes, lambda line: [(way, _count(file, line, n)) for way, n in counted]
    if answer in ways:
        return [], lambda line: [(way, 1) for way in ways[answer]]
    header, *body = file.table.lines
    lines = [ln for ln in body if ln.cells != header.cells and all(ln.cells[n] for n in items)]
    chosen = chooser(file, answer, [*ways], lines)
    if len(ways) == 3 and _odd(file) == CHOICE:
        answered = [line for line in lines if not file.layout.is_missing(line.cells[answer])]
        # A column that is never chosen may be the reference.
        if len({*map(chosen, answered)}) < 3:
            raise file.unnamed("--item for the reference, or the heading odd for the answer")
        file.table.assumed.append(f"The item in {file.table.label(answer)} is the odd one out.")
    return [answer], lambda line: [] if (n := chosen(line)) is None else [(w, 1) for w in ways[n]]


def _odd(file: StudyFile) -> Sequence[str]:
    """The headings that the odd one is under, if it is in the table."""
    table = file.table
    if table.columns(ODD):
        return ODD
    is_choice = table.columns(CHOICE) and _numbered_three(file) and not table.columns(ANCHOR)
    return CHOICE if is_choice else ()


def _has_votes(file: StudyFile) -> bool:
    return any("vote" in plain_heading(heading) for heading in file.table.header)


def _numbered_three(file: StudyFile) -> list[int]:
    return next((found for found in map(file.table.columns, TRIPLES) if len(found) == 3), [])


def _three(file: StudyFile) -> list[int]:
    """The columns among which one item is the odd one."""
    if found := _numbered_three(file):
        return found
    taken = [*SUBJECT, *ODD, *COUNT, file.layout.subject or "subject"]
    rest = file.other_columns(*file.table.columns(taken))
    return rest if len(rest) == 3 else []


def _votes(file: StudyFile, options: Sequence[int]) -> list[int]:
    """The columns of votes for each of the options, such as `votes_a` and `votes_b`."""
    table = file.table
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


def _count(file: StudyFile, line: Line, column: int) -> float:
    if (count := file.table.number(line, column)) < 0:
        file.table.fail(line, f"its count is {count:g}; write how many gave this answer")
    return count
