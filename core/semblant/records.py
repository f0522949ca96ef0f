"""`Collection.records`: small JSON values that a plugin keeps in the store."""

import json
from typing import Any

from semblant.storage.catalog import digest_of
from semblant.workspace import Workspace


class Records:
    """They are committed, backed up and copied with the collection. Core never reads them."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def get(self, shelf: str, name: str) -> Any:
        """The value, or None if there is none."""
        with self._workspace.read() as contents:
            value = contents.snapshot.get(_key(shelf, name))
            return None if value is None else json.loads(bytes(value))["value"]

    def put(self, shelf: str, name: str, value: Any) -> None:
        encoded = json.dumps({"shelf": shelf, "name": name, "value": value}).encode()
        self._workspace.write(lambda c: c.transaction.put(_key(shelf, name), encoded))


def _key(shelf: str, name: str) -> str:
    return f"record/{digest_of(shelf).hex()}/{digest_of(name).hex()}"
