"""`Collection.studies`: the studies that a collection keeps."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from semblant.errors import InputError, TableError, some
from semblant.names import Names
from semblant.reports import Report, Row, counted
from semblant.storage.contents import Contents
from semblant.studies import keeping, merging, sources
from semblant.studies.merging import Conflicts
from semblant.studies.sources import Layout, Said
from semblant.studies.study import Kind, Study
from semblant.workspace import Workspace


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

    def to_json(self) -> Any:
        return dict(vars(self))

    def rows(self) -> list[Row]:
        return [vars(self) | {"no_image": len(self.no_image)}]

    def notes(self) -> list[str]:
        if not self.no_image:
            return []
        missing = counted(len(self.no_image), "item has", "items have")
        return [
            f"{missing} no image yet ({some(self.no_image)}); any that is indexed later will be linked."
        ]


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
        with self._workspace.read() as contents:
            return keeping.current(contents, name).select(only, without)

    def list(self) -> StudyList:
        with self._workspace.read() as contents:
            return listed(contents)

    def read(
        self,
        path: str | os.PathLike[str],
        study: str,
        *,
        kind: Kind | None = None,
        subject: str | None = None,
        item: str | None = None,
        group: str | None = None,
        rows: Literal["items", "subjects"] | None = None,
        conflicts: Conflicts = "refuse",
        prefix: str = "",
        replace: bool = False,
    ) -> Imported:
        """Import all of a table, or of folders SUBJECT/GROUP/picture, or nothing.

        `subject`, `item` and `group` name a long table's columns, and `rows` says what a wide
        one's rows are. `conflicts` settles an item that a subject put in two groups. `prefix` goes
        before each subject's name. `replace` drops what these subjects said before.
        """
        layout = Layout(kind, subject, item, group, rows)

        def source(contents: Contents, names: Names[int]) -> tuple[Kind, Iterable[Said]]:
            suffixes = self._workspace.reader(contents.manifest.decoding).suffixes
            return sources.read(path, layout, contents.items, names, suffixes)

        return self._add(study, os.fspath(path), source, conflicts, prefix, replace)

    def add(self, study: Study, *, replace: bool = False) -> Imported:
        """Add judgements that were made in memory, as by `Study.of_sorts`, under their name."""
        width = study.about.shape[1]
        said = [Said(study.name, s, tuple(rest[:width]), rest[-1]) for s, *rest in study.records()]
        return self._add(
            study.name, study.name, lambda *_: (study.kind, said), "refuse", "", replace
        )

    def remove(self, name: str, *, subjects: Sequence[str] = ()) -> None:
        """Remove a study, or only some of its subjects. Views that were learned from it stay."""

        def change(contents: Contents) -> None:
            stored = keeping.require(contents, name)
            if subjects:
                keeping.save(contents, keeping.load(contents, stored).select(without=subjects))
            else:
                keeping.remove(contents, stored)

        self._workspace.write(change)

    def _add(
        self,
        name: str,
        origin: str,
        source: Callable[[Contents, Names[int]], tuple[Kind, Iterable[Said]]],
        conflicts: Conflicts,
        prefix: str,
        replace: bool,
    ) -> Imported:
        if not name.strip():
            raise InputError("a study needs a name; give one with --study")

        def change(contents: Contents) -> Imported:
            keeping.attach(contents)
            names, stored = Names.of_items(contents.items), keeping.find(contents, name)
            kind, judgements = source(contents, names)
            before = keeping.load(contents, stored) if stored else Study.of(name, kind, ())
            if before.kind != kind:
                raise TableError(
                    f"{name} holds {before.kind}, and {origin} has {kind}; use another study"
                )
            spellings = merging.Spellings(before, names, prefix)
            records = merging.gather(kind, judgements, spellings, conflicts)
            if not records:
                raise TableError(
                    f"{origin} holds no judgement; give a table with subject, item and group, "
                    "or a folder with SUBJECT/GROUP/picture in it"
                )
            after = merging.merged(before, records, spellings, overwrite=replace)
            keeping.save(contents, after)
            keeping.require(contents, name).looked_up_to = contents.manifest.next_number
            read = Study.of(name, kind, records)
            no_image = [item for item in read.items if spellings.numbers[item] < 0]
            added = len(after.by) - len(before.by)
            return Imported(
                name, kind, len(read.subjects), len(read.items), len(records), added, no_image
            )

        return self._workspace.write(change)


def listed(contents: Contents) -> StudyList:
    studies = (keeping.load(contents, stored) for stored in contents.manifest.studies)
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
