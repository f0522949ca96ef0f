"""An experiment's log, with a row for each screen: whose rows they are, and which are judgements.

Those are rewritten as a plain table of sorts, ratings or triplets, and read as that is.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from semblant.utils.errors import TableError, some
from semblant.utils.names import folded
from semblant_studies.reading.file import NoTrialsError, Read, StudyFile
from semblant_studies.reading.long import LongSorts
from semblant_studies.reading.ratings import LongRatings
from semblant_studies.reading.trials import Task, Trial, tasks_in, varies
from semblant_studies.reading.triplets import Triplets
from semblant_studies.vocabulary import ATTRIBUTES, GROUP, SUBJECT, TASK
from semblant_tables import Line, plain_heading

_IDS = ("participation", "prolificpid", "subjectcode", "subjid", "subid", "subj", "pid", "runid")
_NO_JUDGEMENT = re.compile(
    r"practi[cs]e|training|tutorial|attention|(?<![a-z])(catch|check)|consent|instruction|feedback",
    re.IGNORECASE,
)
_FLAG = re.compile(r"(is|in)?(practi[cs]e|attention(check)?|catch|check)(trials?)?")
_TRUE = ("true", "1", "1.0", "yes")
_KINDS = {1: "--kind sorts", 2: "--kind similarities or dissimilarities", 3: "--kind triplets"}


class Log:
    """`sessions` has a value for each row, which differs between people."""

    def __init__(self, file: StudyFile, layout: str, sessions: Sequence[object] = ()) -> None:
        self.file, self._layout = file, layout
        self._subject, self.subjects = _subjects(file, sessions)
        _set_aside(file)

    def tasks(self, answers: Sequence[int], options: Sequence[int] = ()) -> dict[Task, list[Trial]]:
        """As `tasks_in`, but `--group` overrules `answers`."""
        named = self.file.column("group", ())
        return tasks_in(self.file, answers if named is None else [named], options)

    def read(self, tasks: dict[Task, list[Trial]], from_zero: Sequence[int] = ()) -> Read:
        """`from_zero` are the columns in which the program counts buttons from 0."""
        file, table = self.file, self.file.table
        tasks, about = self._meant(tasks), table.columns(ATTRIBUTES)
        rows = [
            Line(
                (line := trial.line).number,
                [self.subjects[line.number], *task.cells(trial, table.header)]
                + [line.cells[n] for n in about],
            )
            for task, trials in tasks.items()
            for trial in trials
        ]
        self._report(tasks, about)
        task, layout = next(iter(tasks)), replace(file.layout, subject=None, item=None, group=None)
        if task.headings[::3] == ("option1", "choice") and len({row.cells[4] for row in rows}) < 3:
            raise TableError(
                f"{table.name} has three items in a trial, and only two answers; name the "
                "reference's column with --item"
            )
        is_button = len(task.slots) == 3 and task.answer in from_zero and "button" in task.plugin
        if is_button and not layout.first_position and all(r.cells[4].isdecimal() for r in rows):
            layout = replace(layout, first_position=0)
        header = ["subject", *task.headings, *(table.header[n] for n in about)]
        lines = [Line(table.lines[0].number, header), *sorted(rows)]
        plain = replace(table, lines=lines, places=[*range(1, len(header) + 1)])
        reader = (LongSorts, LongRatings, Triplets)[len(task.slots) - 1]()
        read = reader.read(file.rewritten(plain, replace(layout, keep=())))
        return read._replace(layout=self._layout)

    def _meant(self, tasks: dict[Task, list[Trial]]) -> dict[Task, list[Trial]]:
        """Those of one kind, plugin and answer. They may have their items in different columns."""
        table, layout = self.file.table, self.file.layout
        if layout.kind:
            size = {"sorts": 1, "triplets": 3}.get(layout.kind, 2)
            tasks = {task: own for task, own in tasks.items() if len(task.slots) == size}
        triplets = {task: own for task, own in tasks.items() if len(task.slots) == 3}
        # One triplet may be a whole study, but one picture or pair is an example.
        if not (tasks := {task: own for task, own in tasks.items() if varies(own)} or triplets):
            raise NoTrialsError(
                f"{table.name} has no trial with both {layout.kind or 'its items'} and an answer; "
                "save the items with each trial, or name the answers' column with --group"
            )
        sizes = sorted({len(task.slots) for task in tasks})
        is_sort = layout.kind or all(task.answer in table.columns(GROUP) for task in tasks)
        if len(sizes) > 1 or (sizes == [1] and not is_sort):
            what = "item, whose answers may be groups" if sizes == [1] else "items"
            raise TableError(
                f"{table.name} has trials of {' and of '.join(map(str, sizes))} {what}; "
                f"give {', or '.join(_KINDS[size] for size in sizes)}"
            )
        if len({(task.plugin, task.answer, task.headings) for task in tasks}) > 1:
            names = dict.fromkeys(task.plugin or table.header[task.answer] for task in tasks)
            raise TableError(
                f"{table.name} has several tasks ({some(names)}); leave out the others with --skip"
            )
        return tasks

    def _report(self, tasks: dict[Task, list[Trial]], about: list[int]) -> None:
        table, first = self.file.table, next(iter(tasks))
        used = {trial.line.number: trial.line for trials in tasks.values() for trial in trials}
        table.pass_over([ln for ln in table.lines[1:] if ln.number not in used], "no judgement")
        items = dict.fromkeys(slot.column for task in tasks for slot in task.slots)
        taken = {self._subject, first.answer, *items, *about}
        if unused := [name for n, name in enumerate(table.header) if name and n not in taken]:
            table.passed_over.append(f"the columns {some(unused, 5)}")
        shown, answer = some(table.header[n] for n in items), table.label(first.answer)
        table.assumed.append(f"The items are in {shown}, and the answer in {answer}.")
        if first.headings[-1] == "odd":
            table.assumed.append("The item that was chosen is the odd one out.")
        for column in table.columns(["task", "phase"]):
            if len(names := dict.fromkeys(line.cells[column] for line in used.values())) > 1:
                table.assumed.append(f"{some(names)} are read as one; --skip leaves one out.")


def _subjects(file: StudyFile, sessions: Sequence[object]) -> tuple[int | None, dict[int, str]]:
    """Their column, and each row's by its number. A name in one row holds for its whole session."""
    table, by_session = file.table, defaultdict(list)
    for place, line in enumerate(table.lines[1:]):
        if line.cells != table.header:
            by_session[sessions[place] if sessions else None].append(line)

    def names(lines: list[Line], column: int | None) -> list[str]:
        cells = ("" if column is None else line.cells[column] for line in lines)
        return ["" if file.layout.is_missing(cell) else cell for cell in cells]

    def unlike_subjects(column: int) -> tuple[bool, ...]:
        """An id is filled in, stays the same in a session, and tells the sessions apart."""
        own = [{*names(lines, column)} - {""} for lines in by_session.values()]
        return not any(own), any(len(ids) > 1 for ids in own), len(set().union(*own)) < 2

    if (column := file.column("subject", ())) is None:
        column = min(table.columns([*SUBJECT, *_IDS]), key=unlike_subjects, default=None)
    subjects = {}
    for count, lines in enumerate(by_session.values(), start=1):
        own = names(lines, column)
        name = next(filter(None, own), f"{file.stem} {count}" if len(by_session) > 1 else file.stem)
        for line, cell in zip(lines, own, strict=True):
            subjects[line.number] = name = cell or name
    return column, subjects


def _set_aside(file: StudyFile) -> None:
    """Take out the rows that are marked as practice, attention checks and the like."""
    table, kept = file.table, set(map(folded, file.layout.keep))
    tasks, words = table.columns(TASK), [*map(plain_heading, table.header)]
    flags = [n for n, word in enumerate(words) if _FLAG.fullmatch(word)]
    # The rows of one of PsychoPy's loops are those in which it counts.
    loops = [n for n, word in enumerate(words) if word.endswith("thisn")]
    marked, headings = defaultdict(list), set(table.header)
    for line in table.lines[1:]:
        marks = [line.cells[n] for n in tasks]
        marks += [table.header[n].removesuffix(".thisN") for n in loops if line.cells[n]]
        marks = [mark for mark in marks if _NO_JUDGEMENT.search(mark)]
        marks += [table.header[n] for n in flags if line.cells[n].lower() in _TRUE]
        if line.cells == table.header:
            marked["the header again"].append(line)
        elif 2 * len(headings.intersection(line.cells)) > len(headings):
            table.fail(line, "it is another header; import a folder with a file for each person")
        elif marks:
            marked[marks[0]].append(line)
    if unknown := kept - set(map(folded, marked)):
        raise TableError(f"{table.name} has no task {some(unknown)} to keep; check --keep")
    aside = {mark: lines for mark, lines in marked.items() if folded(mark) not in kept}
    for mark, lines in aside.items():
        table.pass_over(lines, mark)
    table.drop(lines=[line for lines in aside.values() for line in lines])
