"""Adding judgements to a stored study, in one transaction."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from semblant import CollectionSnapshot
from semblant.utils.errors import InputError, TableError, some
from semblant.utils.names import Id, Names, folded
from semblant.utils.reports import Report, Row, counted
from semblant_studies import merging, persistence, roster, scales
from semblant_studies.merging import Conflicts
from semblant_studies.reading import RawJudgement, Read
from semblant_studies.study import Kind, Study
from semblant_studies.subjects import names_in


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
    if strays := _with_stray_marks(after.subjects):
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
    said = [
        RawJudgement(
            study.name, str(s), tuple(map(_name, items)), str(v) if study.kind == "sorts" else v
        )
        for s, *items, v in merging.valued(study)
    ]
    attributes = {str(subject): own for subject, own in study.attributes.items()}
    read = Read(study.kind, "", said, [], [], attributes)
    return add(snapshot, study.name, study.name, lambda _: read, replace=replace)


def submit(snapshot: CollectionSnapshot, study: Study, key: str) -> str:
    stored = persistence.find(snapshot, study.name)
    others = persistence.subjects(snapshot, stored) if stored else ()
    [wanted], taken = study.subjects, {folded(subject.name) for subject in others}
    names = itertools.chain([str(wanted)], (f"{wanted} ({n})" for n in itertools.count(2)))
    free = next(name for name in names if folded(name) not in taken)
    name = next((subject.name for subject in others if subject.key == key), free)
    attributes = {name: study.attributes.get(wanted, {})}
    add_study(
        snapshot, dataclasses.replace(study, subjects=[name], attributes=attributes), replace=True
    )
    roster.change(snapshot, study.name, [name], lambda own: dataclasses.replace(own, key=key))
    return name


def _with_stray_marks(names: Sequence[str]) -> list[str]:
    known = set(map(folded, names))
    return [name for name in names if name[-1:] in ".,;" and folded(name[:-1]) in known]


def _name(item: object) -> str:
    return item if isinstance(item, Id) else str(item)
