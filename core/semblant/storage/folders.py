"""The folders that a collection's files lie in."""

import heapq
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from semblant.utils.names import on_disk

SENTINELS = 16
_SCHEME = re.compile(r"[a-z][\w+.:-]+://", re.IGNORECASE)


@dataclass
class Folder:
    """An indexed folder. Items keep their paths relative to it."""

    key: int
    absolute: str
    beside: str | None = None
    """Its path from the folder that holds the store, if it lies there: the two move together."""
    whole: bool = True
    """False if only single files in it were named, so that the rest are not picked up."""
    sentinels: list[str] = field(default_factory=list)
    """A few of its files. They tell a store that moved with it from one that moved alone."""
    mounts: list[str] = field(default_factory=list)
    """Its subfolders that have been seen on another drive, and so may go offline by themselves."""
    source: str | None = None
    """The plugin that reads it, unless it is a folder on disk. Then it may be an archive or a URL."""

    def locate(self, store: Path | None) -> str:
        """Where the folder is now."""
        if store is not None and self.beside is not None:
            moved = os.path.normpath(store.parent / self.beside)
            if moved != self.absolute and self.is_at(moved):
                return moved
        return self.absolute

    def is_at(self, path: str) -> bool:
        return any(map(os.path.exists, [path] if self.source else self.files(path)))

    def files(self, path: str) -> Iterator[str]:
        """The sentinel files, if the folder were at `path`."""
        return (join(path, sentinel) for sentinel in self.sentinels)

    def consider(self, paths: Iterable[str]) -> None:
        """Choose sentinel files by hash, so that they are spread out and seldom all go together."""
        self.sentinels = heapq.nsmallest(
            SENTINELS,
            {*self.sentinels, *paths},
            key=lambda path: (zlib.crc32(path.encode("utf-8", "surrogatepass")), path),
        )

    def settle(self, path: str, store: Path | None) -> None:
        """Record that the folder is at `path`."""
        self.absolute = path
        self.beside = None if store is None else below(path, str(store.parent))


def below(path: str, folder: str) -> str | None:
    """`path` relative to `folder`, with forward slashes; "" for itself; None if it lies outside."""
    if path == folder:
        return ""
    prefix = join(folder, "")
    return path[len(prefix) :].replace(os.sep, "/") if path.startswith(prefix) else None


def join(folder: str, relative: str) -> str:
    if is_url(folder):
        return f"{folder}/{relative}"
    return os.path.join(folder, relative.replace("/", os.sep))


def is_url(address: str) -> bool:
    return "://" in address and bool(_SCHEME.match(address))


def with_parents(path: str) -> Iterator[str]:
    """`path`, then each folder above it."""
    yield path
    while path != (path := os.path.dirname(path)):
        yield path


def spellings(path: str | os.PathLike[str]) -> list[str]:
    """The absolute paths that a file may be known by: as given, then with its links resolved."""
    if is_url(path := on_disk(path)):
        return [path.rstrip("/")]
    given = os.path.abspath(path)
    parent, name = os.path.split(given)
    in_real_folder = os.path.join(os.path.realpath(parent), name)
    return list(dict.fromkeys([given, in_real_folder, os.path.realpath(path)]))
