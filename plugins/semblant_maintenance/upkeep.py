"""`Collection.upkeep`."""

import os
from pathlib import Path

from semblant import Collection
from semblant.utils.arguments import PathLike
from semblant.utils.reports import Progress, quiet
from semblant_maintenance.backup import Backup, backup
from semblant_maintenance.check import Checkup, check
from semblant_maintenance.relocation import Relocation, relocate


class Upkeep:
    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    def check(self, *, progress: Progress = quiet) -> Checkup:
        """Read all of the store, and list each fault with what to do about it. Nothing is changed."""
        return check(self._collection, progress)

    def backup(self, path: PathLike, *, store: str = "lmdb", progress: Progress = quiet) -> Backup:
        """Copy the store as it is at one moment into a new folder, as a store of the kind `store`.

        Others may read and write meanwhile. The copy leaves out the space of removed images.
        """
        return backup(self._collection, Path(os.path.realpath(path)), store, progress)

    def relocate(self, old: PathLike, new: PathLike) -> Relocation:
        """Follow an indexed folder, or all that were below `old`, to `new`. No image is read."""
        return self._collection.write(lambda s: relocate(s, os.fspath(old), os.fspath(new)))
