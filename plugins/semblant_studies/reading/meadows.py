"""Meadows' downloads: arrangements as a matrix (.mat) or a tree (.json), and annotations."""

import itertools
import math
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from semblant.utils.errors import TableError, choices, some
from semblant.utils.reports import counted
from semblant_studies.reading.file import RawJudgement, Read, StudyFile
from semblant_studies.reading.log import Log
from semblant_studies.reading.reader import StudyReader
from semblant_tables import MAX_CELLS, TableOptions

# As in Meadows_myStudy_v_v1_calm-owl_3_1D.
_PARTICIPANT = re.compile(r"Meadows_.+_v\d+_([a-z]+-[a-z]+)_.*")
_RDM = re.compile(r"rdmutv(_\w+)?")


class _Task(NamedTuple):
    subject: str
    name: str
    items: list[str]
    distances: list[float]
    """The upper triangle, row by row. It is empty for any task but a finished arrangement."""


class Arrangements(StudyReader):
    order = 10
    formats = ("json", "arrays")

    def fits(self, file: StudyFile) -> bool:
        if file.format == "json":
            return isinstance(file.json, dict) and any(
                map(_is_tree, [file.json, *file.json.values()])
            )
        return file.layout.items is None and not file.layout.variable and any(_in_arrays(file))

    def read(self, file: StudyFile) -> Read:
        path, layout, named = os.fspath(file.path), file.layout, file.layout.group
        layout.allow("Meadows' dissimilarities", "dissimilarities", "group")
        if layout.table != TableOptions() or layout.attributes or layout.missing is not None:
            raise TableError(f"{path} is not a table; leave out the options for tables")
        try:
            tasks = list(_in_tree(file) if file.format == "json" else _in_arrays(file))
        except (TypeError, KeyError, AttributeError, ValueError):
            raise TableError(f"{path} is not as Meadows writes it; download it again") from None
        names = [*dict.fromkeys(task.name for task in tasks if task.distances)]
        if not names:
            raise TableError(f"{path} has no arrangement; download other tasks as annotations")
        if named and named not in names:
            raise TableError(
                f"{path} has no arrangement {named!r}; {choices(named, filter(None, names))}"
            )
        if len(names) > 1 and not named:
            raise TableError(f"{path} has the arrangements {some(names)}; choose one with --group")
        if 2 * sum(len(task.distances) for task in tasks) > MAX_CELLS:
            raise TableError(f"{path} has over {MAX_CELLS:,} cells; split it into parts")
        judgements, left = [], []
        for subject, name, items, distances in tasks:
            if not distances or name != (named or name):
                left.append(f"{subject}: {name}")
            elif len(distances) != math.comb(len(items), 2):
                raise TableError(
                    f"in {path}, {subject} has no distance for each pair; download it again"
                )
            else:
                pairs = zip(itertools.combinations(items, 2), distances, strict=True)
                judgements += [RawJudgement(path, subject, pair, value) for pair, value in pairs]
        rated = [judgement for judgement in judgements if not math.isnan(judgement.value)]
        gaps = len(judgements) - len(rated)
        passed_over = [f"other or unfinished tasks ({some(left)})"] * bool(left)
        passed_over += [f"{counted(gaps, 'pair')} with no distance"] * bool(gaps)
        return Read("dissimilarities", "Meadows' arrangements", rated, passed_over, [])


class Annotations(StudyReader):
    order = 30

    def fits(self, file: StudyFile) -> bool:
        return len(file.table.columns(["participation", "stim1name"])) == 2

    def read(self, file: StudyFile) -> Read:
        table = file.table
        names, labels = table.columns(f"stim{n}name" for n in "123"), table.columns(["label"])
        ids = table.columns(f"stim{n}id" for n in "123")
        # The label of a choice is the id of the stimulus.
        for line, label in itertools.product(table.lines[1:], labels):
            by_id = {line.cells[a]: line.cells[b] for a, b in zip(ids, names, strict=False)}
            line.cells[label] = by_id.get(line.cells[label], line.cells[label])
        if (
            not file.layout.group
            and len(table.columns("xy")) == 2
            and not any(line.cells[n] for line in table.lines[1:] for n in labels)
        ):
            raise TableError(
                f"{table.name} has positions in parts of an arrangement; download its matrix or its tree"
            )
        log = Log(file, "Meadows' annotations")
        return log.read(log.tasks(labels or table.columns(["choice"]), names))


def _in_arrays(file: StudyFile) -> Iterator[_Task]:
    for variable, [(_, distances), *_] in file.arrays.numbers.items():
        if (found := _RDM.fullmatch(variable)) and distances.ndim == 1:
            end = found[1] or ""
            if items := file.arrays.texts.get(f"stimuli{end}"):
                # A variable's name cannot have the hyphen of a participant's.
                subject = end[1:].replace("_", "-") or _participant(file)
                yield _Task(subject, "", items, distances.tolist())
            elif end:
                raise TableError(
                    f"{os.fspath(file.path)} has no stimuli{end}; choose a matrix with --variable"
                )


def _is_tree(node: Any) -> bool:
    return isinstance(node, dict) and ("tasks" in node or {"task", "stimuli"} <= node.keys())


def _in_tree(file: StudyFile) -> Iterator[_Task]:
    """The root is one person's or has each by name, and theirs is one task or has them all."""
    people = {_participant(file): file.json} if _is_tree(file.json) else file.json
    for subject, own in people.items():
        tasks = own.get("tasks", [own])
        for key, task in tasks.items() if isinstance(tasks, dict) else enumerate(tasks, start=1):
            distances = [
                math.nan if value is None else float(value) for value in task.get("rdm") or ()
            ]
            items = [str(stimulus["name"]) for stimulus in task["stimuli"]] if distances else []
            yield _Task(subject, str(task.get("task", {}).get("name", key)), items, distances)


def _participant(file: StudyFile) -> str:
    return found[1] if (found := _PARTICIPANT.fullmatch(file.stem)) else file.stem
