"""Changing what a stored study keeps about its subjects."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from semblant import CollectionSnapshot
from semblant.utils.errors import TableError
from semblant.utils.names import folded
from semblant_studies import persistence
from semblant_studies.subjects import Subject, names_in


def change(
    snapshot: CollectionSnapshot,
    study: str,
    names: Sequence[str],
    changed: Callable[[Subject], Subject],
) -> None:
    stored = persistence.require(snapshot, study)
    subjects = persistence.subjects(snapshot, stored)
    for place in persistence.load(snapshot, stored).places_of(names):
        subjects[place] = changed(subjects[place])
    persistence.save_subjects(snapshot, stored, subjects)


def leave_out(
    snapshot: CollectionSnapshot, study: str, names: Sequence[str], left_out: bool
) -> None:
    change(snapshot, study, names, lambda subject: replace(subject, left_out=left_out))


def describe(
    snapshot: CollectionSnapshot,
    study: str,
    attributes: Mapping[str, Mapping[str, object]],
    *,
    overwrite: bool,
) -> None:
    known = persistence.subjects(snapshot, persistence.require(snapshot, study))
    spellings = {folded(name): name for name in names_in(s.attributes for s in known)}
    given = {folded(subject): own for subject, own in attributes.items()}

    def described(subject: Subject) -> Subject:
        new = subject.having(given[folded(subject.name)], spellings)
        for name, old in () if overwrite else subject.attributes.items():
            if folded(value := new.attributes.get(name, "")) != folded(old):
                raise TableError(
                    f"in {study}, the {name} of {subject.name} is {old!r}, not {value!r}; "
                    "give --replace to correct it, or --prefix if this is another person"
                )
        return new

    change(snapshot, study, [*attributes], described)
