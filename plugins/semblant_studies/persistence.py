"""Studies in the store, and the links from their items to the collection's."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from semblant.storage import codec, links
from semblant.storage.items import Item
from semblant.storage.links import Link
from semblant.storage.manifest import StoredStudy
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.arguments import check_text
from semblant.utils.arrays import Array
from semblant.utils.digests import DIGEST_SIZE, digest_of
from semblant.utils.errors import InputError, choices, some
from semblant.utils.names import Names
from semblant_studies.study import Study
from semblant_studies.subjects import Subject, Subjects

History: TypeAlias = dict[bytes, list[str]]
"""Each content that a picture has had, oldest first. A later one lists the subjects who first saw it."""

REVISION = "revision"
"""In a learned view's state, the `revision` of its study at the time."""

_UNKNOWN = bytes(DIGEST_SIZE)

log = logging.getLogger("semblant.studies")


def find(snapshot: StoreSnapshot, name: str) -> StoredStudy | None:
    return next((stored for stored in snapshot.manifest.studies if stored.name == name), None)


def require(snapshot: StoreSnapshot, name: str) -> StoredStudy:
    if stored := find(snapshot, name):
        return stored
    names = [stored.name for stored in snapshot.manifest.studies]
    remedy = choices(name, names) if names else "add one with `semblant sorts import`"
    raise InputError(f"the collection has no study {name!r}; {remedy}")


def load(snapshot: StoreSnapshot, stored: StoredStudy) -> Study:
    """With its items as they were first named. One whose image has gone has the number -1."""
    columns = codec.unpack(snapshot.kv.get(_key(stored)))
    numbers, values = columns["numbers"], columns["values"]
    present = snapshot.items.table.get(numbers[numbers >= 0], ())[0]
    return Study(
        stored.name,
        stored.kind,
        columns["subjects"].tolist(),
        columns["items"].tolist(),
        columns["by"].copy(),
        columns["about"].copy(),
        columns["groups"][values] if stored.kind == "sorts" else values.copy(),
        np.where(np.isin(numbers, present), numbers, -1),
    )


def subjects(snapshot: StoreSnapshot, stored: StoredStudy) -> Subjects:
    columns = codec.unpack(snapshot.kv.get(_key(stored)), ("subjects", "by"))
    value = snapshot.kv.get(_subjects_key(stored))
    told = json.loads(codec.unpack(value, verify=True)["subjects"][0]) if value else {}
    names, counts = columns["subjects"].tolist(), np.bincount(columns["by"]).tolist()
    return Subjects(
        Subject(name, count, *told.get(name, ())) for name, count in zip(names, counts, strict=True)
    )


def save_subjects(snapshot: StoreSnapshot, stored: StoredStudy, listed: Iterable[Subject]) -> None:
    told = json.dumps({s.name: [s.left_out, s.attributes, s.key] for s in listed})
    packed = codec.pack({"subjects": np.array([told], dtype=object)})
    snapshot.transaction.put(_subjects_key(stored), packed)


def chosen(
    snapshot: StoreSnapshot,
    stored: StoredStudy,
    *,
    only: Sequence[str] = (),
    everyone: bool = False,
) -> Study:
    """As `load`, with attributes, and without those who are left out unless they are asked for."""
    listed = subjects(snapshot, stored)
    attributes = {subject.name: subject.attributes for subject in listed if subject.attributes}
    study = replace(load(snapshot, stored), attributes=attributes)
    absent = np.array([subject.left_out for subject in listed])
    if only or everyone or not absent.any():
        return study.select(only)
    names = [subject.name for subject in listed if subject.left_out]
    return replace(study.keeping(~absent[study.by]), left_out=names)


def revision(snapshot: StoreSnapshot, stored: StoredStudy) -> Array:
    """A digest of all that a view could now be learned from."""
    study = chosen(snapshot, stored)
    records = study.among(study.numbers >= 0).records()
    return np.frombuffer(digest_of("\n".join(sorted(map(repr, records)))), dtype=np.uint8)


def out_of_date(snapshot: StoreSnapshot, stored: StoredStudy) -> dict[str, bool | None]:
    """For each view that was learned from the study. None if the view does not record that."""
    learned = [view for view in snapshot.manifest.visible_views if view.origin == "learned"]
    then = {v.name: snapshot.state(v).get(REVISION) for v in learned if v.study == stored.name}
    now = revision(snapshot, stored) if then else None
    return {name: None if old is None else bool((old != now).any()) for name, old in then.items()}


def current(
    snapshot: StoreSnapshot, name: str, *, only: Sequence[str] = (), everyone: bool = False
) -> Study:
    """As `chosen`, with each item that has an image called by the id that it has now."""
    study = chosen(snapshot, require(snapshot, name), only=only, everyone=everyone)
    if not study.subjects:
        raise InputError(
            f"all the subjects of {name} are left out; take some back with `semblant sorts subjects`"
        )
    ids = {item.number: item.id for item in snapshot.items.get(study.numbers[study.numbers >= 0])}
    items = [
        ids.get(number) or links.label(snapshot, item)
        for item, number in zip(study.items, study.numbers.tolist(), strict=True)
    ]
    return replace(study, items=items)


def given(snapshot: StoreSnapshot, study: str | Study) -> Study:
    """The stored study of that name, or one from `studies.get` that has been narrowed."""
    if isinstance(study, Study):
        return study
    check_text(study, "the study")
    return current(snapshot, study)


def departed(snapshot: StoreSnapshot, stored: StoredStudy) -> set[str]:
    """The items whose picture has left. No other picture may take their place by its name."""
    study, histories = load(snapshot, stored), _histories(snapshot, stored)
    return {link.name for link in _links(study, histories) if link.number < 0 and link.digests}


def save(
    snapshot: StoreSnapshot, study: Study, histories: dict[str, History] | None = None
) -> None:
    stored = find(snapshot, study.name)
    if stored is None:
        stored = StoredStudy(snapshot.manifest.new_key(), study.name, study.kind)
        snapshot.manifest.studies.append(stored)
        histories = _brought_up_to_date(snapshot, study, study, {})
    elif histories is None:
        before = load(snapshot, stored)
        histories = _brought_up_to_date(snapshot, before, study, _histories(snapshot, stored))
    versions = [list(histories.get(item, {}).items()) or [(_UNKNOWN, [])] for item in study.items]
    groups: dict[str, int] = {}
    values = study.values
    if study.kind == "sorts":
        values = np.array(
            [groups.setdefault(name, len(groups)) for name in values.tolist()], dtype=np.int32
        )
    columns = {
        "subjects": np.array(study.subjects, dtype=object),
        "items": np.array(study.items, dtype=object),
        "groups": np.array([*groups], dtype=object),
        "digests": np.array([own[0][0] for own in versions], dtype=f"V{DIGEST_SIZE}"),
        "edits": np.array(
            [json.dumps({d.hex(): who for d, who in own[1:]}) for own in versions], dtype=object
        ),
        "numbers": study.numbers,
        "by": study.by,
        "about": study.about,
        "values": values,
    }
    snapshot.transaction.put(_key(stored), codec.pack(columns))


def remove(snapshot: StoreSnapshot, stored: StoredStudy) -> None:
    snapshot.transaction.delete(_key(stored))
    snapshot.transaction.delete(_subjects_key(stored))
    snapshot.manifest.studies.remove(stored)


def all_links(snapshot: StoreSnapshot) -> Iterator[Link]:
    for stored in snapshot.manifest.studies:
        yield from _links(load(snapshot, stored), _histories(snapshot, stored))


def remember(snapshot: StoreSnapshot, items: Sequence[Item]) -> None:
    """Note the present content of `items` in the studies that have them."""
    for stored in snapshot.manifest.studies:
        study = load(snapshot, stored)
        if np.isin(study.numbers, [item.number for item in items]).any():
            save(snapshot, study)


def attach(snapshot: StoreSnapshot, *, everywhere: bool = False) -> None:
    """Link the studies' items to their pictures: by content or, if none was ever seen, by name."""
    manifest = snapshot.manifest
    for stored in manifest.studies:
        if stored.looked_up_to == manifest.next_number and not everywhere:
            continue
        study = before = load(snapshot, stored)
        histories = _brought_up_to_date(snapshot, study, study, _histories(snapshot, stored))
        old = _links(study, histories)
        [new] = links.followed(snapshot, [old], everywhere=everywhere)
        for row in (row for row, link in enumerate(new) if link != old[row]):
            study = _relinked(study, histories, row, new[row])
        if taken := [a.name for a, b in zip(old, new, strict=True) if a.number >= 0 and a != b]:
            log.warning(
                "in %s, the judgements of %s go back to the pictures that were judged, "
                "from the files that had replaced them",
                *(study.name, some(taken)),
            )
        unseen = [row for row, link in enumerate(old) if link.number < 0 and not link.digests]
        numbers = _named(snapshot, study, unseen, stored.looked_up_to) if unseen else study.numbers
        if not np.array_equal(numbers, before.numbers):
            study = _without_doubles(replace(study, numbers=numbers))
            save(snapshot, study, _brought_up_to_date(snapshot, study, study, histories))
        stored.looked_up_to = manifest.next_number


def _links(study: Study, histories: dict[str, History]) -> list[Link]:
    pairs = zip(study.items, study.numbers.tolist(), strict=True)
    return [Link(item, number, tuple(histories.get(item, ()))) for item, number in pairs]


def _relinked(study: Study, histories: dict[str, History], row: int, link: Link) -> Study:
    """Tie an item to another image. Those who saw only a later content keep that, as another item."""
    history = histories[link.name]
    later = {digest: history.pop(digest) for digest in list(history) if digest not in link.digests}
    seers = {subject for subjects in later.values() for subject in subjects}
    theirs = (study.about == row) & np.array([s in seers for s in study.subjects])[study.by, None]
    numbers = study.numbers.copy()
    numbers[row] = link.number
    if not theirs.any():
        return replace(study, numbers=numbers)
    name = link.name
    while name in study.items:
        name += "'"
    histories[name] = later
    return replace(
        study,
        items=[*study.items, name],
        about=np.where(theirs, len(numbers), study.about).astype(np.int32),
        numbers=np.append(numbers, study.numbers[row]),
    )


def _named(snapshot: StoreSnapshot, study: Study, rows: Sequence[int], first: int) -> Array:
    """The study's numbers, with `rows` looked up by name among the items from `first` on."""
    new = snapshot.items.get(np.arange(first, snapshot.manifest.next_number))
    names = Names((item.number, item.id, snapshot.items.address(item)) for item in new)
    numbers, ambiguous = study.numbers.copy(), []
    for row in rows:
        matches = list(names.matches(study.items[row]))
        if len(matches) == 1:
            numbers[row] = matches[0]
        elif matches:
            ambiguous.append(study.items[row])
    if ambiguous:
        log.warning(
            "in %s, %s match several images, and so have none; import it again with their folders",
            study.name,
            some(ambiguous),
        )
    return numbers


def _without_doubles(study: Study) -> Study:
    """Two names that turn out to be one image become one item, unless someone judged both."""
    about, numbers = study.about.copy(), study.numbers.copy()
    first: dict[int, int] = {}
    for row in np.flatnonzero(numbers >= 0).tolist():
        if (other := first.setdefault(numbers[row], row)) != row:
            judges = [study.by[(about == item).any(axis=1)] for item in (row, other)]
            if np.intersect1d(*judges).size:
                numbers[row] = -1
            else:
                about[about == row] = other
    return replace(study, about=about, numbers=numbers).keeping(np.ones(len(about), dtype=bool))


def _histories(snapshot: StoreSnapshot, stored: StoredStudy) -> dict[str, History]:
    columns = codec.unpack(snapshot.kv.get(_key(stored)), ("items", "digests", "edits"))
    items, firsts = columns["items"].tolist(), columns["digests"].tolist()
    edits = map(json.loads, columns.get("edits", ["{}"] * len(items)))  # Format 1 has none.
    return {
        item: {first: [], **{bytes.fromhex(digest): who for digest, who in later.items()}}
        for item, first, later in zip(items, firsts, edits, strict=True)
        if first != _UNKNOWN
    }


def _brought_up_to_date(
    snapshot: StoreSnapshot, before: Study, study: Study, histories: dict[str, History]
) -> dict[str, History]:
    """With each image's present content, and the subjects who have judged it since `before`."""
    digests = {item.number: item.digest for item in snapshot.items.get(study.numbers)}
    for item, number in zip(study.items, study.numbers.tolist(), strict=True):
        if number in digests:
            history = histories.setdefault(item, {})
            seers = history.setdefault(digests[number], [])
            if len(history) > 1 and study is not before:
                seers += sorted(_judges(study, item) - _judges(before, item))
    return histories


def _judges(study: Study, item: str) -> set[str]:
    row = study.items.index(item) if item in study.items else -1
    return {study.subjects[n] for n in study.by[(study.about == row).any(axis=1)].tolist()}


def _key(stored: StoredStudy) -> str:
    return f"study/{stored.key}"


def _subjects_key(stored: StoredStudy) -> str:
    return f"study/{stored.key}/subjects"
