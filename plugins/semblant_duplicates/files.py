"""The checked calls to a comparer, on files that still hold what was indexed."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from semblant.images.reader import Reader
from semblant.utils import arrays
from semblant.utils.arrays import Array
from semblant.utils.digests import digest_of, digest_of_file
from semblant.utils.errors import ImageError, blame
from semblant_duplicates import embedded
from semblant_duplicates.comparer import Comparer, Likeness
from semblant_duplicates.members import Member
from semblant_duplicates.tags import Fact

T = TypeVar("T")

AWAY, CHANGED = "its file is not at hand", "its file has changed since it was indexed"
_CACHED_PIXELS = 50_000_000


def problem_of(path: Path | None, digest: bytes) -> str | None:
    """Why a file cannot stand for a content. It is read, as size and date can be kept by an edit."""
    try:
        if path is None or not path.is_file():
            return AWAY
        return None if digest_of_file(path) == digest else CHANGED
    except OSError:
        return AWAY


class Files:
    def __init__(self, reader: Reader, comparer: Comparer | None) -> None:
        self._reader, self._comparer = reader, comparer
        self._problems: dict[Member, str | None] = {}
        self._undecodable: dict[bytes, str] = {}
        self._compared: dict[tuple[bytes, bytes], Likeness | None] = {}
        self._pictures: OrderedDict[bytes, tuple[Any, int]] = OrderedDict()
        self._pixels = 0

    def problem(self, member: Member) -> str | None:
        if not member.item.width:
            return "it has vectors and no picture"
        if member not in self._problems and member.inside:
            self._problems[member] = None
            self._data(member)
        elif member not in self._problems:
            self._problems[member] = problem_of(member.path, member.item.digest)
        return self._problems[member]

    def doubt(self, member: Member) -> str | None:
        """Why a member's picture could not be compared, if it could not."""
        return self.problem(member) or self._undecodable.get(member.item.digest)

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

    def facts(self, member: Member) -> frozenset[Fact]:
        return embedded.facts(self._data(member) or member.item.digest, self._reader)

    def sketch(self, member: Member, reference: Member) -> Array | None:
        return self._on_pictures(_sketch, member, reference)

    def picture(self, member: Member) -> Any:
        """The prepared file, or None if it cannot be had."""
        digest = member.item.digest
        if digest not in self._pictures and not self.doubt(member):
            self._load(member)
        if digest not in self._pictures:
            return None
        self._pictures.move_to_end(digest)
        return self._pictures[digest][0]

    def _load(self, member: Member) -> None:
        item = member.item
        if (data := self._data(member)) is None or self._comparer is None:
            return
        while self._pixels > _CACHED_PIXELS and len(self._pictures) > 1:
            self._pixels -= self._pictures.popitem(last=False)[1][1]
        try:
            file = self._reader.read_whole(data)
            for _ in file.later():  # A damaged page is then blamed on the right file.
                pass
            with blame(self._comparer):
                self._pictures[item.digest] = self._comparer.prepare(file), item.width * item.height
            self._pixels += item.width * item.height
        except ImageError as error:
            self._undecodable[item.digest] = f"its file cannot be read in full: {error}"

    def _data(self, member: Member) -> bytes | None:
        try:
            data = member.inside.read() if member.inside else Path(member.path or "").read_bytes()
        except (OSError, ImageError):
            self._problems[member] = AWAY
            return None
        if digest_of(data) == member.item.digest:
            return data
        self._problems[member] = CHANGED
        return None

    def _on_pictures(self, work: Callable[[Comparer, Any, Any], T], *pair: Member) -> T | None:
        try:
            first, second = map(self.picture, pair)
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
