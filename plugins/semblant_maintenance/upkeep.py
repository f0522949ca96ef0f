"""`Collection.upkeep`."""

import os

from semblant.storage.workspace import Workspace
from semblant.utils.reports import Progress, quiet
from semblant_maintenance import backup, check, relocation
from semblant_maintenance.checkup import Checkup


class Upkeep:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def check(self, *, progress: Progress = quiet) -> Checkup:
        """Read all of the store, and list each fault with what to do about it. Nothing is changed."""
        return check.check(self._workspace, progress)

    def backup(
        self, path: str | os.PathLike[str], *, store: str = "lmdb", progress: Progress = quiet
    ) -> backup.Backup:
        """Copy the store as it is at one moment into a new folder, as a store of the kind `store`.

        Others may read and write meanwhile. The copy leaves out the space of removed images.
        """
        return backup.backup(self._workspace, path, store, progress)

    def relocate(
        self, old: str | os.PathLike[str], new: str | os.PathLike[str]
    ) -> relocation.Relocation:
        """Follow an indexed folder, or all that were below `old`, to `new`. No image is read."""
        return self._workspace.write(lambda snapshot: relocation.relocate(snapshot, old, new))
