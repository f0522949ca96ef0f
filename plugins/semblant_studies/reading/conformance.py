"""The rules for a study reader."""

import contextlib
import copy
import tempfile
from pathlib import Path

import semblant
from semblant.testing import Trial, require, rule
from semblant.utils.errors import TableError
from semblant_studies.reading.file import Layout, StudyFile
from semblant_studies.reading.reader import StudyReader

_PLAIN = b"subject,item,group\nann,a.png,x\nann,b.png,x\nbo,a.png,y\nbo,b.png,z\n"
_OTHERS = {"empty.csv": b"subject,item,group\n", "other.json": b'{"a": [1]}', "none.json": b"[]"}


def check(trial: Trial[StudyReader]) -> None:
    reader = trial.component
    with (
        tempfile.TemporaryDirectory() as scratch,
        semblant.open(":memory:", registry=trial.registry) as collection,
        collection.snapshot() as snapshot,
    ):

        def opened(name: str, content: bytes) -> StudyFile:
            (path := Path(scratch, name)).write_bytes(content)
            return StudyFile(path, Layout(), snapshot, snapshot.items.names())

        with rule("it leaves a plain table as it is to the others", "let `fits` know its layout"):
            lines = copy.deepcopy((plain := opened("plain.csv", _PLAIN)).table.lines)
            require(not reader.takes(plain) or reader.order >= 80, "it took a table of sorts")
            require(plain.table.lines == lines, "`fits` changed the table")
        given = [Path(file) for file in trial.files if not isinstance(file, bytes)]
        own = {path.name: path.read_bytes() for path in given}
        for name, content in own.items():
            with rule("it reads its files, and alike each time", "mend `fits` or `read`", on=name):
                require(reader.takes(opened(name, content)), "it does not fit")
                first, again = (reader.checked_read(opened(name, content)) for _ in range(2))
                require(first.judgements, "it gave no judgement")
                require(first == again, "it gave two results")
        cut = {f"half of {name}": content[: len(content) // 2] for name, content in own.items()}
        for name, content in (_OTHERS | cut).items():
            with (
                rule("bad input is a TableError", "check what the file holds", on=name),
                contextlib.suppress(TableError),
            ):
                if reader.takes(file := opened(name, content)):
                    reader.checked_read(file)
