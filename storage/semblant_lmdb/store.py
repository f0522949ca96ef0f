"""The store component: recognising an LMDB folder and connecting to it."""

from pathlib import Path

from semblant import Connection, Store
from semblant_lmdb import files
from semblant_lmdb.connection import LmdbConnection


class LmdbStore(Store):
    """A memory-mapped B-tree. Readers never wait, and a crash loses nothing that was committed."""

    def holds(self, folder: Path) -> bool:
        return files.any_in(folder)

    def connect(self, folder: Path) -> Connection:
        return LmdbConnection(folder)
