"""Finding the picture, or the file, that a name stands for."""

import itertools
import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Generic, TypeVar

from semblant.utils.errors import InputError, some

K = TypeVar("K")

_MAX_FORMS = 256


class Id(str):
    """An item's id: never a path, a folder or a loose match. Use it for text from someone else."""


class Names(Generic[K]):
    """Matches ids and paths with or without folder and suffix, in any case and Unicode form.

    An `Id` matches only an id.
    """

    def __init__(self, entries: Iterable[tuple[K, str, str | Path | None]] = ()) -> None:
        self._by_id: dict[str, K] = {}
        self._by_last: defaultdict[str, list[tuple[K, str, list[str], int]]] = defaultdict(list)
        for key, item_id, path in entries:
            self._by_id.setdefault(item_id, key)
            parts = _parts(str(path or item_id))
            entry = key, item_id, parts, len(_parts(item_id))
            for last in {parts[-1], posixpath.splitext(parts[-1])[0]}:
                self._by_last[last].append(entry)

    def find(self, name: str) -> K | None:
        """The one best match, or None. Several equally good ones are an InputError."""
        found = self.matches(name)
        if len(found) > 1:
            raise InputError(
                f"{name!r} matches {some(found.values())}; write its folder and suffix too"
            )
        return next(iter(found), None)

    def matches(self, name: str) -> dict[K, str]:
        """The best matches, with their ids."""
        for form in unicode_forms(name):
            if form in self._by_id:
                return {self._by_id[form]: form}
        if isinstance(name, Id):
            return {}
        parts = _parts(name)
        ranked: defaultdict[tuple[int, bool, bool], dict[K, str]] = defaultdict(dict)
        for key, item_id, known, id_length in self._by_last.get(parts[-1], ()):
            shared = 1
            while shared < min(len(parts), len(known)) and parts[-1 - shared] == known[-1 - shared]:
                shared += 1
            # A path from another machine may go on further than the id, but may not contradict it.
            if shared >= min(len(parts), id_length):
                ranked[shared, parts[-1] == known[-1], item_id.endswith(name)][key] = item_id
        return ranked[max(ranked)] if ranked else {}


def checked_id(item_id: object) -> str:
    if not isinstance(item_id, str) or not item_id or "\0" in item_id:
        raise InputError(f"{item_id!r} cannot be an id; give a string, not empty and with no NUL")
    return str(item_id)


def composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def unicode_forms(name: str) -> list[str]:
    """`name`, then its other forms. Each folder in it may be composed or, as on macOS, not."""
    if name.isascii():
        return [name]
    whole = [name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)]
    parts = (re.split(r"([/\\])", form) for form in whole)
    mixed = itertools.product(*map(dict.fromkeys, zip(*parts, strict=True)))
    return list(dict.fromkeys([*whole, *map("".join, itertools.islice(mixed, _MAX_FORMS))]))


def on_disk(path: str | os.PathLike[str]) -> str:
    """`path` in the Unicode form in which it exists, or else as it is."""
    given = os.fspath(path)
    return given if given.isascii() else next(filter(os.path.lexists, unicode_forms(given)), given)


def may_be_path(name: str | os.PathLike[str]) -> bool:
    """False for an empty name, which as a path would mean the whole current folder."""
    text = os.fspath(name)
    return not isinstance(name, Id) and text != "" and "\0" not in text


def existing(name: str | os.PathLike[str]) -> str | None:
    """The file or folder of that name, if there is one, in the Unicode form that it has."""
    return found if may_be_path(name) and os.path.exists(found := on_disk(name)) else None


def folded(text: str) -> str:
    """Text without the differences of case, spacing and Unicode form that people do not mean."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def with_stray_marks(names: Collection[str]) -> list[str]:
    """Those that differ from another only by a last full stop, comma or semicolon."""
    known = {folded(name) + mark for name in names for mark in ".,;"}
    return [name for name in names if folded(name) in known]


def _parts(name: str) -> list[str]:
    parts = folded(name).replace("\\", "/").split("/")
    return [part for part in parts if part not in ("", ".", "..")] or [name]
