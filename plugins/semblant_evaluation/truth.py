"""Which items are relevant to each query: by folder, by a table of labels, or by qrels."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from semblant import CollectionSnapshot, Labels
from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, TableError, some
from semblant.utils.names import Names, folded
from semblant_tables import (
    ITEM_HEADINGS,
    WORKBOOK_SUFFIXES,
    Line,
    Table,
    classes_of_field,
    classes_of_items,
    folder_label,
    headings,
    is_number,
    plain_heading,
    read_classes,
    read_table,
    read_text,
    trec_cells,
)

_QUERY_HEADINGS = (*headings("query", "topic"), "qid")
_ITEM_HEADINGS = (*headings(*ITEM_HEADINGS, "source", "doc", "document"), "corpusid")
_GAIN_HEADINGS = ("gain", "relevance", "relevant", "rel", "grade", "score", "rating", "judgement")

log = logging.getLogger("semblant.evaluation")


@dataclass(frozen=True)
class ExternalQuery:
    """A query file that is not an item."""

    name: str
    file: Path


Key = int | ExternalQuery
"""A query: an item's number, or a file from elsewhere."""


@dataclass(frozen=True)
class Relevant:
    """Item numbers and their gains. The number -1 is an item that the collection lacks."""

    numbers: Array
    gains: Array
    judged: Array
    """The numbers of all the items that were judged, relevant or not."""
    junk: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    """Those that count neither way, and are taken out of the ranking."""


def by_class(
    snapshot: CollectionSnapshot, external: Sequence[ExternalQuery], table: Labels | None
) -> dict[Key, Relevant]:
    """Items are relevant to a query if they share a class with it."""
    classes: dict[str, list[Key]]
    own = classes_of_items(snapshot, None) if table is None else classes_of_field(snapshot, table)
    if own is None and table is not None:
        classes = read_classes(table, query_names(snapshot, external))
    else:
        classes = {name: [*found] for name, found in (own or {}).items()}
        folders = Names((name, name, None) for name in classes)
        for query in external:
            if (name := folders.find(folder_label(query.name, query.file))) is not None:
                classes[name].append(query)
    memberships: defaultdict[Key, list[str]] = defaultdict(list)
    for name, members in classes.items():
        for key in members:
            memberships[key].append(name)
    shared, judged = {}, np.array([key for key in memberships if isinstance(key, int)], dtype=int)
    for names in set(map(tuple, memberships.values())):
        numbers = np.unique(
            [key for name in names for key in classes[name] if isinstance(key, int)]
        )
        shared[names] = Relevant(numbers.astype(int), np.ones(len(numbers)), judged)
    return {key: shared[tuple(names)] for key, names in memberships.items()}


def by_qrels(
    snapshot: CollectionSnapshot, external: Sequence[ExternalQuery], path: PathLike
) -> dict[Key, Relevant]:
    """From TREC's `query 0 item gain` lines, or from a table with such columns.

    A gain may be the word "junk". One below 0 marks an unjudged item, as it does for trec_eval.
    """
    queries = query_names(snapshot, external)
    item_names = snapshot.items.names()
    judged: defaultdict[Key, dict[int | str, float | None]] = defaultdict(dict)
    unknown: dict[str, None] = {}
    table = _qrels(path)
    for line in table.lines:
        query, item = table.find(line, 0, queries), table.find(line, 1, item_names)
        unknown |= {
            name: None for name, key in zip(line.cells, (query, item), strict=False) if key is None
        }
        gain = None if folded(line.cells[2]) == "junk" else table.number(line, 2)
        if query is None:
            continue
        earlier = judged[query].setdefault(line.cells[1] if item is None else item, gain)
        if earlier != gain:
            said = "junk" if earlier is None else f"{earlier:g}"
            table.fail(line, f"an earlier row gives this pair the gain {said}; keep one")
    found = {query: _relevant(gains) for query, gains in judged.items()}
    found = {query: relevant for query, relevant in found.items() if len(relevant.numbers)}
    if not found:
        raise InputError(
            f"{table.name} gives no known query a relevant item; name queries and items by their "
            "ids, and give queries from elsewhere with --queries"
        )
    if unknown:
        log.warning(
            "%s match no image: such queries are left out, such items never found", some(unknown)
        )
    return found


def _relevant(judged: dict[int | str, float | None]) -> Relevant:
    numbers = np.array([key if isinstance(key, int) else -1 for key in judged])
    gains = np.array([*judged.values()], dtype=float)
    return Relevant(
        numbers[gains > 0], gains[gains > 0], numbers[gains >= 0], numbers[np.isnan(gains)]
    )


def query_names(snapshot: CollectionSnapshot, external: Sequence[ExternalQuery]) -> Names[Key]:
    entries: list[tuple[Key, str, str | Path | None]] = [(q, q.name, q.file) for q in external]
    return Names([*entries, *((i.number, i.id, snapshot.items.address(i)) for i in snapshot.items)])


def _qrels(file: PathLike) -> Table:
    """The judgements as lines of query, item and gain, with no header."""
    path = Path(file)
    if path.suffix.lower() in (".csv", *WORKBOOK_SUFFIXES):
        return _headed_qrels(file)
    texts = read_text(file).splitlines()
    first = next((text for text in texts if text.strip() and not text.startswith("#")), "")
    if plain_heading(re.split("[\t,;|]", first)[0]) in _QUERY_HEADINGS and not first[-1].isdigit():
        return _headed_qrels(file)
    table = Table(str(path), [], value_columns=[2])
    for number, text in enumerate(texts, start=1):
        cells = trec_cells(text)
        is_judgement = len(cells) == 4 and (is_number(cells[3]) or not text.startswith("#"))
        if is_judgement:
            table.lines.append(Line(number, [cells[0], *cells[2:]]))
        elif cells and not text.lstrip().startswith("#"):
            table.fail(
                Line(number, cells), "expected QUERY 0 ITEM GAIN; write a space in a name as %20"
            )
    return table


def _headed_qrels(file: PathLike) -> Table:
    table = read_table(file, [*_QUERY_HEADINGS, *_ITEM_HEADINGS, *_GAIN_HEADINGS])
    query, item, gain = map(table.column, (_QUERY_HEADINGS, _ITEM_HEADINGS, _GAIN_HEADINGS))
    if query is None or item is None:
        raise TableError(
            f"{table.name} needs the columns 'query' and 'item'; name them so in its header"
        )
    rest = [n for n in range(len(table.header)) if n not in (query, item) and not table.is_index(n)]
    if gain is None and len(rest) == 1 and is_number(table.lines[-1].cells[rest[0]]):
        raise TableError(
            f"{table.name} may have its gains in {table.label(rest[0])}; call it 'gain', or delete it"
        )
    lines = [
        Line(number, [cells[query], cells[item], "1" if gain is None else cells[gain]])
        for number, cells, _ in table.records((query, item), () if gain is None else [gain], True)
    ]
    table.warn()
    return Table(table.name, lines, delimiter=table.delimiter, value_columns=[2])
