"""The folders that a collection's files lie in."""

import heapq
import os
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from semblant.utils import parts
from semblant.utils.paths import below, join

SENTINELS = 16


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
        return (join(path, parts.split(sentinel)[0]) for sentinel in self.sentinels)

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
