"""Trials of a store that may kill the process: `probe.py FOLDER`, or `probe.py FOLDER SECONDS`."""

import contextlib
import os
import signal
import sys

import lmdb


def read_all(folder: bytes) -> None:
    """Read every page in use, and so die if any lies past the end of the file."""
    locked = os.access(os.path.join(folder, b"lock.mdb"), os.W_OK)
    with lmdb.open(folder, readonly=True, lock=locked, lib_version=0) as environment:
        with environment.begin() as transaction:
            for _ in transaction.cursor():
                pass
        # Compacting is the one way to make LMDB walk its list of free pages.
        with open(os.devnull, "wb") as nowhere:
            environment.copyfd(nowhere.fileno(), compact=True)


def take_lock(folder: bytes, seconds: int) -> None:
    """Take the writers' lock and free it, or die of SIGALRM."""
    with lmdb.open(folder, create=False, lib_version=0) as environment:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(seconds)
        environment.begin(write=True).abort()
        signal.alarm(0)


if __name__ == "__main__":
    # A store that grows meanwhile is in the hands of a writer, which has found it sound.
    with contextlib.suppress(lmdb.MapResizedError):
        if len(sys.argv) > 2:
            take_lock(os.fsencode(sys.argv[1]), int(sys.argv[2]))
        else:
            read_all(os.fsencode(sys.argv[1]))
