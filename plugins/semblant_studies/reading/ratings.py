"""Ratings with a row for each pair."""

from semblant.utils.errors import TableError
from semblant_studies.reading.file import NO_SUBJECT, Read, StudyFile
from semblant_studies.reading.reader import StudyReader
from semblant_studies.study import RATED
from semblant_studies.vocabulary import GROUP, ITEM, RATINGS, SUBJECT
from semblant_tables import plain_heading

_LAYOUT = "a row for each pair"


class LongRatings(StudyReader):
    order = 70

    def fits(self, file: StudyFile) -> bool:
        table, named = file.table, file.layout.group
        if file.layout.is_wide or file.layout.kind:
            return not file.layout.is_wide and file.layout.kind in RATED
        if named:
            return plain_heading(named) in RATINGS and file.pair() is not None
        if not table.columns(RATINGS):
            return False
        if (pair := file.pair()) is not None:
            return not (table.columns(GROUP) and set(table.columns(ITEM)) - set(pair))
        rest = file.other_columns(*table.columns([*SUBJECT, *RATINGS]))
        return not table.columns(GROUP) and len(rest) == 2

    def read(self, file: StudyFile) -> Read:
        table = file.table
        subject, value = file.column("subject", SUBJECT), file.column("group", RATINGS)
        pair = file.pair() if table.is_headed else None
        if pair is None:
            file.refuse_if_wide(subject, "--kind similarities or --kind dissimilarities")
        rest = file.other_columns(subject, value, *(pair or ()))
        columns = [*(pair or ()), *(rest if None in (pair, value) else ()), value]
        if len(known := [column for column in columns if column is not None]) != 3:
            raise file.unnamed("the headings subject, item, other and rating")
        *items, value = known
        headed = RATINGS.get(plain_heading(table.header[value]))
        if (kind := file.layout.kind or headed) is None:
            raise no_direction(file)
        file.layout.allow(_LAYOUT, kind, "subject", "group", "skip")

        judgements, empty, own = [], [], []
        for line in file.records(subject, items, [value]):
            who = NO_SUBJECT if subject is None else line.cells[subject]
            first, second = (line.cells[column] for column in items)
            if not line.cells[value]:
                empty.append(line)
            elif first == second:
                own.append(line)
            elif (rating := file.rating(line, value)) is not None:
                judgements.append(file.judgement(line, who, (first, second), rating))
        table.pass_over(empty, "no rating")
        table.pass_over(own, "an item against itself")
        return file.read(kind, _LAYOUT, judgements)


def no_direction(file: StudyFile) -> TableError:
    return TableError(
        f"{file.table.name} holds ratings; "
        "say which with --kind similarities or --kind dissimilarities"
    )
