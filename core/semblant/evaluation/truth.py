"""Which items are relevant to each query: by folder, by a table of labels, or by qrels."""

import logging
import os
import urllib.parse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from semblant import labels
from semblant.arrays import Array
from semblant.errors import InputError, TableError, some
from semblant.labels import Labels
from semblant.names import Names
from semblant.storage.catalog import Catalog
from semblant.tables import ITEM_HEADINGS, WORKBOOK_SUFFIXES, Line, Table, read_table, read_text

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outsider:
    """A query file that is not an item."""

    name: str
    file: Path


Key = int | Outsider
"""A query: an item's number, or a file from elsewhere."""


@dataclass(frozen=True)
class Relevant:
    """Item numbers and their gains. The number -1 is an item that the collection lacks."""

    numbers: Array
    gains: Array


def by_class(
    items: Catalog, outsiders: Sequence[Outsider], table: Labels | None
) -> dict[Key, Relevant]:
    """Items are relevant to a query if they share a class with it."""
    classes: dict[str, list[Key]]
    if table is not None:
        classes = labels.read_classes(table, _names(items, outsiders))
    else:
        classes = {name: [*found] for name, found in labels.classes_of_items(items, None).items()}
        folders = Names((name, name, None) for name in classes)
        for outsider in outsiders:
            if (
                name := folders.find(labels.folder_label(outsider.name, outsider.file))
            ) is not None:
                classes[name].append(outsider)
    memberships: defaultdict[Key, list[str]] = defaultdict(list)
    for name, members in classes.items():
        for key in members:
            memberships[key].append(name)
    shared = {}
    for names in set(map(tuple, memberships.values())):
        numbers = np.unique(
            [key for name in names for key in classes[name] if isinstance(key, int)]
        )
        shared[names] = Relevant(numbers.astype(int), np.ones(len(numbers)))
    return {key: shared[tuple(names)] for key, names in memberships.items()}


def by_qrels(
    items: Catalog, outsiders: Sequence[Outsider], path: str | os.PathLike[str]
) -> dict[Key, Relevant]:
    """From TREC's `query 0 item gain` lines, or from a table with such columns."""
    query_names = _names(items, outsiders)
    item_names = Names.of_items(items)
    judged: defaultdict[Key, dict[int | str, float]] = defaultdict(dict)
    unknown: dict[str, None] = {}
    table = _qrels(path)
    for line in table.lines:
        query, item = (
            labels.find_in(table, line, 0, query_names),
            labels.find_in(table, line, 1, item_names),
        )
        unknown |= {
            name: None for name, key in zip(line.cells, (query, item), strict=False) if key is None
        }
        if query is not None and (gain := table.number(line, 2)) > 0:
            judged[query][line.cells[1] if item is None else item] = gain
    if not judged:
        raise InputError(
            f"{table.name} gives no known query a relevant item; name queries and items by their "
            "ids, and give queries from elsewhere with --queries"
        )
    if unknown:
        log.warning(
            "%s match no image: such queries are left out, such items never found", some(unknown)
        )
    return {
        query: Relevant(
            np.array([key if isinstance(key, int) else -1 for key in gains]),
            np.array([*gains.values()]),
        )
        for query, gains in judged.items()
    }


def _names(items: Catalog, outsiders: Sequence[Outsider]) -> Names[Key]:
    def entries() -> Iterator[tuple[Key, str, Path | None]]:
        yield from ((outsider, outsider.name, outsider.file) for outsider in outsiders)
        yield from ((item.number, item.id, items.file(item)) for item in items)

    return Names(entries())


def _qrels(file: str | os.PathLike[str]) -> Table:
    """The judgements as lines of query, item and gain, with no header."""
    path = Path(file)
    if path.suffix.lower() in (".csv", *WORKBOOK_SUFFIXES):
        table = read_table(file)
        query, item = (
            table.column(("query", "qid")),
            table.column((*ITEM_HEADINGS, "source", "docid")),
        )
        gain = table.column(("gain", "relevance", "grade", "score"))
        if query is None or item is None:
            raise TableError(
                f"{path} needs the columns 'query' and 'item'; name them so in its header"
            )
        lines = [
            Line(number, [cells[query], cells[item], "1" if gain is None else cells[gain]])
            for number, cells in table.lines[1:]
        ]
        return Table(table.name, lines)
    table = Table(str(path), [])
    for number, text in enumerate(read_text(file).splitlines(), start=1):
        line = Line(
            number, [urllib.parse.unquote(c, errors="surrogateescape") for c in text.split()]
        )
        if len(line.cells) == 4:
            table.lines.append(Line(number, [line.cells[0], *line.cells[2:]]))
        elif line.cells and not text.startswith("#"):
            table.fail(line, "expected QUERY 0 ITEM GAIN; write a space in a name as %20")
    return table
