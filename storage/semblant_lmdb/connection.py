"""One opener's use of a store, which ends if other files take its place."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

from semblant import Snapshot, Transaction
from semblant_lmdb import files
from semblant_lmdb.environment import SharedEnvironment

T = TypeVar("T")


class LmdbConnection:
    """LMDB would go on using files that have lost their names, where no one finds a write again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._shared = SharedEnvironment.open(self._folder)

    def read(self) -> AbstractContextManager[Snapshot]:
        self._check_in_place()
        return self._shared.read()

    def write(self, change: Callable[[Transaction], T]) -> T:
        def checked(transaction: Transaction) -> T:
            result = change(transaction)
            self._check_in_place()
            return result

        self._check_in_place()
        result = self._shared.write(checked)
        self._check_in_place()  # It may have been replaced during the commit.
        return result

    def verify(self) -> list[str]:
        self._check_in_place()
        return self._shared.verify()

    def close(self) -> None:
        self._shared.close()

    def _check_in_place(self) -> None:
        if not self._shared.is_at(self._folder):
            raise files.replaced(self._folder)
