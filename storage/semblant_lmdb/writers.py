"""Keeping a write from waiting for ever on the lock of a writer that was killed.

On macOS and the BSDs, LMDB 0.9 locks with POSIX semaphores, which stay taken when their holder
dies, until every process has closed the store (`lmdb.h`, "Caveats"). So writers there first take
a `flock`, which does end with its process, and leave a marker file for as long as they hold it.
"""

import contextlib
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from semblant import StoreError
from semblant_lmdb import files

LOCK_OUTLIVES_WRITER = sys.platform not in ("linux", "win32")
_PATIENCE_SECONDS = 5


@contextlib.contextmanager
def turn(folder: Path) -> Iterator[None]:
    """To be held around each write transaction."""
    if not LOCK_OUTLIVES_WRITER:
        yield
        return
    import fcntl

    marker, descriptor = folder / files.WRITING, os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if marker.exists() and _is_stuck(folder):
            raise StoreError(
                f"the store at {folder} is still locked by a writer that was killed; close it in "
                "every program that has it open, this one too, and try again"
            )
        marker.unlink(missing_ok=True)  # It could be a link.
        marker.touch(exist_ok=False)
        try:
            yield
        finally:
            marker.unlink(missing_ok=True)
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # A forked child may hold a copy of the descriptor.
        os.close(descriptor)


def _is_stuck(folder: Path) -> bool:
    """A wait for LMDB's lock cannot be given up, so a process of its own tries it."""
    return files.probe(folder, str(_PATIENCE_SECONDS)) == -signal.SIGALRM
