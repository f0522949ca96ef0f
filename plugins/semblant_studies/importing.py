"""Adding judgements to a stored study, in one transaction."""

import dataclasses
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from semblant import CollectionSnapshot
from semblant.utils.errors import InputError, TableError, some
from semblant.utils.names import Id, Names, folded, with_stray_marks
from semblant.utils.reports import Report, Row, counted
from semblant_studies import merging, persistence, roster, scales
from semblant_studies.merging import Conflicts
from semblant_studies.persistence import Outline
from semblant_studies.reading import RawJudgement, Read
from semblant_studies.study import MAX_CELLS, Kind, Study
from semblant_studies.subjects import Subject, names_in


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
    attributes: list[str] = field(default_factory=list)
    """The columns that were kept as attributes of the subjects."""

    def to_json(self) -> Any:
        return dict(vars(self))

    def rows(self) -> list[Row]:
        told = {"passed_over": "; ".join(self.passed_over), "assumed": " ".join(self.assumed)}
        return [vars(self) | {"no_image": len(self.no_image)} | told]

    def tables(self) -> list[list[Row]]:
        in_notes = ("layout", "passed_over", "assumed", "attributes")
        return [[{name: value for name, value in self.rows()[0].items() if name not in in_notes}]]

    def notes(self) -> list[str]:
        notes = [f"Read as {self.layout}."] if self.layout else []
        if self.attributes:
            notes.append(f"Kept as attributes of the subjects: {some(self.attributes, 8)}.")
        if self.passed_over:
            notes.append(f"Passed over: {'; '.join(self.passed_over)}.")
        if self.no_image:
            missing = counted(len(self.no_image), "item has", "items have")
            notes.append(
                f"{missing} no image yet ({some(self.no_image)}); "
                "any that is indexed later will be linked."
            )
        return notes + self.assumed


def add(
    snapshot: CollectionSnapshot,
    name: str,
    origin: str,
    source: Callable[[Names[int]], Read],
    conflicts: Conflicts = "refuse",
    prefix: str = "",
    *,
    replace: bool,
) -> Imported:
    if not name.strip():
        raise InputError("a study needs a name; give one with --study")
    names, stored = snapshot.items.names(), persistence.find(snapshot, name)
    kind, layout, judgements, passed_over, assumed, attributes, _ = source(names)
    before = persistence.load(snapshot, stored) if stored else Study.of(name, kind, ())
    if before.kind != kind:
        raise TableError(f"{name} holds {before.kind}, and {origin} has {kind}; use another study")
    departed = persistence.departed(snapshot, stored) if stored else set()
    spellings = merging.Spellings(before, names, departed, prefix)
    records, left_out = merging.gather(kind, judgements, spellings, conflicts)
    if not records:
        raise TableError(
            f"{origin} holds no judgement{''.join(f', only {what}' for what in left_out)}; "
            "give a table with subject, item and group, or a folder with SUBJECT/GROUP/picture in it"
        )
    after = merging.merged(before, records, spellings, overwrite=replace)
    after.check_size()
    persistence.save(snapshot, after)
    stored = persistence.require(snapshot, name)
    read = Study.of(name, kind, records)
    described = {spellings.subject(who): own for who, own in attributes.items()}
    described = {who: described[who] for who in read.subjects if who in described}
    roster.describe(snapshot, name, described, overwrite=replace)
    no_image = [item for item in read.items if spellings.numbers[item] < 0]
    added = len(after.by) - len(before.by)
    if same := [*spellings.taken_as_one]:
        rest = f" and {len(same) - 3:,} more" if len(same) > 3 else ""
        assumed = [*assumed, f"Read {', '.join(same[:3])}{rest}."]
    if strays := with_stray_marks(after.subjects):
        assumed = [
            *assumed,
            f"{some(strays)} is another subject, by its last mark; delete a stray one.",
        ]
    sizes = len(read.subjects), len(read.items), len(records)
    if after.has_ratings:
        assumed = assumed + scales.described(persistence.chosen(snapshot, stored, everyone=True))
    told = layout, passed_over + left_out, assumed
    return Imported(name, kind, *sizes, added, no_image, *told, names_in(described.values()))


def add_study(snapshot: CollectionSnapshot, study: Study, *, replace: bool) -> Imported:
    attributes = {str(subject): own for subject, own in study.attributes.items()}
    read = Read(study.kind, "", _said(study), [], [], attributes)
    return add(snapshot, study.name, study.name, lambda _: read, replace=replace)


def submit(snapshot: CollectionSnapshot, study: Study, key: str) -> str:
    stored, [wanted] = persistence.find(snapshot, study.name), study.subjects
    names = itertools.chain([str(wanted)], (f"{wanted} ({n})" for n in itertools.count(2)))
    outline = stored and persistence.outline(snapshot, stored, key)
    if outline:
        name = next(name for name in names if not persistence.has_name(snapshot, study.name, name))
    else:
        others = persistence.subjects(snapshot, stored) if stored else ()
        taken = {folded(subject.name) for subject in others}
        free = next(name for name in names if folded(name) not in taken)
        name = next((subject.name for subject in others if subject.key == key), free)
    attributes = study.attributes.get(wanted, {})
    study = dataclasses.replace(study, subjects=[name], attributes={name: attributes})
    if outline and (own := _in_outline(snapshot, study, outline)):
        persistence.append(snapshot, own, Subject(name, key=key).having(attributes, {}))
    else:
        add_study(snapshot, study, replace=True)
        roster.change(snapshot, study.name, [name], lambda own: dataclasses.replace(own, key=key))
    return name


def _in_outline(snapshot: CollectionSnapshot, study: Study, outline: Outline) -> Study | None:
    """With its items as the stored study names them. None if `add` has to refuse it."""
    ids = [(snapshot.items.with_id(str(item), exact=True), str(item)) for item in study.items]
    known = [(number, item, None) for number, item in ids if number is not None]
    names = Names(known) if len(known) == len(ids) else snapshot.items.names()
    spellings = merging.Spellings(outline.study, names, outline.departed, "")
    records, _ = merging.gather(study.kind, _said(study), spellings, "refuse")
    is_too_large = (
        study.kind == "sorts" and (outline.subjects + 1) * len(spellings.numbers) > MAX_CELLS
    )
    if not records or study.kind != outline.study.kind or is_too_large:
        return None
    return merging.merged(outline.study, records, spellings, overwrite=True)


def _said(study: Study) -> list[RawJudgement]:
    return [
        RawJudgement(
            study.name, str(s), tuple(map(_name, items)), str(v) if study.kind == "sorts" else v
        )
        for s, *items, v in merging.valued(study)
    ]


def _name(item: object) -> str:
    return item if isinstance(item, Id) else str(item)
