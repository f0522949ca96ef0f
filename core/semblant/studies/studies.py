"""`Collection.studies`: the studies that a collection keeps."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from semblant.base.errors import InputError, TableError, choices, some
from semblant.base.names import Names
from semblant.base.reports import Report, Row, counted
from semblant.base.tables import TableOptions
from semblant.storage.snapshot import Snapshot
from semblant.storage.workspace import Workspace
from semblant.studies import merging, persistence, reading, scales
from semblant.studies.merging import Conflicts
from semblant.studies.reading import Layout, Read, Said
from semblant.studies.study import Kind, Study


@dataclass(frozen=True)
class Imported(Report):
    """What an import read, and how much of that the study did not have."""

    study: str
    kind: Kind
    subjects: int
    items: int
    judgements: int
    added: int
    no_image: list[str]
    layout: str = ""
    passed_over: list[str] = field(default_factory=list)
    """Every row, column and cell that holds something and was not used."""
    assumed: list[str] = field(default_factory=list)
    """Sentences on what was worked out and could be otherwise, such as the raters' scales."""

    def to_json(self) -> Any:
        return dict(vars(self))

    def rows(self) -> list[Row]:
        told = {"passed_over": "; ".join(self.passed_over), "assumed": " ".join(self.assumed)}
        return [vars(self) | {"no_image": len(self.no_image)} | told]

    def tables(self) -> list[list[Row]]:
        in_notes = ("layout", "passed_over", "assumed")
        return [[{name: value for name, value in self.rows()[0].items() if name not in in_notes}]]

    def notes(self) -> list[str]:
        notes = [f"Read as {self.layout}."] if self.layout else []
        if self.passed_over:
            notes.append(f"Passed over: {'; '.join(self.passed_over)}.")
        if self.no_image:
            missing = counted(len(self.no_image), "item has", "items have")
            notes.append(
                f"{missing} no image yet ({some(self.no_image)}); "
                "any that is indexed later will be linked."
            )
        return notes + self.assumed


class StudyList(list[Row], Report):
    def columns(self) -> list[str]:
        return ["name", "kind", "subjects", "items", "no_image", "judgements"]

    def rows(self) -> list[Row]:
        return list(self)

    def notes(self) -> list[str]:
        return [] if self else ["No studies."]


class Studies:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def get(self, name: str, *, only: Sequence[str] = (), without: Sequence[str] = ()) -> Study:
        """The study, or the part of it by some subjects. Items with an image go by their ids."""
        with self._workspace.read() as snapshot:
            return persistence.current(snapshot, name).select(only, without)

    def list(self) -> StudyList:
        with self._workspace.read() as snapshot:
            return listed(snapshot)

    def read(
        self,
        path: str | os.PathLike[str],
        study: str,
        *,
        kind: Kind | None = None,
        subject: str | int | None = None,
        item: str | int | None = None,
        group: str | int | None = None,
        rows: Literal["items", "subjects"] | None = None,
        columns: Literal["groups"] | None = None,
        header: int | None = None,
        worksheet: str | None = None,
        skip: Sequence[str] = (),
        keep: Sequence[str] = (),
        missing: Sequence[str] | None = None,
        decimal: Literal["point", "comma"] | None = None,
        conflicts: Conflicts = "refuse",
        prefix: str = "",
        replace: bool = False,
    ) -> Imported:
        """Import all of a table, or of folders SUBJECT/GROUP/picture, or nothing.

        `subject`, `item` and `group` name a long table's columns, and `rows` says what a wide
        one's rows are; `columns="groups"` is one person's sort. `header` is the number of its row,
        or 0 for none. `skip` names rows and columns to pass over, and `keep` those that only look
        like notes or totals. `missing` replaces the words that mean no judgement, such as NA.

        `conflicts` settles an item that a subject put in two groups. `prefix` goes before each
        subject's name. `replace` drops what these subjects said before.
        """
        if conflicts not in (known := get_args(Conflicts)):
            raise InputError(f"conflicts cannot be {conflicts!r}; {choices(str(conflicts), known)}")
        layout = Layout(
            kind,
            _column(subject),
            _column(item),
            _column(group),
            rows,
            columns,
            _words(skip),
            _words(keep),
            None if missing is None else _words(missing),
            TableOptions(worksheet, header, decimal),
        )

        def source(snapshot: Snapshot, names: Names[int]) -> Read:
            suffixes = self._workspace.reader(snapshot.manifest.decoding).suffixes
            return reading.read(path, layout, snapshot.items, names, suffixes)

        return self._add(study, os.fspath(path), source, conflicts, prefix, replace)

    def add(self, study: Study, *, replace: bool = False) -> Imported:
        """Add judgements that were made in memory, as by `Study.of_sorts`, under their name."""
        if not isinstance(study, Study):
            raise InputError(
                f"a {type(study).__name__} is not a study; make one with Study.of_sorts or Study.of"
            )
        said = [
            Said(study.name, str(s), tuple(map(str, items)), str(v) if study.kind == "sorts" else v)
            for s, *items, v in merging.valued(study)
        ]
        read = Read(study.kind, "", said, [], [])
        return self._add(study.name, study.name, lambda *_: read, "refuse", "", replace)

    def remove(self, name: str, *, subjects: Sequence[str] = ()) -> None:
        """Remove a study, or only some of its subjects. Views that were learned from it stay."""

        def change(snapshot: Snapshot) -> None:
            stored = persistence.require(snapshot, name)
            if subjects:
                persistence.save(
                    snapshot, persistence.load(snapshot, stored).select(without=subjects)
                )
            else:
                persistence.remove(snapshot, stored)

        self._workspace.write(change)

    def _add(
        self,
        name: str,
        origin: str,
        source: Callable[[Snapshot, Names[int]], Read],
        conflicts: Conflicts,
        prefix: str,
        replace: bool,
    ) -> Imported:
        if not name.strip():
            raise InputError("a study needs a name; give one with --study")

        def change(snapshot: Snapshot) -> Imported:
            persistence.attach(snapshot)
            names, stored = snapshot.items.names(), persistence.find(snapshot, name)
            kind, layout, judgements, passed_over, assumed = source(snapshot, names)
            before = persistence.load(snapshot, stored) if stored else Study.of(name, kind, ())
            if before.kind != kind:
                raise TableError(
                    f"{name} holds {before.kind}, and {origin} has {kind}; use another study"
                )
            departed = persistence.departed(snapshot, stored) if stored else set()
            spellings = merging.Spellings(before, names, departed, prefix)
            records, left_out = merging.gather(kind, judgements, spellings, conflicts)
            if not records:
                raise TableError(
                    f"{origin} holds no judgement; give a table with subject, item and group, "
                    "or a folder with SUBJECT/GROUP/picture in it"
                )
            after = merging.merged(before, records, spellings, overwrite=replace)
            persistence.save(snapshot, after)
            persistence.require(snapshot, name).looked_up_to = snapshot.manifest.next_number
            read = Study.of(name, kind, records)
            no_image = [item for item in read.items if spellings.numbers[item] < 0]
            added = len(after.by) - len(before.by)
            if same := [*spellings.taken_as_one]:
                rest = f" and {len(same) - 3:,} more" if len(same) > 3 else ""
                assumed = [*assumed, f"Read {', '.join(same[:3])}{rest}."]
            sizes = len(read.subjects), len(read.items), len(records)
            told = layout, passed_over + left_out, assumed + scales.described(after)
            return Imported(name, kind, *sizes, added, no_image, *told)

        return self._workspace.write(change)


def _column(given: str | int | None) -> str | None:
    return None if given is None else str(given)


def _words(given: Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else [str(word) for word in given]


def listed(snapshot: Snapshot) -> StudyList:
    studies = (persistence.load(snapshot, stored) for stored in snapshot.manifest.studies)
    return StudyList(
        {
            "name": study.name,
            "kind": study.kind,
            "subjects": len(study.subjects),
            "items": len(study.items),
        }
        | {"no_image": int((study.numbers < 0).sum()), "judgements": len(study.by)}
        for study in studies
    )
