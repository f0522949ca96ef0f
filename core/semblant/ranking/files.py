"""Files that are worked out from a large view, to be mapped into memory. Any may be deleted."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from semblant.errors import PluginError, StoreError
from semblant.storage.table import Block

T = TypeVar("T")

FOLDER = "cache"
_BLOCKS_IN_A_RUN = 16


class CacheFolder:
    """In the store's folder if that can be written, or else while the collection is open."""

    def __init__(self, store: Path | None) -> None:
        self._store = store
        self._temporary: tempfile.TemporaryDirectory[str] | None = None

    def file(self, family: str, content: object, write: Callable[[Path], None]) -> Path:
        """The file for `content`, which is written, whole or not at all, if it is not there."""
        name = f"{family}-{digest(content)}"
        if self._store and (self._store / FOLDER / name).is_file():
            return self._store / FOLDER / name
        try:
            path = self._writable() / name
            if not path.is_file():
                with tempfile.TemporaryDirectory(
                    prefix=f"{family}-draft", dir=path.parent
                ) as draft:
                    write(Path(draft, name))
                    with Path(draft, name).open("r+b") as file:
                        os.fsync(file.fileno())
                    os.replace(Path(draft, name), path)
        except OSError as error:
            raise StoreError(
                f"cannot write the search cache ({error.strerror}); free some space on its disk"
            ) from error
        return path

    def prune(self, families: Collection[str], family: str, kept: Collection[Path]) -> None:
        """Drop the other files of `family`, and all whose names start with none of `families`."""
        with contextlib.suppress(OSError):  # Another process may be at it too.
            for path in self._writable().iterdir():
                is_stale = path.name.startswith(family) or not path.name.startswith(tuple(families))
                if is_stale and path not in kept and path.is_file():
                    path.unlink()

    def mended(self, family: str, use: Callable[["CacheFolder"], T]) -> T:
        """If a file turns out to be damaged, or to have just been pruned, make its family again."""
        try:
            return use(self)
        except (StoreError, PluginError, OSError, ValueError, LookupError):
            self.prune([""], family, ())
            return use(self)

    def close(self) -> None:
        if self._temporary is not None:
            self._temporary.cleanup()

    def _writable(self) -> Path:
        if (
            self._store
            and os.access(self._store, os.W_OK)
            and not (self._store / FOLDER).is_symlink()
        ):
            (self._store / FOLDER).mkdir(exist_ok=True)
            return self._store / FOLDER
        self._temporary = self._temporary or tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        return Path(self._temporary.name)


def digest(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:16]


def runs(blocks: Sequence[Block], last: int) -> Iterator[tuple[int, list[Block]]]:
    """The blocks of each file, by its first index. Runs halve towards the `last`, where items arrive."""
    start, size = 0, _BLOCKS_IN_A_RUN
    while start <= last:
        while size > 1 and start + size > last:
            size //= 2
        if run := [block for block in blocks if start <= block.index < start + size]:
            yield start, run
        start += size
