"""Finding the picture that a name in a table stands for."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Generic, TypeVar

from semblant.errors import InputError, some
from semblant.storage.catalog import Catalog

K = TypeVar("K")


class Names(Generic[K]):
    """Matches ids and paths with or without folder and suffix, in any case and Unicode form."""

    def __init__(self, entries: Iterable[tuple[K, str, Path | None]] = ()) -> None:
        self._by_id: dict[str, K] = {}
        self._by_last: defaultdict[str, list[tuple[K, str, list[str], int]]] = defaultdict(list)
        for key, item_id, path in entries:
            self._by_id.setdefault(item_id, key)
            parts = _parts(str(path or item_id))
            entry = key, item_id, parts, len(_parts(item_id))
            for last in {parts[-1], posixpath.splitext(parts[-1])[0]}:
                self._by_last[last].append(entry)

    @staticmethod
    def of_items(items: Catalog) -> "Names[int]":
        return Names((item.number, item.id, items.file(item)) for item in items)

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
        if name in self._by_id:
            return {self._by_id[name]: name}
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


def folded(text: str) -> str:
    """Text without the differences of case, spacing and Unicode form that people do not mean."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _parts(name: str) -> list[str]:
    parts = folded(name).replace("\\", "/").split("/")
    return [part for part in parts if part not in ("", ".", "..")] or [name]
