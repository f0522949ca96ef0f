"""One LMDB environment for each store and process, which grows by itself."""

import contextlib
import logging
import mmap
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import ClassVar, TypeVar

import lmdb

from semblant import SemblantError, Snapshot, StoreError, Transaction
from semblant_lmdb import files, in_place, mounts, writers
from semblant_lmdb.gate import Gate
from semblant_lmdb.transaction import LmdbTransaction

T = TypeVar("T")

INITIAL_MAP_SIZE = 64 << 20
_MAX_READERS = 1024

log = logging.getLogger("semblant.lmdb")


class SharedEnvironment:
    """LMDB forbids opening a store twice in a process, so openers share one."""

    _opened: ClassVar[dict[tuple[int, int], "SharedEnvironment"]] = {}
    _opening: ClassVar[threading.Lock] = threading.Lock()

    @classmethod
    def open(cls, folder: Path) -> "SharedEnvironment":
        with cls._opening:
            shared = cls._opened.get(files.identity(folder / files.DATA)) or cls(folder)
            shared._check_process()
            shared._folder = folder  # It may have moved since it was first opened.
            cls._opened[shared._identity] = shared
            shared._users += 1
            return shared

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._process = os.getpid()
        self._users = 0
        self._last_commit = 0
        self._data: mmap.mmap | None = None
        self._gate = Gate()
        self._writing = threading.Lock()
        if kind := mounts.network_file_system(folder):
            log.warning(
                "%s is on a network file system (%s), where LMDB's locks do not hold; "
                "keep the store on a local disk with --store",
                folder,
                kind,
            )
        self._writable = files.are_writable(folder)
        with self._translated(), files.opening(folder), contextlib.ExitStack() as on_error:
            self._environment = self._open()
            on_error.callback(self._environment.close)
            pages = self._environment.info()["last_pgno"] + 1
            self._page_size = self._environment.stat()["psize"]
            files.check_length(folder, pages, self._page_size)
            self._environment.reader_check()  # Frees the slots of readers that were killed.
            on_error.pop_all()
        self._identity = files.identity(folder / files.DATA)
        self._lock_identity = files.identity(folder / files.LOCK)

    def is_at(self, folder: Path) -> bool:
        """Whether others who open `folder` get these data, and for writers this lock."""
        return files.identity(folder / files.DATA) == self._identity and (
            not self._writable or files.identity(folder / files.LOCK) == self._lock_identity
        )

    @contextlib.contextmanager
    def read(self) -> Iterator[Snapshot]:
        with self._translated(), self._begin(write=False) as transaction:
            yield transaction

    def write(self, change: Callable[[Transaction], T]) -> T:
        if not self._writable:
            raise StoreError(f"the store at {self._folder} is read-only; work on a copy of it")
        with self._translated():
            while True:
                try:
                    with self._writing, self._begin(write=True) as transaction:
                        # A killed reader would keep its pages from being reused.
                        self._environment.reader_check()
                        return change(transaction)
                except (lmdb.MapFullError, SemblantError) as error:
                    # In a plugin's hook, it becomes the cause of an error that names the plugin.
                    if not isinstance(error.__cause__ or error, lmdb.MapFullError):
                        raise
                    # Not under the writers' lock, which one of the readers may be waiting for.
                    with self._gate.alone():
                        self._environment.set_mapsize(2 * self._environment.info()["map_size"])

    def verify(self) -> list[str]:
        """Walk every page with lmdb's own verifier, which needs the file at rest: writers wait."""
        from lmdb import verify

        with self._translated(), self._writing, self._begin(write=self._writable):
            try:
                return list(verify.verify(str(self._folder)))  # type: ignore[no-untyped-call]
            except verify.VerifyError as error:
                return [str(error)]

    def close(self) -> None:
        with self._opening:
            self._users -= 1
            if self._users == 0 and self._process == os.getpid():
                with self._gate.alone():
                    self._environment.close()
                self._data = None
                del self._opened[self._identity]

    def _open(self) -> lmdb.Environment:
        while True:
            # Opening begins a transaction, which fails if another process has just grown the map.
            with contextlib.suppress(lmdb.MapResizedError):
                return lmdb.open(
                    os.fsencode(self._folder),
                    map_size=INITIAL_MAP_SIZE,
                    max_readers=_MAX_READERS,
                    readonly=not self._writable,
                    lock=self._writable or os.access(self._folder / files.LOCK, os.W_OK),
                    lib_version=0,
                )

    @contextlib.contextmanager
    def _begin(self, *, write: bool) -> Iterator[LmdbTransaction]:
        self._check_process()
        while True:
            turn = writers.turn(self._folder) if write else contextlib.nullcontext()
            with self._gate.together(), turn:
                seen = self._last_commit
                try:
                    # A writer gets copies, as its own changes may move the pages under a buffer.
                    begin = self._environment.begin
                    transaction = begin(write=True) if write else begin(buffers=True)
                except lmdb.MapResizedError:
                    pass
                else:
                    with transaction:
                        self._check_history(transaction.id() - write, seen, write=write)
                        tree = None if write else self._tree(transaction.id())
                        yield LmdbTransaction(transaction, tree)
                    return
            with self._gate.alone():
                self._environment.set_mapsize(0)  # Adopts the size that another process chose.

    def _tree(self, commit: int) -> in_place.Tree | None:
        size = (self._environment.info()["last_pgno"] + 1) * self._page_size
        if size < in_place.LARGE:
            return None
        if self._data is None or len(self._data) < size:
            with contextlib.suppress(OSError), (self._folder / files.DATA).open("rb") as file:
                if files.identity(self._folder / files.DATA) == self._identity:
                    self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        tree = self._data and in_place.Tree.of(self._data, self._page_size, commit)
        # Only the commit after the next writes over this one's root, which was then read whole.
        return tree if tree and self._environment.info()["last_txnid"] == commit else None

    def _check_history(self, commit: int, seen: int, *, write: bool) -> None:
        """Notice a data file that was overwritten in place, by its number of commits.

        A transaction starts from the `commit` that the lock file names. That never goes back, and
        is the data file's last, unless a writer has committed since a reader began.
        """
        last = self._environment.info()["last_txnid"]
        if not seen <= commit <= last or (write and commit != last):
            raise files.replaced(self._folder)
        self._last_commit = commit

    def _check_process(self) -> None:
        if self._process != os.getpid():
            raise StoreError(
                f"the store at {self._folder} was open when this process was forked; "
                "close it before forking, or start processes with the spawn method"
            )

    @contextlib.contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (
            lmdb.InvalidError,
            lmdb.CorruptedError,
            lmdb.PageNotFoundError,
            lmdb.VersionMismatchError,
        ) as error:
            raise StoreError(
                f"the store at {self._folder} is damaged ({error}); {files.RESTORE}"
            ) from error
        except lmdb.Error as error:
            raise StoreError(
                f"the store at {self._folder} cannot be used ({error}); earlier commits are kept, so "
                "check the disk's free space and the folder's permissions, and try again"
            ) from error
