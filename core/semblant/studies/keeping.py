"""Studies in the store, and the links from their items to the collection's."""

import logging
from dataclasses import replace

import numpy as np

from semblant.arrays import Array
from semblant.errors import InputError, choices, some
from semblant.names import Names
from semblant.storage import codec
from semblant.storage.catalog import DIGEST_SIZE
from semblant.storage.contents import Contents
from semblant.storage.manifest import StoredStudy
from semblant.studies.study import Study

log = logging.getLogger(__name__)


def find(contents: Contents, name: str) -> StoredStudy | None:
    return next((stored for stored in contents.manifest.studies if stored.name == name), None)


def require(contents: Contents, name: str) -> StoredStudy:
    if stored := find(contents, name):
        return stored
    names = [stored.name for stored in contents.manifest.studies]
    remedy = choices(name, names) if names else "add one with `semblant sorts import`"
    raise InputError(f"the collection has no study {name!r}; {remedy}")


def load(contents: Contents, stored: StoredStudy) -> Study:
    """With its items as they were first named. One whose image has gone has the number -1."""
    columns = codec.unpack(contents.snapshot.get(_key(stored)))
    numbers, values = columns["numbers"], columns["values"]
    present = contents.items.table.get(numbers[numbers >= 0], ())[0]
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


def current(contents: Contents, name: str) -> Study:
    """With each item that has an image called by the id that it has now."""
    study = load(contents, require(contents, name))
    ids = {item.number: item.id for item in contents.items.get(study.numbers[study.numbers >= 0])}
    taken = set(ids.values())
    items = [
        ids.get(number) or (f"{item} (no image)" if item in taken else item)
        for item, number in zip(study.items, study.numbers.tolist(), strict=True)
    ]
    return replace(study, items=items)


def save(contents: Contents, study: Study) -> None:
    stored = find(contents, study.name)
    if stored is None:
        stored = StoredStudy(contents.manifest.new_key(), study.name, study.kind)
        contents.manifest.studies.append(stored)
    # An item's last known digest finds its image again if that is removed and comes back.
    digests = _digests(contents, stored)
    linked = {
        item.number: item.digest for item in contents.items.get(study.numbers[study.numbers >= 0])
    }
    digests |= {
        item: linked[n]
        for item, n in zip(study.items, study.numbers.tolist(), strict=True)
        if n >= 0
    }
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
        "digests": np.array(
            [digests.get(item, b"") for item in study.items], dtype=f"V{DIGEST_SIZE}"
        ),
        "numbers": study.numbers,
        "by": study.by,
        "about": study.about,
        "values": values,
    }
    contents.transaction.put(_key(stored), codec.pack(columns))


def remove(contents: Contents, stored: StoredStudy) -> None:
    contents.transaction.delete(_key(stored))
    contents.manifest.studies.remove(stored)


def attach(contents: Contents) -> None:
    """Link items that have no image to the images that have come since each study last looked."""
    manifest = contents.manifest
    for stored in manifest.studies:
        if stored.looked_up_to == manifest.next_number:
            continue
        study = load(contents, stored)
        if (study.numbers < 0).any():
            numbers = _found(contents, study, _digests(contents, stored), stored.looked_up_to)
            if (numbers != study.numbers).any():
                save(contents, _without_doubles(replace(study, numbers=numbers)))
        stored.looked_up_to = manifest.next_number


def _found(contents: Contents, study: Study, digests: dict[str, bytes], first: int) -> Array:
    new = contents.items.get(np.arange(first, contents.manifest.next_number))
    names = Names((item.number, item.id, contents.items.file(item)) for item in new)
    copies: dict[bytes, list[int]] = {}
    for item in new:
        copies.setdefault(item.digest, []).append(item.number)
    numbers, ambiguous = study.numbers.copy(), []
    for row in np.flatnonzero(numbers < 0):
        name = study.items[row]
        named, same = list(names.matches(name)), copies.get(digests.get(name, b""), [])
        matches = [number for number in same if number in named] or same[:1] or named
        if len(matches) == 1:
            numbers[row] = matches[0]
        elif matches:
            ambiguous.append(name)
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


def _digests(contents: Contents, stored: StoredStudy) -> dict[str, bytes]:
    value = contents.snapshot.get(_key(stored))
    if value is None:
        return {}
    columns = codec.unpack(value, ("items", "digests"))
    return dict(zip(columns["items"].tolist(), columns["digests"].tolist(), strict=True))


def _key(stored: StoredStudy) -> str:
    return f"study/{stored.key}"
