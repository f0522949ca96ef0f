"""The files beside a picture that describe it: ratings, edits, captions and labels."""

import functools
import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

_SUFFIXES = {".xmp", ".aae", ".json", ".xml", ".txt", ".caption", ".pp3", ".dop", ".yml", ".yaml"}


class Sidecars:
    """Each folder is listed once."""

    def __init__(self, leaving: Collection[Path]) -> None:
        self._leaving = leaving
        self._by_stem = functools.cache(_by_stem)

    def of(self, picture: Path) -> list[Path]:
        """Those named `a.jpg.xmp`, and `a.xmp` too unless another file `a.*` stays and may own it."""
        own, shared = (
            self._by_stem(picture.parent).get(s, []) for s in (picture.name, picture.stem)
        )
        others = (path for path in shared if path.suffix.lower() not in _SUFFIXES)
        found = [*own, *(shared if all(path in self._leaving for path in others) else [])]
        return [path for path in found if path.suffix.lower() in _SUFFIXES and path != picture]


def _by_stem(folder: Path) -> dict[str, list[Path]]:
    found = defaultdict(list)
    with os.scandir(folder) as listing:
        for path in sorted(Path(entry.path) for entry in listing if not entry.is_dir()):
            found[path.stem].append(path)
    return found
