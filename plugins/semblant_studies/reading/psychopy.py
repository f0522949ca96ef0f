"""The wide CSV file of PsychoPy and Pavlovia: a row for each turn of a loop, or routine outside one."""

import itertools
import re

from semblant.utils.errors import TableError, some
from semblant_studies.reading.file import Read, StudyFile
from semblant_studies.reading.log import Log
from semblant_studies.reading.reader import StudyReader
from semblant_studies.reading.trials import varies
from semblant_studies.vocabulary import CHOICE

_LAYOUT = "a PsychoPy export"
_LOOP = re.compile(r".+\.this(Rep|Trial)?N")
_ANSWER = re.compile(r".+\.(response|keys|clicked_\w+|text)", re.IGNORECASE)


class PsychoPy(StudyReader):
    order = 30

    def fits(self, file: StudyFile) -> bool:
        header = file.table.header
        is_its = file.table.columns(["psychopyversion"]) or any(map(_LOOP.fullmatch, header))
        return bool(is_its and (file.layout.group or any(map(_ANSWER.fullmatch, header))))

    def read(self, file: StudyFile) -> Read:
        table = file.table
        answers = [n for n, name in enumerate(table.header) if _ANSWER.fullmatch(name)]
        starts = table.columns(["date", "expstart"])[:1]
        log = Log(file, _LAYOUT, [line.cells[n] for n in starts for line in table.lines[1:]])
        said = {n: {line.cells[n] for line in table.lines[1:]} - {"", "None"} for n in answers}
        # A key that only ends a routine is the same each time.
        answers = [n for n in answers if len(said[n]) > 1] or answers
        if not any(map(varies, (tasks := log.tasks(answers)).values())):
            tasks = log.tasks([*table.columns([*CHOICE, "rating"]), *answers])
        for line, *_ in () if file.layout.group else itertools.chain(*tasks.values()):
            given = [table.header[n] for n in answers if line.cells[n]]
            if len({heading.rpartition(".")[0] for heading in given}) > 1:
                raise TableError(
                    f"{table.name} has answers in {some(given)}; choose one with --group"
                )
        return log.read(tasks)
