"""The folders that a collection's files lie in."""

import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Folder:
    """An indexed folder. Items keep their paths relative to it."""

    key: int
    absolute: str
    beside: str | None = None
    """Its path from the folder that holds the store, if it lies there: the two move together."""
    whole: bool = True
    """False if only single files in it were named, so that the rest are not picked up."""
    witnesses: list[str] = field(default_factory=list)
    """A few of its files. They tell a store that moved with it from one that moved alone."""

    def locate(self, store: Path | None) -> str:
        """Where the folder is now."""
        if store is not None and self.beside is not None:
            moved = os.path.normpath(store.parent / self.beside)
            if moved != self.absolute and any(Path(moved, w).exists() for w in self.witnesses):
                return moved
        return self.absolute

    def settle(self, path: str, store: Path | None) -> None:
        """Record that the folder is at `path`."""
        self.absolute = path
        self.beside = None if store is None else below(path, str(store.parent))


def below(path: str, folder: str) -> str | None:
    """`path` relative to `folder`, with forward slashes; "" for itself; None if it lies outside."""
    if path == folder:
        return ""
    prefix = os.path.join(folder, "")
    return path[len(prefix) :].replace(os.sep, "/") if path.startswith(prefix) else None


def join(folder: str, relative: str) -> str:
    return os.path.join(folder, relative.replace("/", os.sep))


def spellings(path: str | os.PathLike[str]) -> list[str]:
    """The absolute paths that a file may be known by: as given, then with its links resolved."""
    given = os.path.abspath(path)
    parent, name = os.path.split(given)
    in_real_folder = os.path.join(os.path.realpath(parent), name)
    return list(dict.fromkeys([given, in_real_folder, os.path.realpath(path)]))
