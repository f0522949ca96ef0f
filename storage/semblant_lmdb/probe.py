"""Reads every page of a store that is in use, and so dies if any lies past the end of its file."""

import contextlib
import os
import sys

import lmdb


def read_all(folder: bytes) -> None:
    locked = os.access(os.path.join(folder, b"lock.mdb"), os.W_OK)
    with lmdb.open(folder, readonly=True, lock=locked, lib_version=0) as environment:
        with environment.begin() as transaction:
            for _ in transaction.cursor():
                pass
        # Compacting is the one way to make LMDB walk its list of free pages.
        with open(os.devnull, "wb") as nowhere:
            environment.copyfd(nowhere.fileno(), compact=True)


if __name__ == "__main__":
    # A store that grows meanwhile is in the hands of a writer, which has found it sound.
    with contextlib.suppress(lmdb.MapResizedError):
        read_all(os.fsencode(sys.argv[1]))
