"""`Collection.records`: small JSON values that a plugin keeps in the store."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.digests import digest_of
from semblant.utils.errors import InputError, StoreError

T = TypeVar("T")


class Records:
    """They are committed, backed up and copied with the collection. Core never reads them.

    A record has a name on a shelf. Begin your shelves' names with your plugin's.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def get(self, shelf: str, name: str) -> Any:
        """The value, or None if there is none."""
        with self._workspace.read() as snapshot:
            return _read(snapshot, _key(shelf, name))[1]

    def list(self, shelf: str) -> dict[str, Any]:
        """A shelf's values, in the order of their names."""
        with self._workspace.read() as snapshot:
            return dict(sorted(_read(snapshot, key) for key in _keys(snapshot, shelf)))

    def put(self, shelf: str, name: str, value: Any) -> None:
        self.update(shelf, name, lambda _: value)

    def update(self, shelf: str, name: str, change: Callable[[Any], T]) -> T:
        """Replace the value, or None, with `change` of it, while no one else can write.

        Nothing changes if `change` raises. It may be called again, and must not use the collection.
        """
        key = _key(shelf, name)

        def write(snapshot: StoreSnapshot) -> T:
            value = change(_read(snapshot, key)[1])
            snapshot.transaction.put(key, _encoded(shelf, name, value))
            return value

        return self._workspace.write(write)

    def remove(self, shelf: str, name: str | None = None) -> None:
        """Remove a record, if it is there, or with no name the whole shelf."""

        def write(snapshot: StoreSnapshot) -> None:
            for key in _keys(snapshot, shelf) if name is None else [_key(shelf, name)]:
                snapshot.transaction.delete(key)

        self._workspace.write(write)


def _read(snapshot: StoreSnapshot, key: str) -> tuple[str, Any]:
    """A record's name and value."""
    if (stored := snapshot.kv.get(key)) is None:
        return "", None
    try:
        record = json.loads(bytes(stored))
        return record["name"], record["value"]
    except (ValueError, TypeError, KeyError) as error:
        raise StoreError(f"the store's {key} is damaged; restore it from a backup") from error


def _encoded(shelf: str, name: str, value: Any) -> bytes:
    try:
        return json.dumps({"shelf": shelf, "name": name, "value": value}, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the record {name!r} is not JSON ({error}); give lists, dictionaries, text and numbers"
        ) from error


def _keys(snapshot: StoreSnapshot, shelf: str) -> list[str]:
    return list(snapshot.kv.keys(_prefix(shelf)))


# A name can be longer than any key, so the key has its digest and the value has the name.
def _key(shelf: str, name: str) -> str:
    return _prefix(shelf) + digest_of(name).hex()


def _prefix(shelf: str) -> str:
    return f"record/{digest_of(shelf).hex()}/"
