"""Ratings with a row for each pair."""

from semblant.utils.errors import TableError
from semblant_studies.reading.sheet import NO_SUBJECT, Read, Sheet
from semblant_studies.vocabulary import GROUP, ITEM, RATINGS, SUBJECT
from semblant_tables import plain_heading

_LAYOUT = "a row for each pair"


def fits(sheet: Sheet) -> bool:
    table, named = sheet.table, sheet.layout.group
    if named:
        return plain_heading(named) in RATINGS and sheet.pair() is not None
    if not table.columns(RATINGS):
        return False
    if (pair := sheet.pair()) is not None:
        return not (table.columns(GROUP) and set(table.columns(ITEM)) - set(pair))
    rest = sheet.other_columns(*table.columns([*SUBJECT, *RATINGS]))
    return not table.columns(GROUP) and len(rest) == 2


def read(sheet: Sheet) -> Read:
    table = sheet.table
    subject, value = sheet.column("subject", SUBJECT), sheet.column("group", RATINGS)
    pair = sheet.pair() if table.is_headed else None
    if pair is None:
        sheet.refuse_if_wide(subject, "--kind similarities or --kind dissimilarities")
    rest = sheet.other_columns(subject, value, *(pair or ()))
    columns = [*(pair or ()), *(rest if None in (pair, value) else ()), value]
    if len(known := [column for column in columns if column is not None]) != 3:
        raise sheet.unnamed("the headings subject, item, other and rating")
    *items, value = known
    headed = RATINGS.get(plain_heading(table.header[value]))
    if (kind := sheet.layout.kind or headed) is None:
        raise no_direction(sheet)
    sheet.layout.allow(_LAYOUT, kind, "subject", "group", "skip")

    judgements, empty, own = [], [], []
    for line in sheet.records(subject, items, [value]):
        who = NO_SUBJECT if subject is None else line.cells[subject]
        first, second = (line.cells[column] for column in items)
        if not line.cells[value]:
            empty.append(line)
        elif first == second:
            own.append(line)
        elif (rating := sheet.rating(line, value)) is not None:
            judgements.append(sheet.judgement(line, who, (first, second), rating))
    table.pass_over(empty, "no rating")
    table.pass_over(own, "an item against itself")
    return sheet.read(kind, _LAYOUT, judgements)


def no_direction(sheet: Sheet) -> TableError:
    return TableError(
        f"{sheet.table.name} holds ratings; "
        "say which with --kind similarities or --kind dissimilarities"
    )
