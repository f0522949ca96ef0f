"""The checked and cached calls to a comparer, on files that still hold what was indexed."""

import copy
from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from semblant import Array, ImageError, Reader
from semblant.utils import arrays
from semblant.utils.digests import digest_of, digest_of_file
from semblant.utils.errors import blame
from semblant_duplicates.comparer import Comparer, Likeness
from semblant_duplicates.members import Member

T = TypeVar("T")

AWAY, CHANGED = "its file is not at hand", "its file has changed since it was indexed"
_CACHED_PIXELS, _CACHED_FILES = 30_000_000, 256
# Of the largest pictures that all threads work on at once. Each takes about 25 bytes.
_PIXELS_AT_ONCE = 100_000_000
# The time for a smaller picture goes to Python, where more than two threads only wait for each other.
_SMALL = 250_000


def problem_of(path: Path | None, digest: bytes) -> str | None:
    """Why a file cannot stand for a content. It is read, as an edit can keep its size and date."""
    try:
        if path is None or not path.is_file():
            return AWAY
        return None if digest_of_file(path) == digest else CHANGED
    except OSError:
        return AWAY


def share_of(members: Iterable[Member]) -> float:
    """That of a task which compares these."""
    pixels = max(member.item.width * member.item.height for member in members)
    return 1 / 2 if pixels < _SMALL else pixels / _PIXELS_AT_ONCE


class Files:
    def __init__(self, reader: Reader, comparer: Comparer | None) -> None:
        self._reader, self._comparer = reader, comparer
        self._problems: dict[Member, str | None] = {}
        self._undecodable: dict[bytes, str] = {}
        self._compared: dict[tuple[bytes, bytes], Likeness | None] = {}
        self._prepared: OrderedDict[bytes, tuple[Any, int]] = OrderedDict()

    def for_thread(self) -> "Files":
        """It shares all that is known, and has a cache of its own, which starts as this one."""
        own = copy.copy(self)
        own._prepared = self._prepared.copy()
        return own

    def problem(self, member: Member) -> str | None:
        """Why a member's bytes cannot be had."""
        if not member.item.width:
            return "it has vectors and no picture"
        if member not in self._problems and member.original:
            self.data(member)
        elif member not in self._problems:
            self._problems[member] = problem_of(member.path, member.item.digest)
        return self._problems[member]

    def doubt(self, member: Member) -> str | None:
        """Why a member's picture could not be compared."""
        return self.problem(member) or self._undecodable.get(member.item.digest)

    def data(self, member: Member) -> bytes | None:
        try:
            data = (
                member.original.read() if member.original else Path(member.path or "").read_bytes()
            )
            self._problems[member] = None if digest_of(data) == member.item.digest else CHANGED
        except (OSError, ImageError):
            self._problems[member] = AWAY
        return None if self._problems[member] else data

    def compare(self, first: Member, second: Member) -> Likeness | None:
        """The same whichever comes first, but for the sign of its preference."""
        pair = first.item.digest, second.item.digest
        if pair[0] == pair[1]:
            return Likeness(0.0)
        if pair[0] > pair[1]:
            found = self.compare(second, first)
            return found and replace(found, preference=-found.preference)
        if pair not in self._compared:
            self._compared[pair] = self._on_pictures(_likeness, first, second)
        return self._compared[pair]

    def sketch(self, member: Member, reference: Member) -> Array | None:
        return self._on_pictures(_sketch, member, reference)

    def prepared(self, member: Member) -> Any:
        """The file as the comparer wants it, or None if it cannot be had."""
        digest, pixels = member.item.digest, member.item.width * member.item.height
        if digest in self._prepared:
            self._prepared.move_to_end(digest)
            return self._prepared[digest][0]
        if self._comparer is None or self.doubt(member) or (data := self.data(member)) is None:
            return None
        cached = pixels + sum(size for _, size in self._prepared.values())
        while len(self._prepared) > 1 and (
            cached > _CACHED_PIXELS or len(self._prepared) > _CACHED_FILES
        ):
            cached -= self._prepared.popitem(last=False)[1][1]
        try:
            file = self._reader.read_whole(data)
            for _ in file.later():  # A damaged page is then blamed on the right file.
                pass
            with blame(self._comparer):
                self._prepared[digest] = self._comparer.prepare(file), pixels
        except ImageError as error:
            self._undecodable[digest] = f"its file cannot be read in full: {error}"
            return None
        return self._prepared[digest][0]

    def _on_pictures(self, work: Callable[[Comparer, Any, Any], T], *pair: Member) -> T | None:
        try:
            first, second = map(self.prepared, pair)
            if self._comparer is None or first is None or second is None:
                return None
            with blame(self._comparer):
                return work(self._comparer, first, second)
        except MemoryError:
            largest = max(pair, key=lambda member: member.item.width * member.item.height)
            self._undecodable[largest.item.digest] = "it is too large for the memory at hand"
            return None


def _likeness(comparer: Comparer, first: Any, second: Any) -> Likeness | None:
    if not isinstance(found := comparer.compare(first, second), Likeness | None):
        raise TypeError(f"it returned a {type(found).__name__}, not a Likeness or None")
    return found


def _sketch(comparer: Comparer, file: Any, reference: Any) -> Array:
    sketch = np.asarray(comparer.sketch(file, reference), dtype=np.float32)
    arrays.check_numeric({"sketch": sketch})
    return sketch
