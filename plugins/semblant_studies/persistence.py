"""Studies in the store. Each is a record, a set of arrays, and links to the pictures judged."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from semblant import CollectionSnapshot, Fault, Links
from semblant.utils.arrays import Array
from semblant.utils.digests import digest_of
from semblant.utils.errors import InputError, StoreError, choices
from semblant_studies.study import Kind, Study
from semblant_studies.subjects import Subject, Subjects

Versions: TypeAlias = dict[str, list[str]]
"""A link for each content of a picture that was judged. A later one has those who first saw it."""

REVISION = "revision"
"""In a learned view's state, the `revision` of its study at the time."""
NO_IMAGE = " (no image)"

_STUDIES, _SUBJECTS = "studies", "studies/subjects"


class StoredStudy(NamedTuple):
    name: str
    kind: Kind
    order: int


def listed(snapshot: CollectionSnapshot) -> list[StoredStudy]:
    found = (StoredStudy(name, **own) for name, own in snapshot.records(_STUDIES).items())
    return sorted(found, key=lambda stored: stored.order)


def find(snapshot: CollectionSnapshot, name: str) -> StoredStudy | None:
    return next((stored for stored in listed(snapshot) if stored.name == name), None)


def require(snapshot: CollectionSnapshot, name: str) -> StoredStudy:
    if stored := find(snapshot, name):
        return stored
    names = [stored.name for stored in listed(snapshot)]
    remedy = choices(name, names) if names else "add one with `semblant sorts import`"
    raise InputError(f"the collection has no study {name!r}; {remedy}")


def load(snapshot: CollectionSnapshot, stored: StoredStudy) -> Study:
    """With its items as they were first named. One whose image has gone has the number -1."""
    return _resolved(snapshot, stored, _links(snapshot, stored.name))[0]


def subjects(snapshot: CollectionSnapshot, stored: StoredStudy) -> Subjects:
    study, told = _unpacked(snapshot, stored)[0], snapshot.records(_SUBJECTS).get(stored.name, {})
    counts = zip(study.subjects, np.bincount(study.by).tolist(), strict=True)
    return Subjects(Subject(name, count, *told.get(name, ())) for name, count in counts)


def save_subjects(
    snapshot: CollectionSnapshot, stored: StoredStudy, own: Iterable[Subject]
) -> None:
    snapshot.records(_SUBJECTS)[stored.name] = {
        s.name: [s.left_out, s.attributes, s.key] for s in own
    }


def chosen(
    snapshot: CollectionSnapshot,
    stored: StoredStudy,
    *,
    only: Sequence[str] = (),
    everyone: bool = False,
) -> Study:
    """As `load`, with attributes, and without those who are left out unless they are asked for."""
    own = subjects(snapshot, stored)
    attributes = {subject.name: subject.attributes for subject in own if subject.attributes}
    study = replace(load(snapshot, stored), attributes=attributes)
    absent = np.array([subject.left_out for subject in own])
    if only or everyone or not absent.any():
        return study.select(only)
    names = [subject.name for subject in own if subject.left_out]
    return replace(study.keeping(~absent[study.by]), left_out=names)


def revision(snapshot: CollectionSnapshot, stored: StoredStudy) -> Array:
    """A digest of all that a view could now be learned from."""
    study = chosen(snapshot, stored)
    records = study.among(study.numbers >= 0).records()
    return np.frombuffer(digest_of("\n".join(sorted(map(repr, records)))), dtype=np.uint8)


def out_of_date(snapshot: CollectionSnapshot, stored: StoredStudy) -> dict[str, bool | None]:
    """For each view that was learned from the study. None if the view does not record that."""
    learned = [view for view in snapshot.manifest.visible_views if view.origin == "learned"]
    then = {v.name: snapshot.state(v).get(REVISION) for v in learned if v.study == stored.name}
    now = revision(snapshot, stored) if then else None
    return {name: None if old is None else bool((old != now).any()) for name, old in then.items()}


def current(
    snapshot: CollectionSnapshot, name: str, *, only: Sequence[str] = (), everyone: bool = False
) -> Study:
    """As `chosen`, with each item that has an image called by the id that it has now."""
    study = chosen(snapshot, require(snapshot, name), only=only, everyone=everyone)
    if not study.subjects:
        raise InputError(
            f"all the subjects of {name} are left out; take some back with `semblant sorts subjects`"
        )
    ids = {item.number: item.id for item in snapshot.items.get(study.numbers)}
    items = [
        ids.get(number) or (item if snapshot.items.with_id(item) is None else item + NO_IMAGE)
        for item, number in zip(study.items, study.numbers.tolist(), strict=True)
    ]
    return replace(study, items=items)


def departed(snapshot: CollectionSnapshot, stored: StoredStudy) -> set[str]:
    """The items whose picture has left. No other picture may take their place by its name."""
    study, versions = _resolved(snapshot, stored, links := _links(snapshot, stored.name))
    absent = (study.items[row] for row in np.flatnonzero(study.numbers < 0))
    return {item for item in absent if links.awaited.keys().isdisjoint(versions[item])}


def save(snapshot: CollectionSnapshot, study: Study) -> None:
    links, before = _links(snapshot, study.name), study
    versions: dict[str, Versions] = {}
    if stored := find(snapshot, study.name):
        before, versions = _resolved(snapshot, stored, links)
    else:
        order = max((other.order + 1 for other in listed(snapshot)), default=0)
        snapshot.records(_STUDIES)[study.name] = {"kind": study.kind, "order": order}
    shown = [study.items[row] for row in np.flatnonzero(study.numbers >= 0)]
    for item, link in zip(shown, links.to(snapshot.items.get(study.numbers)), strict=True):
        own = {old: who for old, who in versions.get(item, {}).items() if old not in links.awaited}
        versions[item], seers = own, own.setdefault(link, [])
        if link != next(iter(own)):
            seers += sorted(_judges(study, item) - _judges(before, item))
    unseen = [item for item in study.items if item not in versions]
    versions |= {
        item: {link: []} for item, link in zip(unseen, links.to_names(unseen), strict=True)
    }
    links.keep([link for item in study.items for link in versions[item]])
    groups, values = np.empty(0), study.values
    if study.kind == "sorts":
        groups, values = np.unique(study.values, return_inverse=True)
    snapshot.arrays(_STUDIES)[study.name] = {
        "subjects": np.array(study.subjects, object),
        "items": np.array(study.items, object),
        "links": np.array([json.dumps(versions[item]) for item in study.items], object),
        "groups": groups.astype(object),
        "by": study.by,
        "about": study.about,
        "values": values,
    }


def remove(snapshot: CollectionSnapshot, stored: StoredStudy) -> None:
    """It reads none of the study, which may be damaged."""
    _links(snapshot, stored.name).keep(())
    for held in (*map(snapshot.records, (_STUDIES, _SUBJECTS)), snapshot.arrays(_STUDIES)):
        if stored.name in held:
            del held[stored.name]


def faults(snapshot: CollectionSnapshot) -> Iterator[Fault]:
    remedy = "restore a backup, or remove it with `semblant sorts remove` and import it again"
    for stored in listed(snapshot):
        try:
            _unpacked(snapshot, stored)
        except StoreError as error:
            yield Fault("damage", f"study {stored.name}", str(error).rpartition("; ")[0], remedy)


def _links(snapshot: CollectionSnapshot, name: str) -> Links:
    return snapshot.links(f"{_STUDIES}/{name}")


def _unpacked(snapshot: CollectionSnapshot, stored: StoredStudy) -> tuple[Study, list[Versions]]:
    """The study as it is stored, with no numbers yet, and its items' links."""
    remedy = "run `semblant check` to see what to do"
    if (columns := snapshot.arrays(_STUDIES).get(stored.name)) is None:
        raise StoreError(f"the judgements of {stored.name} cannot be read; {remedy}")
    names, items, by, about, values = (
        columns[name] for name in ("subjects", "items", "by", "about", "values")
    )
    if not len(by) == len(about) == len(values):
        raise StoreError(f"{stored.name} has columns of different lengths; {remedy}")
    if any(((n < 0) | (n >= len(own))).any() for n, own in ((by, names), (about, items))):
        raise StoreError(f"{stored.name} names a subject or item that it does not have; {remedy}")
    values, numbers = columns["groups"][values] if stored.kind == "sorts" else values, np.empty(0)
    study = Study(stored.name, stored.kind, [*names], [*items], by, about, values, numbers)
    return study, [*map(json.loads, columns["links"])]


def _resolved(
    snapshot: CollectionSnapshot, stored: StoredStudy, links: Links
) -> tuple[Study, dict[str, Versions]]:
    """With each item at the picture that its links lead to now.

    If an original has turned up beside its edit, those who saw the edit keep it, as another item.
    """
    study, stored_versions = _unpacked(snapshot, stored)
    numbers, versions = [-1] * len(study.items), dict[str, Versions]()
    for row, own in enumerate(stored_versions):
        pictures: defaultdict[int | None, Versions] = defaultdict(dict)
        for link, seers in own.items():
            pictures[(to := links.targets.get(link)) and to.item.number][link] = seers
        for place, part in enumerate(pictures.values()):
            target, name = links.targets.get(next(iter(part))), study.items[row]
            number = target.item.number if target and not target.has_left else -1
            if place == 0:
                numbers[row], versions[name] = number, part
            elif (theirs := _judged(study, row, {s for who in part.values() for s in who})).any():
                while name in study.items:
                    name += "'"
                study.about[theirs], versions[name] = len(numbers), part
                study.items.append(name)
                numbers.append(number)
    return _without_doubles(replace(study, numbers=np.array(numbers, int))), versions


def _without_doubles(study: Study) -> Study:
    """Two names that turn out to be one image become one item, unless someone judged both."""
    first: dict[int, int] = {}
    for row in np.flatnonzero(study.numbers >= 0).tolist():
        if (other := first.setdefault(study.numbers[row], row)) != row:
            if _judges(study, study.items[row]) & _judges(study, study.items[other]):
                study.numbers[row] = -1
            else:
                study.about[study.about == row] = other
    is_used = np.bincount(study.about.ravel(), minlength=len(study.items)).all()
    return study if is_used else study.keeping(np.ones(len(study.by), bool))


def _judged(study: Study, row: int, names: set[str]) -> Array:
    """Where in `about` these subjects judged an item."""
    is_named = np.array([subject in names for subject in study.subjects])
    return np.asarray((study.about == row) & is_named[study.by, None])


def _judges(study: Study, item: str) -> set[str]:
    row = study.items.index(item) if item in study.items else -1
    return {study.subjects[n] for n in study.by[(study.about == row).any(axis=1)].tolist()}
