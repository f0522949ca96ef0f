"""jsPsych's data, as CSV or JSON: a record for each trial, of any plugin."""

import itertools
import math
import re

from semblant.utils.errors import TableError
from semblant_studies.reading.file import RawJudgement, Read, StudyFile
from semblant_studies.reading.log import Log
from semblant_studies.reading.reader import StudyReader
from semblant_studies.reading.trials import parsed, texts_in, varies
from semblant_studies.study import RATED
from semblant_studies.vocabulary import FAR, GROUP, ODD, RATINGS
from semblant_tables import MAX_CELLS, Line, Table, is_number, plain_heading

_LAYOUT = "a jsPsych export"
_CHOSEN = re.compile(r"(chosen|selected).*|choice|winner|near")
_RESPONSES = ("response", "responses", "simscore", "buttonpressed", "keypress")
# Before version 7, a key was saved as its code.
_KEYS = {"37": "left", "39": "right"} | {str(code): chr(code).lower() for code in range(48, 91)}


class JsPsych(StudyReader):
    order = 30

    def fits(self, file: StudyFile) -> bool:
        table, columns = file.table, file.table.columns
        if len(columns(["stimulus", "choices", "response"])) == 3:
            return True
        # A table that was tidied has a judgement in each row, and is read as any other.
        is_tidy = not columns([*_RESPONSES, "finallocations"]) and all(
            all(line.cells) for line in table.lines
        )
        if is_tidy and (columns([*GROUP, *FAR, *ODD]) or file.pair()):
            return False
        return bool(columns(["trialtype"]) and columns(["trialindex", "timeelapsed"]))

    def read(self, file: StudyFile) -> Read:
        table, layout = file.table, file.layout
        responses, choices = table.columns(_RESPONSES), table.columns(["choices"])[:1]
        chosen = [
            n for n, name in enumerate(table.header) if _CHOSEN.fullmatch(plain_heading(name))
        ]
        log = Log(file, _LAYOUT, _sessions(table))
        _name_answers(file, responses, choices)
        tasks = log.tasks([*chosen, *responses], choices)
        has_trials = any(map(varies, tasks.values()))
        for places in () if layout.group else table.columns(["finallocations"]):
            if any(line.cells[places] for line in table.lines[1:]):
                if layout.kind is None and has_trials:
                    raise TableError(
                        f"{table.name} has free sorts and other trials; give --kind "
                        "dissimilarities for the free sorts, or the others' --kind"
                    )
                if layout.kind == "dissimilarities" or not has_trials:
                    return _free_sorts(log, places)
        may_be_sorts = layout.kind == "sorts" or not (layout.kind or has_trials)
        if may_be_sorts and (sorts := _piles(log, responses)):
            return file.read("sorts", _LAYOUT, sorts)
        if not has_trials and (own := table.columns([*ODD, *RATINGS, *GROUP])):
            tasks = log.tasks([*chosen, *responses, *own], choices)
        return log.read(tasks, from_zero=responses)


def _sessions(table: Table) -> list[int]:
    """The count of trials starts anew with each person."""
    sessions, session, last = [], 0, -1
    for column, line in itertools.product(
        table.columns(["trialindex", "timeelapsed"])[:1], table.lines[1:]
    ):
        if line.cells[column].isdecimal():
            session += int(line.cells[column]) <= last
            last = int(line.cells[column])
        sessions.append(session)
    return sessions


def _name_answers(file: StudyFile, responses: list[int], choices: list[int]) -> None:
    """Put a key in place of its code, and a button's label in place of its position from 0."""
    table = file.table
    plugins, codes = table.columns(["trialtype"]), table.columns(["keypress"])
    for line, column in itertools.product(table.lines[1:], responses):
        cell, buttons = line.cells[column], texts_in(line.cells[choices[0]]) if choices else []
        if column in codes:
            line.cells[column] = _KEYS.get(cell, cell)
        elif (
            any("button" in line.cells[n] for n in plugins)
            and cell.isdecimal()
            and int(cell) < len(buttons)
        ):
            label = buttons[int(cell)]
            if file.layout.kind == "sorts" or (file.layout.kind in RATED and is_number(label)):
                line.cells[column] = label


def _piles(log: Log, responses: list[int]) -> list[RawJudgement]:
    """Those of a plugin that saves a whole sort as its answer: a list of pictures for each group."""
    file, judgements, others = log.file, [], []
    named = file.column("group", ())
    for line in file.table.lines[1:]:
        own = [
            file.judgement(line, log.subjects[line.number], [item], group)
            for column in (responses if named is None else [named])
            for group, items in _groups(file, line.cells[column]).items()
            for item in items
        ]
        judgements += own
        others += [line] * (not own)
    if judgements:
        file.layout.allow("sorts in one cell", "sorts", "subject", "group", "skip", "keep")
        file.table.pass_over(others, "no sort")
    return judgements


def _groups(file: StudyFile, cell: str) -> dict[str, list[str]]:
    if isinstance(groups := parsed(cell), list):
        groups = {str(n): items for n, items in enumerate(groups, start=1)}
    is_sort = isinstance(groups, dict) and all(
        isinstance(items, list) and all(file.is_image(str(item)) for item in items)
        for items in groups.values()
    )
    return groups if is_sort else {}


def _free_sorts(log: Log, column: int) -> Read:
    """The plugin records no groups, but where each picture was left."""
    file, table = log.file, log.file.table
    file.layout.allow(
        "a free sort, which gives distances", "dissimilarities", "subject", "skip", "keep"
    )
    sorts = [(line, _places(table, line, column)) for line in table.lines[1:] if line.cells[column]]
    if sum(len(places) ** 2 for _, places in sorts) > MAX_CELLS:
        raise TableError(f"{table.name} has over {MAX_CELLS:,} distances; split it into parts")
    judgements: list[RawJudgement] = [
        file.judgement(line, log.subjects[line.number], (a, b), math.dist(places[a], places[b]))
        for line, places in sorts
        for a, b in itertools.combinations(sorted(places), 2)
    ]
    table.pass_over([line for line in table.lines[1:] if not line.cells[column]], "no free sort")
    table.assumed.append("A pair's dissimilarity is the distance between its pictures, in pixels.")
    return file.read("dissimilarities", _LAYOUT, judgements)


def _places(table: Table, line: Line, column: int) -> dict[str, tuple[float, float]]:
    try:
        return {p["src"]: (float(p["x"]), float(p["y"])) for p in parsed(line.cells[column])}
    except (TypeError, KeyError, ValueError):
        table.fail(line, "its final_locations are no list of src, x and y; export it again")
