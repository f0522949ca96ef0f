"""The store component: recognising an LMDB folder and connecting to it."""

from pathlib import Path

from semblant import Connection, Store
from semblant_lmdb.environment import DATA_FILE, LOCK_FILE, SharedEnvironment


class LmdbStore(Store):
    """A memory-mapped B-tree. Readers never wait, and a crash loses nothing that was committed."""

    def holds(self, folder: Path) -> bool:
        # LMDB makes the lock file first, so a store whose making was cut short has only that.
        return (folder / DATA_FILE).is_file() or (folder / LOCK_FILE).is_file()

    def connect(self, folder: Path) -> Connection:
        return SharedEnvironment.open(folder)
