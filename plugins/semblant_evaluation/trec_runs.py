"""TREC runs: outside systems' rankings read in, and an experiment's written out."""

import contextlib
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from semblant import CollectionSnapshot, Example, Ranked
from semblant.utils.arguments import PathLike
from semblant.utils.errors import InputError, some
from semblant.utils.files import whole_folder, writing
from semblant_evaluation.systems import Ranker
from semblant_evaluation.truth import ExternalQuery, Key, Relevant, query_names
from semblant_tables import Line, Table, read_text, trec_cells, trec_lines, trec_name

_NOTHING = Ranked(np.empty(0, dtype=int), np.empty(0))

log = logging.getLogger("semblant.evaluation")


def read(
    path: PathLike,
    snapshot: CollectionSnapshot,
    external: Sequence[ExternalQuery],
    asked: Sequence[Key],
) -> list[Ranker]:
    """A row for each tag in the file. As in trec_eval, the scores decide and the ranks do not."""
    table = Table(os.fspath(path), [], value_columns=[4])
    names, queries = snapshot.items.names(), query_names(snapshot, external)
    for number, text in enumerate(read_text(path).splitlines(), start=1):
        if (cells := trec_cells(text)) and not text.lstrip().startswith("#"):
            table.lines.append(line := Line(number, cells))
            if len(cells) != 6:
                table.fail(line, "expected QUERY Q0 ITEM RANK SCORE TAG; write a space as %20")
    found: dict[tuple[int, str], Key | None] = {}
    scored: defaultdict[str, defaultdict[Key, dict[Key | str, tuple[float, str]]]]
    scored = defaultdict(lambda: defaultdict(dict))
    for line in table.lines:
        query, _, item, _, _, tag = line.cells
        if (0, query) not in found:
            found[0, query] = table.find(line, 0, queries)
        if (2, item) not in found:
            found[2, item] = table.find(line, 2, names)
        if (key := found[0, query]) is not None:
            own, hit = scored[tag][key], item if (n := found[2, item]) is None else n
            if hit in own:
                table.fail(line, f"{item} is ranked twice for {query}; keep one")
            own[hit] = float(np.float32(table.number(line, 4))), trec_name(item)
    if not any(key in run for run in scored.values() for key in asked):
        raise InputError(f"{table.name} ranks none of the queries; name them by their ids")
    if unknown := [name for (_, name), key in found.items() if key is None]:
        log.warning("in %s, %s match no image, and count as misses", table.name, some(unknown))
    for tag, run in scored.items():
        if lacking := sum(key not in run for key in asked):
            log.warning("the run %s lacks %d of the queries, which find nothing", tag, lacking)
    return [
        _ranker(tag, table.name, {key: _ranked(own) for key, own in run.items()})
        for tag, run in scored.items()
    ]


def _ranked(scored: dict[Key | str, tuple[float, str]]) -> Ranked:
    """trec_eval breaks ties by name, last first."""
    order = sorted(scored, key=scored.__getitem__, reverse=True)
    numbers = [hit if isinstance(hit, int) else -1 for hit in order]
    return Ranked(np.array(numbers), -np.array([scored[hit][0] for hit in order]))


def _ranker(tag: str, file: str, rankings: dict[Key, Ranked]) -> Ranker:
    def rank(keys: Sequence[Key], examples: Sequence[Example]) -> list[Ranked]:
        return [rankings.get(key, _NOTHING) for key in keys]

    return Ranker({"view": tag, "criterion": "run"}, rank, [{"run": os.path.basename(file)}])


class Writer:
    """Fills a folder with a run for each row, and the `qrels` that trec_eval needs to score them."""

    def __init__(self, folder: Path, rankers: Sequence[Ranker], ids: dict[int, str]) -> None:
        self._folder, self._ids = folder, ids
        self._tags = [
            re.sub(r"[^\w.]+", "-", f"{row} {' '.join(ranker.names.values())}")[:100].strip("-")
            for row, ranker in enumerate(rankers, start=1)
        ]

    def add(self, row: int, query: str, ranked: Ranked, relevant: Relevant) -> None:
        if row == 0:
            self._add_qrels(query, relevant)
        ids = [
            self._ids.get(n, f"unknown-{rank}") for rank, n in enumerate(ranked.numbers.tolist())
        ]
        hits = zip(ids, ranked.distances.tolist(), strict=True)
        self._append(f"{row + 1}.run", "".join(trec_lines(query, hits, self._tags[row])))

    def _add_qrels(self, query: str, relevant: Relevant) -> None:
        zeros = relevant.judged[~np.isin(relevant.judged, relevant.numbers)]
        numbers, gains = np.r_[relevant.numbers, zeros], np.r_[relevant.gains, 0 * zeros]
        ids = [self._ids.get(n, f"absent-{place}") for place, n in enumerate(numbers.tolist())]
        pairs = zip(map(trec_name, ids), gains.tolist(), strict=True)
        self._append("qrels", "".join(f"{trec_name(query)} 0 {i} {g:g}\n" for i, g in pairs))

    def _append(self, name: str, text: str) -> None:
        with (self._folder / name).open("a", encoding="utf-8", newline="") as file:
            file.write(text)


@contextlib.contextmanager
def writer(
    folder: PathLike | None, rankers: Sequence[Ranker], snapshot: CollectionSnapshot
) -> Iterator[Writer | None]:
    """The folder appears only when all of it is written."""
    if folder is None:
        yield None
        return
    with whole_folder(Path(folder).absolute()) as draft, writing(folder):
        yield Writer(draft, rankers, {item.number: item.id for item in snapshot.items})
