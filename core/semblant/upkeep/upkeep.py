"""`Collection.upkeep`."""

from semblant.workspace import Workspace


class Upkeep:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
