"""What a copy holds: in its file, in its companions, and in the store."""

import contextlib
import functools
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from semblant import CollectionSnapshot, Item
from semblant.utils.digests import digest_of, digest_of_file
from semblant_duplicates import tags
from semblant_duplicates.shots import Shot, Shots
from semblant_duplicates.tags import Fact

_OF_ENCODING = {"width", "height", "bytes", "format", "pair"}
_FIELD_NAMES = {"taken": "date taken", "latitude": "GPS position", "longitude": "GPS position"}
# Extended attributes hold tags and stars, but also what file servers note for themselves.
_OF_SERVERS = ("user.DOSATTRIB", "user.com.dropbox.")


@dataclass(frozen=True)
class Compared:
    """What comparing its file showed of a copy."""

    item: Item
    path: Path | None
    embedded: frozenset[Fact]
    is_best: bool
    """Whether no other of its group has a better picture."""
    advantage: str | None
    """What a worse picture still has over the best."""


class Holding:
    """All that a copy holds now."""

    def __init__(self, compared: Compared, snapshot: CollectionSnapshot) -> None:
        self.item, self.path = compared.item, compared.path
        self.is_best, self._advantage = compared.is_best, compared.advantage
        self.facts: dict[object, str] = {fact: fact[0] for fact in compared.embedded}
        """Each with what people call it."""
        self.shot = Shot([], {})
        self.problem: str | None = None
        """Why not all of its facts are known."""
        # One that was moved and put back has become another item.
        for now in _items_at([self.path] if self.path else [], snapshot):
            if now.digest == self.item.digest:
                self.item = replace(now, id=self.item.id)
        self.items = [self.item]
        """Its own, and those of the other parts of its shot."""

    def beyond(self, other: "Holding", *, quality: bool = True) -> list[str]:
        """The names of what it holds and the other does not."""
        found = {name for fact, name in self.facts.items() if fact not in other.facts}
        if quality and self.item.digest != other.item.digest:
            if self.is_best and not other.is_best:
                found.add("a better picture")
            if self._advantage:
                found.add(self._advantage)
        return sorted(found)


def holdings_of(
    copies: Iterable[Compared], shots: Shots, snapshot: CollectionSnapshot
) -> dict[str, Holding]:
    """By id."""
    holdings, of_companion = [Holding(c, snapshot) for c in copies], functools.cache(_of_companion)
    for own in holdings:
        try:
            own.shot = shots.of(own.path) if own.path else own.shot
            for path in filter(os.path.exists, (*own.shot.parts, *own.shot.sidecars)):
                own.facts |= {fact: fact[0] for fact in _attributes(path)}
                own.facts |= of_companion(path) if path != own.path else {}
        except OSError as error:
            own.problem = f"{error.filename} cannot be read ({error.strerror})"
        own.items += _items_at(own.shot.parts[1:], snapshot)
    stored = _stored(snapshot, {item.number for own in holdings for item in own.items})
    for own in holdings:
        own.facts |= {fact: fact[0] for item in own.items for fact in stored[item.number]}
    return {own.item.id: own for own in holdings}


def _items_at(paths: Iterable[Path], snapshot: CollectionSnapshot) -> list[Item]:
    numbers = [number for number in map(snapshot.items.at_path, paths) if number is not None]
    return snapshot.items.get(numbers) if numbers else []


def _of_companion(path: Path) -> dict[object, str]:
    """An XMP sidecar's values. Any other file is one fact: its suffix and bytes."""
    if path.suffix.lower() == ".xmp":
        with contextlib.suppress(SyntaxError, ValueError, LookupError):
            return {fact: fact[0] for fact in tags.of_xmp(path.read_bytes())}
    return {(path.suffix.lower(), digest_of_file(path)): path.name}


def _attributes(path: Path) -> Iterator[Fact]:
    # On drives and shares of other systems, macOS keeps them in an AppleDouble file.
    if os.path.isfile(double := path.with_name(f"._{path.name}")):
        data = double.read_bytes()
        if b"kMDItemUserTags" in data or b"kMDItemFinderComment" in data:
            yield "Finder tags or comments", digest_of(data)
    try:
        names = os.listxattr(path)
    except (AttributeError, OSError):  # Not every system has them.
        return
    for name in names:
        if name.startswith("user.") and not name.startswith(_OF_SERVERS):
            yield f"the attribute {name}", os.getxattr(path, name)


def _fields(snapshot: CollectionSnapshot) -> list[Any]:
    """Of a field that follows from the pixels, only what the user has set can be lost."""
    manifest, known = snapshot.manifest, snapshot.registry.annotators
    installed = [stored for stored in manifest.annotators if stored.name in known.names()]
    derived = {n for each in installed if known.load(each.name).is_derived for n in each.fields}
    passed_over = _OF_ENCODING | (derived - {field.name for field in manifest.fields})
    fields = (field for field in snapshot.fields if field.name not in passed_over)
    return [replace(f, layers=f.layers[-1:]) if f.name in derived else f for f in fields]


def _stored(snapshot: CollectionSnapshot, wanted: set[int]) -> defaultdict[int, list[Fact]]:
    """Fields, whether a file or the user gave them, and the vectors that no file can give again."""
    numbers = np.array(sorted(number for number in wanted if number >= 0), dtype=int)
    found = defaultdict[int, list[Fact]](list)
    for number, values in snapshot.fields.get(numbers, _fields(snapshot)).items():
        for name, value in values.items():
            if value is not None and (name, value) != ("rating", 0):
                each = value if isinstance(value, list | tuple) else [value]
                found[number] += [(_FIELD_NAMES.get(name, name), (name, one)) for one in each]
    for view in (view for view in snapshot.manifest.views if view.origin == "supplied"):
        for number in snapshot.statistics(view).get(numbers, ())[0].tolist():
            found[number].append((f"a vector in {view.name}", None))
    return found
