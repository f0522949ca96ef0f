"""A store's files, and what can be told from them before LMDB reads any."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from semblant import StoreError

DATA = "data.mdb"
LOCK = "lock.mdb"
# LMDB takes a missing or empty data file for a new store. This file is there only while that is so.
MAKING = "making"
# Where LMDB's lock can outlive a writer, this file is there while one holds it.
WRITING = "writing"
RESTORE = "copy the store again or restore a backup, or else delete it and index again"


def any_in(folder: Path) -> bool:
    # In the order of their making, as another process may be making them now.
    return any((folder / name).is_file() for name in (MAKING, LOCK, DATA))


def are_writable(folder: Path) -> bool:
    paths = (folder, folder / DATA, folder / LOCK)
    return all(os.access(path, os.W_OK) for path in paths if path.exists())


def identity(file: Path) -> tuple[int, int]:
    """A file's device and inode: the same under any name, and new if it is made anew."""
    try:
        status = file.stat()
    except (FileNotFoundError, NotADirectoryError):
        return -1, -1
    return status.st_dev, status.st_ino


def replaced(folder: Path) -> StoreError:
    return StoreError(
        f"the store at {folder} was replaced, moved or deleted while it was open; close it in "
        "every program that has it open, open it again, and repeat any change"
    )


@contextlib.contextmanager
def opening(folder: Path) -> Iterator[None]:
    """Tell a store that is yet to be made, or was killed in the making, from one that lost its data."""
    if (folder / LOCK).is_symlink():  # LMDB would write over whatever it leads to.
        raise StoreError(f"{folder / LOCK} is a link; delete it, and it will be made anew")
    if not any_in(folder):
        (folder / MAKING).touch()
    elif ((folder / DATA).is_symlink() or not (folder / MAKING).exists()) and not _size(folder):
        raise StoreError(f"{folder / DATA} is missing or cut short, at 0 bytes; {RESTORE}")
    yield
    with contextlib.suppress(OSError):
        (folder / MAKING).unlink()


def check_length(folder: Path, pages: int, page_size: int) -> None:
    """Reading past the end of a mapped file kills the process, so look first."""
    size, needed = _size(folder), pages * page_size
    if size < needed and (size % page_size or not _is_readable(folder)):
        raise StoreError(
            f"{folder / DATA} is cut short, at {size:,} of {needed:,} bytes; {RESTORE}"
        )


def _is_readable(folder: Path) -> bool:
    """LMDB never writes pages that it frees in the same commit, so a sound file can be short too.

    The only way to tell is to read every page in use, which a process of its own can risk.
    """
    return probe(folder) == 0


def probe(folder: Path, *arguments: str) -> int:
    """The exit status of `probe.py`."""
    # -P, or it would import from the current folder, which may be the stranger's store itself.
    command = [sys.executable, "-P", str(Path(__file__).with_name("probe.py")), str(folder)]
    return subprocess.run([*command, *arguments], capture_output=True).returncode


def _size(folder: Path) -> int:
    return (folder / DATA).stat().st_size if (folder / DATA).exists() else 0
