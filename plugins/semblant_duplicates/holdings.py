"""What a copy holds: in its file, in its companions, and in the store."""

import functools
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from semblant.storage.items import Item
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.digests import digest_of_file
from semblant_duplicates import tags
from semblant_duplicates.members import Member
from semblant_duplicates.shots import Shot, Shots
from semblant_duplicates.tags import Fact

_OF_ENCODING = {"width", "height", "bytes", "format", "pair"}
_FIELD_NAMES = {"taken": "date taken", "latitude": "GPS position", "longitude": "GPS position"}
# Extended attributes hold tags and stars, but also what file servers note for themselves.
_OF_SERVERS = ("user.DOSATTRIB", "user.com.dropbox.")


class Holdings:
    """Of some members, as their companions and the store are now."""

    def __init__(
        self,
        members: Iterable[Member],
        embedded: Mapping[bytes, frozenset[Fact]],
        shots: Shots,
        snapshot: StoreSnapshot,
    ) -> None:
        self._of_file = functools.cache(_of_file)
        self.shots: dict[Member, Shot] = {}
        self.items: dict[Member, list[Item]] = {}
        """Its own, and those of the other parts of its shot."""
        self.problems: dict[Member, str] = {}
        """For those of which not all is known."""
        self._facts: dict[Member, dict[object, str]] = {}
        for member in members:
            self.items[member], self._facts[member] = [member.item], {}
            try:
                self.shots[member] = shot = shots.of(member.path) if member.path else Shot([], {})
                self._facts[member] |= self._of_shot(shot)
            except OSError as error:
                self.problems[member] = f"{error.filename} cannot be read ({error.strerror})"
            else:
                numbers = [n for n in map(snapshot.items.at_path, shot.parts[1:]) if n is not None]
                self.items[member] += snapshot.items.get(numbers) if numbers else []
        stored = _stored(snapshot, {item.number for own in self.items.values() for item in own})
        for member, items in self.items.items():
            facts = [
                *embedded.get(member.item.digest, ()),
                *(f for i in items for f in stored[i.number]),
            ]
            self._facts[member] |= {fact: fact[0] for fact in facts}

    def count(self, member: Member) -> int:
        return len(self._facts.get(member, ()))

    def beyond(self, member: Member, other: Member) -> set[str]:
        """The names of what one holds and the other does not."""
        return {name for key, name in self._facts[member].items() if key not in self._facts[other]}

    def _of_shot(self, shot: Shot) -> dict[object, str]:
        """A companion is known by its content, and called by its file's name."""
        found: dict[object, str] = {}
        for path in filter(os.path.exists, (*shot.parts, *shot.sidecars)):
            found |= {fact: fact[0] for fact in _attributes(path)}
            found |= self._of_file(path) if path != shot.parts[0] else {}
        return found


def _of_file(path: Path) -> dict[object, str]:
    if path.suffix.lower() == ".xmp":
        data = path.read_bytes()
        try:
            return {fact: fact[0] for fact in tags.of_xmp(data)}
        except (SyntaxError, ValueError, LookupError):
            pass
    return {(path.suffix.lower(), digest_of_file(path)): path.name}


def _attributes(path: Path) -> Iterator[Fact]:
    try:
        names = os.listxattr(path)
    except (AttributeError, OSError):  # Not every system has them.
        return
    for name in names:
        if name.startswith("user.") and not name.startswith(_OF_SERVERS):
            yield f"the attribute {name}", os.getxattr(path, name)


def _stored(snapshot: StoreSnapshot, wanted: set[int]) -> defaultdict[int, list[Fact]]:
    """Fields, whether a file or the user gave them, and the vectors that no file can give again."""
    numbers = np.array(sorted(number for number in wanted if number >= 0), dtype=int)
    fields = [field for field in snapshot.fields if field.name not in _OF_ENCODING]
    found = defaultdict[int, list[Fact]](list)
    for number, values in snapshot.fields.get(numbers, fields).items():
        for name, value in values.items():
            if value is not None and (name, value) != ("rating", 0):
                each = value if isinstance(value, list | tuple) else [value]
                found[number] += [(_FIELD_NAMES.get(name, name), (name, one)) for one in each]
    for view in snapshot.manifest.views:
        if view.origin == "supplied":
            for number in snapshot.statistics(view).get(numbers, ())[0].tolist():
                found[number].append((f"a vector in {view.name}", None))
    return found
