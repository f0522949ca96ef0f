"""Reads every page of a store that is in use, and so dies if any lies past the end of its file."""

import os
import sys

import lmdb

if __name__ == "__main__":
    with lmdb.open(sys.argv[1], readonly=True, lib_version=0) as environment:
        with environment.begin() as transaction:
            for _ in transaction.cursor():
                pass
        # Compacting is the one way to make LMDB walk its list of free pages.
        with open(os.devnull, "wb") as nowhere:
            environment.copyfd(nowhere.fileno(), compact=True)
