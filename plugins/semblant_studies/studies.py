"""`Collection.studies`: the studies that a collection keeps."""

import functools
import logging
import os
from collections.abc import Mapping, Sequence
from typing import Literal, get_args

from semblant import Collection, CollectionSnapshot
from semblant.utils.arguments import PathLike
from semblant.utils.errors import InputError, TableError, choices, some
from semblant.utils.names import folded
from semblant.utils.reports import Report, Row
from semblant_studies import importing, persistence, reading, roster
from semblant_studies.importing import Imported
from semblant_studies.learning import provenance
from semblant_studies.merging import Conflicts
from semblant_studies.reading import Layout
from semblant_studies.reading import attributes as attribute_tables
from semblant_studies.study import Kind, Study
from semblant_studies.subjects import Subjects
from semblant_tables import TableOptions

log = logging.getLogger("semblant.studies")


class StudyList(list[Row], Report):
    def columns(self) -> list[str]:
        return [
            "name",
            "kind",
            "subjects",
            "items",
            "no_image",
            "judgements",
            "left_out",
            "out_of_date",
        ]

    def rows(self) -> list[Row]:
        return list(self)

    def notes(self) -> list[str]:
        if any(row["out_of_date"] for row in self):
            return [
                "A view is out of date when its study has changed; `learn --replace` renews it."
            ]
        return [] if self else ["No studies."]


class Studies:
    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    def __contains__(self, name: object) -> bool:
        with self._collection.snapshot() as snapshot:
            return isinstance(name, str) and persistence.find(snapshot, name) is not None

    def get(
        self,
        name: str,
        *,
        only: Sequence[str] = (),
        without: Sequence[str] = (),
        who: str | None = None,
        everyone: bool = False,
    ) -> Study:
        """The study, or the part of it by some subjects. Items with an image go by their ids.

        `who` is a filter of attributes. Subjects who are left out are in it only if `only` names
        them, or with `everyone`.
        """
        with self._collection.snapshot() as snapshot:
            study = persistence.current(snapshot, name, only=only, everyone=everyone)
            if without:
                known = persistence.load(snapshot, persistence.require(snapshot, name))
                named = {known.subjects[place] for place in known.places_of(without)}
                without = [subject for subject in study.subjects if subject in named]
        return study.select((), without, who)

    def subjects(self, name: str) -> Subjects:
        """Everyone in a study, with their attributes and whether they are left out."""
        with self._collection.snapshot() as snapshot:
            return persistence.subjects(snapshot, persistence.require(snapshot, name))

    def leave_out(self, name: str, subjects: Sequence[str]) -> None:
        """Keep these subjects' judgements, but out of every use of the study until `take_back`."""
        self._collection.write(lambda s: roster.leave_out(s, name, _words(subjects), True))

    def take_back(self, name: str, subjects: Sequence[str]) -> None:
        self._collection.write(lambda s: roster.leave_out(s, name, _words(subjects), False))

    def set_attributes(self, name: str, attributes: Mapping[str, Mapping[str, object]]) -> None:
        """By subject and then by name. A value is kept as text, and None unsets one."""
        self._collection.write(lambda s: roster.describe(s, name, attributes, overwrite=True))

    def read_attributes(self, path: PathLike, name: str, *, subject: str | None = None) -> None:
        """Set attributes from a table with a row for each subject, named in the column `subject`.

        The rows of anyone who is not in the study are passed over, with a warning.
        """
        table = attribute_tables.read(path, subject)
        known = {folded(own.name) for own in self.subjects(name)}
        strangers = [who for who in table if folded(who) not in known]
        if len(strangers) == len(table):
            raise TableError(
                f"{os.fspath(path)} has none of the subjects of {name}; say which column names "
                "them with --subject"
            )
        if strangers:
            log.warning("passed over %s, whom %s does not have", some(strangers), name)
        self.set_attributes(name, {who: table[who] for who in table if folded(who) in known})

    def learned(self, name: str) -> Sequence[Row]:
        """Each `view` that was learned from a study, and whether it is `out_of_date`.

        It is if judgements have come, gone or been left out since, and None if that is not known.
        """
        with self._collection.snapshot() as snapshot:
            found = provenance.out_of_date(snapshot, persistence.require(snapshot, name))
        return [{"view": view, "out_of_date": is_old} for view, is_old in found.items()]

    def list(self) -> StudyList:
        with self._collection.snapshot() as snapshot:
            return listed(snapshot)

    def read(
        self,
        path: PathLike,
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
        attributes: Sequence[str] = (),
        items: PathLike | None = None,
        variable: str | None = None,
        first_position: int | None = None,
    ) -> Imported:
        """Import all of a table, a .mat or .npy file, or a folder, or nothing.

        A folder has a file for each subject, or else SUBJECT/GROUP/picture.

        `subject`, `item` and `group` name a long table's columns, and `rows` says what a wide
        one's rows are; `columns="groups"` is one person's sort. `header` is the number of its row,
        or 0 for none. `skip` names rows and columns to pass over, and `keep` those that only look
        like notes or totals. `missing` replaces the words that mean no judgement, such as NA.
        `attributes` names the columns that are about the subjects, where that is not plain.
        `first_position` is 0 or 1 if a triplet's answer is a position.

        For a matrix with no names, `items` is a file that lists them, or the folder of its
        pictures. `variable` chooses among those of a file.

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
            _words(attributes),
            items,
            variable,
            first_position,
        )

        def change(snapshot: CollectionSnapshot) -> Imported:
            source = functools.partial(reading.read, path, layout, snapshot)
            return importing.add(
                snapshot, study, os.fspath(path), source, conflicts, prefix, replace=replace
            )

        return self._collection.write(change)

    def add(self, study: Study, *, replace: bool = False) -> Imported:
        """Add judgements that were made in memory, as by `Study.of_sorts`, under their name."""
        _check_study(study)
        return self._collection.write(lambda s: importing.add_study(s, study, replace=replace))

    def submit(self, study: Study, key: str) -> str:
        """Add one participant's judgements, and give the name that the study knows them by.

        `key` stands for that participant: given again, it replaces what they submitted before.
        If their name is someone else's they get a free one, so no one is ever overwritten.
        """
        _check_study(study)
        if len(study.subjects) != 1 or not (key and isinstance(key, str)):
            raise InputError("a submission is one subject's, with a key; give each their own")
        return self._collection.write(lambda snapshot: importing.submit(snapshot, study, key))

    def remove(self, name: str, *, subjects: Sequence[str] = ()) -> None:
        """Remove a study, or only some of its subjects. Views that were learned from it stay."""

        def change(snapshot: CollectionSnapshot) -> None:
            stored = persistence.require(snapshot, name)
            if not subjects:
                return persistence.remove(snapshot, stored)
            persistence.save(snapshot, persistence.load(snapshot, stored).select(without=subjects))
            # Their attributes go with them, and are not there for another of the same name.
            return persistence.save_subjects(
                snapshot, stored, persistence.subjects(snapshot, stored)
            )

        self._collection.write(change)


def _check_study(study: object) -> None:
    if not isinstance(study, Study):
        raise InputError(
            f"a {type(study).__name__} is not a study; make one with Study.of_sorts or Study.of"
        )


def _column(given: str | int | None) -> str | None:
    return None if given is None else str(given)


def _words(given: Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else [str(word) for word in given]


def listed(snapshot: CollectionSnapshot) -> StudyList:
    return StudyList(_summary(snapshot, stored) for stored in persistence.listed(snapshot))


def _summary(snapshot: CollectionSnapshot, stored: persistence.StoredStudy) -> Row:
    study, views = persistence.load(snapshot, stored), provenance.out_of_date(snapshot, stored)
    return {
        "name": study.name,
        "kind": study.kind,
        "subjects": len(study.subjects),
        "items": len(study.items),
        "no_image": int((study.numbers < 0).sum()),
        "judgements": len(study.by),
        "left_out": sum(subject.left_out for subject in persistence.subjects(snapshot, stored)),
        "out_of_date": [view for view, is_old in views.items() if is_old],
    }
