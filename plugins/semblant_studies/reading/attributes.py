"""A table of attributes, with a row for each subject."""

from semblant.utils.arguments import PathLike
from semblant.utils.errors import TableError, some
from semblant.utils.names import folded
from semblant_studies.reading.file import Layout
from semblant_studies.subjects import MARK
from semblant_studies.vocabulary import SUBJECT
from semblant_tables import read_table

# What `sorts subjects` prints beside the attributes.
_NOT_ATTRIBUTES = ("judgements", "left_out")


def read(path: PathLike, subject: str | None) -> dict[str, dict[str, str | None]]:
    """By subject and then by heading. None is a value that is missing."""
    headings = [subject] if subject else SUBJECT
    table, is_missing = read_table(path, headings), Layout().is_missing
    named = [n for n in table.columns(headings) if not table.header[n].startswith(MARK)]
    if not named:
        raise TableError(
            f"{table.name} has the columns {some(table.header, 8)}; say which is the --subject"
        )
    others = [named[0], *table.columns(_NOT_ATTRIBUTES)]
    columns = [n for n, name in enumerate(table.header) if name and n not in others]
    names = [table.header[n].removeprefix(MARK) for n in columns]
    if len(set(map(folded, names))) < len(names):
        table.fail(table.lines[0], "two columns have one heading; rename or delete one")
    found: dict[str, dict[str, str | None]] = {}
    seen = set()
    for line in table.records(named[:1], columns, headed=True):
        if folded(who := line.cells[named[0]]) in seen:
            table.fail(line, f"{who!r} has a row already; keep one")
        seen.add(folded(who))
        cells = (None if is_missing(line.cells[n]) else line.cells[n] for n in columns)
        found[who] = dict(zip(names, cells, strict=True))
    table.warn()
    return found
