"""Studies in the store. Each is a record, a set of arrays, and links to the pictures judged.

A subject who is appended has arrays of their own, until the study is next saved whole. Appending
reads only the study's outline: its items' links, and its count of subjects.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from semblant import CollectionSnapshot, Fault, Links
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, StoreError, choices
from semblant.utils.names import folded
from semblant_studies.study import Kind, Study
from semblant_studies.subjects import Subject, Subjects

Versions: TypeAlias = dict[str, list[str]]
"""A link for each content of a picture that was judged. A later one has those who first saw it."""

NO_IMAGE = " (no image)"

_STUDIES, _OUTLINES = "studies", "studies/outlines"
# Each study has these namespaces, followed by a slash and its name.
_SUBJECTS, _KEYS, _APPENDED = "studies/subjects", "studies/keys", "studies/appended"


class StoredStudy(NamedTuple):
    name: str
    kind: Kind
    order: int


class Outline(NamedTuple):
    study: Study
    """With the items, and no subject."""
    departed: set[str]
    subjects: int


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
    study, roster = _unpacked(snapshot, stored)[0], snapshot.records(f"{_SUBJECTS}/{stored.name}")
    migrated = snapshot.records(_SUBJECTS).get(stored.name, {})
    found, spellings = Subjects(), dict[str, str]()
    for name, count in zip(study.subjects, np.bincount(study.by).tolist(), strict=True):
        left_out, attributes, key = roster.get(folded(name), migrated).get(name, (False, {}, None))
        found.append(Subject(name, count, left_out, key=key).having(attributes, spellings))
    return found


def save_subjects(
    snapshot: CollectionSnapshot, stored: StoredStudy, own: Iterable[Subject]
) -> None:
    _forget_subjects(snapshot, stored.name)
    for subject in own:
        _enrol(snapshot, stored.name, subject)


def has_name(snapshot: CollectionSnapshot, study: str, name: str) -> bool:
    """Whether a subject of a study that has an outline is called so."""
    return folded(name) in snapshot.records(f"{_SUBJECTS}/{study}")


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
    links = _links(snapshot, stored.name)
    return _departed(*_resolved(snapshot, stored, links), links)


def outline(snapshot: CollectionSnapshot, stored: StoredStudy, key: str) -> Outline | None:
    """None unless a subject with this key can be appended, without reading the judgements."""
    held = snapshot.records(_OUTLINES).get(stored.name)
    if held is None or key in snapshot.records(f"{_KEYS}/{stored.name}"):
        return None
    links, numbers, taken = _links(snapshot, stored.name), [], set()
    for own in held["items"].values():
        (number, _), *others = _pictures(own, links)
        if others:
            return None
        numbers.append(-1 if number in taken else number)
        taken.add(number)
    study = Study.of(stored.name, stored.kind, ())
    study = replace(study, items=[*held["items"]], numbers=np.array(numbers, int))
    return Outline(study, _departed(study, held["items"], links), held["subjects"])


def save(snapshot: CollectionSnapshot, study: Study) -> None:
    links, before = _links(snapshot, study.name), study
    versions: dict[str, Versions] = {}
    if stored := find(snapshot, study.name):
        before, versions = _resolved(snapshot, stored, links)
    else:
        order = max((other.order + 1 for other in listed(snapshot)), default=0)
        snapshot.records(_STUDIES)[study.name] = {"kind": study.kind, "order": order}
    for item, link in _link(snapshot, links, study, versions).items():
        versions[item][link] += sorted(_judges(study, item) - _judges(before, item))
    versions = {item: versions[item] for item in study.items}
    _save_outline(snapshot, links, study.name, versions, len(study.subjects))
    snapshot.arrays(f"{_APPENDED}/{study.name}").clear()
    snapshot.arrays(_STUDIES)[study.name] = _columns(study) | {
        "items": np.array(study.items, object),
        "links": np.array([*map(json.dumps, versions.values())], object),
    }


def append(snapshot: CollectionSnapshot, study: Study, subject: Subject) -> None:
    """Add the judgements of one new subject, whose items are named as in the `outline`."""
    links, held = _links(snapshot, study.name), snapshot.records(_OUTLINES)[study.name]
    later = _link(snapshot, links, study, versions := held["items"])
    _save_outline(snapshot, links, study.name, versions, held["subjects"] + 1)
    rows = {item: row for row, item in enumerate(versions)}
    about = np.array([rows[item] for item in study.items], np.int32)[study.about]
    columns = _columns(study) | {"about": about, "later": np.array([json.dumps(later)], object)}
    snapshot.arrays(f"{_APPENDED}/{study.name}")[str(held["subjects"])] = columns
    _enrol(snapshot, study.name, subject)


def remove(snapshot: CollectionSnapshot, stored: StoredStudy) -> None:
    """It reads none of the study, which may be damaged."""
    _links(snapshot, stored.name).keep(())
    _forget_subjects(snapshot, stored.name)
    snapshot.arrays(f"{_APPENDED}/{stored.name}").clear()
    for held in (*map(snapshot.records, (_STUDIES, _OUTLINES)), snapshot.arrays(_STUDIES)):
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


def _enrol(snapshot: CollectionSnapshot, study: str, subject: Subject) -> None:
    roster, name = snapshot.records(f"{_SUBJECTS}/{study}"), folded(subject.name)
    told = subject.left_out, subject.attributes, subject.key
    roster[name] = roster.get(name, {}) | {subject.name: told}
    if subject.key:
        snapshot.records(f"{_KEYS}/{study}")[subject.key] = subject.name


def _forget_subjects(snapshot: CollectionSnapshot, study: str) -> None:
    for namespace in (_SUBJECTS, _KEYS):
        snapshot.records(f"{namespace}/{study}").clear()
    if study in (migrated := snapshot.records(_SUBJECTS)):
        del migrated[study]


def _link(
    snapshot: CollectionSnapshot, links: Links, study: Study, versions: dict[str, Versions]
) -> dict[str, str]:
    """Put the items' present links in `versions`, and give those that are not an item's first."""
    shown, later = [study.items[row] for row in np.flatnonzero(study.numbers >= 0)], {}
    for item, link in zip(shown, links.to(snapshot.items.get(study.numbers)), strict=True):
        own = {old: who for old, who in versions.get(item, {}).items() if old not in links.awaited}
        versions[item] = own | {link: own.get(link, [])}
        if link != next(iter(versions[item])):
            later[item] = link
    unseen = [item for item in study.items if item not in versions]
    for item, link in zip(unseen, links.to_names(unseen), strict=True):
        versions[item] = {link: []}
    return later


def _save_outline(
    snapshot: CollectionSnapshot, links: Links, name: str, versions: dict[str, Versions], count: int
) -> None:
    """It names no subject, so that it does not grow with them."""
    links.keep([link for own in versions.values() for link in own])
    items = {item: dict.fromkeys(own, ()) for item, own in versions.items()}
    snapshot.records(_OUTLINES)[name] = {"items": items, "subjects": count}


def _columns(study: Study) -> dict[str, Array]:
    groups, values = np.empty(0), study.values
    if study.kind == "sorts":
        groups, values = np.unique(study.values, return_inverse=True)
    names = {"subjects": np.array(study.subjects, object), "groups": groups.astype(object)}
    return names | {"by": study.by, "about": study.about, "values": values}


def _unpacked(
    snapshot: CollectionSnapshot, stored: StoredStudy
) -> tuple[Study, dict[str, Versions]]:
    """The study as it is stored, with no numbers yet, and its items' links."""
    remedy = "run `semblant check` to see what to do"
    unreadable = StoreError(f"the judgements of {stored.name} cannot be read; {remedy}")
    if (whole := snapshot.arrays(_STUDIES).get(stored.name)) is None:
        raise unreadable
    saved = dict(zip(whole["items"], map(json.loads, whole["links"]), strict=True))
    held = snapshot.records(_OUTLINES).get(stored.name, {})
    versions = {
        item: {link: saved.get(item, {}).get(link, []) for link in own}
        for item, own in held.get("items", saved).items()
    }
    parts, appended = [whole], snapshot.arrays(f"{_APPENDED}/{stored.name}")
    while part := appended.get(str(len(whole["subjects"]) + len(parts) - 1)):
        parts.append(part)
    if held.get("subjects", len(whole["subjects"])) != len(whole["subjects"]) + len(parts) - 1:
        raise unreadable
    names, columns = list[str](), []
    for part in parts:
        by, about, values = (part[name] for name in ("by", "about", "values"))
        if not len(by) == len(about) == len(values):
            raise StoreError(f"{stored.name} has columns of different lengths; {remedy}")
        if any(
            ((n < 0) | (n >= len(of))).any()
            for n, of in ((by, part["subjects"]), (about, versions))
        ):
            raise StoreError(
                f"{stored.name} names a subject or item that it does not have; {remedy}"
            )
        values = part["groups"][values] if stored.kind == "sorts" else values
        columns.append((by + len(names), about, values))
        names.extend(part["subjects"])
        for item, link in json.loads(part.get("later", ["{}"])[0]).items():
            versions[item][link].append(names[-1])
    by, about, values = map(np.concatenate, zip(*columns, strict=True))
    return Study(
        stored.name, stored.kind, names, [*versions], by, about, values, np.empty(0)
    ), versions


def _pictures(versions: Versions, links: Links) -> list[tuple[int, Versions]]:
    """Each picture that an item's links lead to: its number, or -1 if it is not there."""
    found: defaultdict[int | None, Versions] = defaultdict(dict)
    for link, seers in versions.items():
        found[(to := links.targets.get(link)) and to.item.number][link] = seers
    targets = ((links.targets.get(next(iter(part))), part) for part in found.values())
    return [(to.item.number if to and not to.has_left else -1, part) for to, part in targets]


def _departed(study: Study, versions: dict[str, Versions], links: Links) -> set[str]:
    absent = (study.items[row] for row in np.flatnonzero(study.numbers < 0))
    return {item for item in absent if links.awaited.keys().isdisjoint(versions[item])}


def _resolved(
    snapshot: CollectionSnapshot, stored: StoredStudy, links: Links
) -> tuple[Study, dict[str, Versions]]:
    """With each item at the picture that its links lead to now.

    If an original has turned up beside its edit, those who saw the edit keep it, as another item.
    """
    study, stored_versions = _unpacked(snapshot, stored)
    numbers, versions = [-1] * len(study.items), dict[str, Versions]()
    for row, own in enumerate(stored_versions.values()):
        for place, (number, part) in enumerate(_pictures(own, links)):
            name = study.items[row]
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
