"""Files that are worked out from a large view, to be mapped into memory. Any may be deleted."""

import contextlib
import hashlib
import logging
import mmap
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar, cast
from weakref import WeakValueDictionary

import xxhash

from semblant.storage import codec
from semblant.storage.cache import LACKING, Prepared
from semblant.storage.table import NUMBER, Block
from semblant.utils.errors import PluginError, SemblantError, StoreError
from semblant.utils.files import draft_in, is_draft
from semblant.utils.reports import Progress, quiet

T = TypeVar("T")

FOLDER = "cache"
PROGRESS: ContextVar[Progress] = ContextVar("progress", default=quiet)
_BLOCKS_IN_A_RUN = 16
_NOTE = "wanted-"

log = logging.getLogger(__name__)


class NotPreparedError(SemblantError):
    """A search needs a file that no write has made."""


@contextlib.contextmanager
def only_reading() -> Iterator[list[int]]:
    """Within it no file is written or pruned. It gives `LACKING`."""
    lacking: list[int] = []
    token = LACKING.set(lacking)
    try:
        yield lacking
    finally:
        LACKING.reset(token)


@contextlib.contextmanager
def reporting(progress: Progress) -> Iterator[None]:
    token = PROGRESS.set(progress)
    try:
        yield
    finally:
        PROGRESS.reset(token)


class CacheFolder:
    """In the store's folder if that can be written, or else while the collection is open.

    A file's suffix is its checksum, which is verified before the file is first used.
    """

    def __init__(self, store: Path | None) -> None:
        self._kept = store / FOLDER if store else None
        self._is_writable = store is not None and os.access(store, os.W_OK)
        self._temporary: tempfile.TemporaryDirectory[str] | None = None
        self._verified: set[Path] = set()
        self._mapped: WeakValueDictionary[tuple[Path, int], object] = WeakValueDictionary()

    def file(self, family: str, content: object, write: Callable[[Path], None]) -> Path:
        """The file for `content`. If it is missing, damaged or unreadable, it is rebuilt."""
        if path := self.existing(family, content):
            return path
        if LACKING.get() is not None:
            raise NotPreparedError("the search cache lacks a file; run `semblant index`")
        self._verified.add(path := self._built(f"{family}-{digest(content)}", write))
        return path

    def note(self, text: str) -> None:
        """Keep a few words for later writers, for as long as the folder lasts."""

        def write(path: Path) -> None:
            path.write_bytes(text.encode())

        with contextlib.suppress(StoreError):
            self.file(_NOTE, text, write)

    def notes(self) -> Iterator[bytes]:
        for path in sorted(filter(_is_intact, self._listed(_NOTE))):
            with contextlib.suppress(OSError):
                yield path.read_bytes()

    def existing(self, family: str, content: object) -> Path | None:
        """The file for `content`, if it is there and intact."""
        for path in self._listed(f"{family}-{digest(content)}."):
            if path in self._verified or _is_intact(path):
                self._verified.add(path)
                return path
            self._delete(path)
        return None

    def mapped(self, path: Path, opened: Callable[[Path], T]) -> T:
        """A file that is still open is shared: mapping it again costs as much as scanning it."""
        # By its inode too, as a damaged file is rebuilt under the same name.
        key = path, path.stat().st_ino
        if (found := self._mapped.get(key)) is None:
            found = self._mapped[key] = opened(path)
        return cast(T, found)

    def damaged(self) -> list[Path]:
        """Verify every file now. Searches stop trusting those that fail."""
        files = [path for path in self._listed() if path.suffix and not is_draft(path)]
        failed = [path for path in files if not _is_intact(path) and os.path.lexists(path)]
        self._verified.difference_update(failed)
        return failed

    def prune(self, families: Collection[str], family: str, kept: Collection[Path]) -> None:
        """Drop the other files of `family`, and all whose names start with none of `families`."""
        for path in self._listed() if LACKING.get() is None else ():
            is_stale = path.name.startswith(family) or not path.name.startswith((*families, _NOTE))
            if (is_stale or not path.suffix) and path not in kept and not is_draft(path):
                self._delete(path)

    def or_rebuilt(self, family: str, use: Callable[["CacheFolder"], T]) -> T:
        """If a file turns out to be unusable, or to have just been pruned, rebuild its family."""
        try:
            return use(self)
        except (StoreError, PluginError, OSError, ValueError, LookupError) as error:
            if LACKING.get() is not None:
                raise NotPreparedError(f"the search cache is unusable ({error})") from error
            self.prune([""], family, ())
            return use(self)

    def close(self) -> None:
        if self._temporary is not None:
            self._temporary.cleanup()

    def _listed(self, prefix: str = "") -> Iterator[Path]:
        temporary = Path(self._temporary.name) if self._temporary else None
        for folder in filter(None, (temporary, self._kept)):
            with contextlib.suppress(OSError):
                yield from (folder / n for n in os.listdir(folder) if n.startswith(prefix))

    def _built(self, name: str, write: Callable[[Path], None]) -> Path:
        if self._kept and self._is_writable and not self._kept.is_symlink():
            try:
                self._kept.mkdir(exist_ok=True)
                return _written(self._kept, name, write)
            except OSError as error:
                if self._temporary is None:
                    log.warning(
                        "cannot write the search cache at %s (%s), so a temporary one is built; "
                        "check its permissions and the disk's free space",
                        self._kept,
                        error.strerror,
                    )
        try:
            self._temporary = self._temporary or tempfile.TemporaryDirectory(
                ignore_cleanup_errors=True
            )
            return _written(Path(self._temporary.name), name, write)
        except OSError as error:
            raise StoreError(
                f"cannot write the search cache ({error.strerror}); free some space on its disk"
            ) from error

    def _delete(self, path: Path) -> None:
        self._verified.discard(path)
        if path.parent != self._kept or (self._is_writable and not path.parent.is_symlink()):
            shutil.rmtree(path, ignore_errors=True)
            with contextlib.suppress(OSError):  # Another process may be at it too.
                path.unlink()


class MappedBlock:
    """A prepared block that is read in place."""

    pack, unpack = staticmethod(codec.pack), staticmethod(codec.unpack)
    """Its encoding of named arrays, for a file that holds other data too."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        self._arrays = dict(codec.unpack(data))
        del self._arrays[NUMBER]
        self._numbers = codec.unpack(data, [NUMBER], verify=True)[NUMBER]

    @staticmethod
    def write(path: Path, prepared: Prepared) -> None:
        codec.check_storable(prepared[1])
        path.write_bytes(codec.pack({NUMBER: prepared[0], **prepared[1]}))

    def read(self) -> Prepared:
        return self._numbers, self._arrays


def _written(folder: Path, name: str, write: Callable[[Path], None]) -> Path:
    """Write the file atomically."""
    with draft_in(folder) as draft:
        write(draft / name)
        with (draft / name).open("r+b") as file:
            os.fsync(file.fileno())
        return (draft / name).replace(folder / f"{name}{_checksum(draft / name)}")


def _is_intact(path: Path) -> bool:
    try:
        return path.is_file() and path.suffix == _checksum(path)
    except OSError:
        return False


def _checksum(path: Path) -> str:
    """By reading, not mapping: a bad sector is then an error, and does not kill the process."""
    with path.open("rb") as file:
        return f".{hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()}"


def digest(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:16]


def segments(blocks: Sequence[Block], last: int) -> Iterator[tuple[int, list[Block]]]:
    """Each segment's first index and blocks. Segments halve in size towards `last`, where items arrive."""
    start, size = 0, _BLOCKS_IN_A_RUN
    while start <= last:
        while size > 1 and start + size > last:
            size //= 2
        if run := [block for block in blocks if start <= block.index < start + size]:
            yield start, run
        start += size
