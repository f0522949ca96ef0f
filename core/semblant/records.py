"""`Collection.records`: small JSON values that a plugin keeps in the store."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from semblant.errors import InputError, StoreError
from semblant.storage.catalog import digest_of
from semblant.storage.contents import Contents
from semblant.workspace import Workspace

T = TypeVar("T")


class Records:
    """They are committed, backed up and copied with the collection. Core never reads them.

    A record has a name on a shelf. Begin your shelves' names with your plugin's.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def get(self, shelf: str, name: str) -> Any:
        """The value, or None if there is none."""
        with self._workspace.read() as contents:
            return _read(contents, _key(shelf, name))[1]

    def list(self, shelf: str) -> dict[str, Any]:
        """A shelf's values, in the order of their names."""
        with self._workspace.read() as contents:
            return dict(sorted(_read(contents, key) for key in _keys(contents, shelf)))

    def put(self, shelf: str, name: str, value: Any) -> None:
        self.update(shelf, name, lambda _: value)

    def update(self, shelf: str, name: str, change: Callable[[Any], T]) -> T:
        """Replace the value, or None, with `change` of it, while no one else can write.

        Nothing changes if `change` raises. It may be called again, and must not use the collection.
        """
        key = _key(shelf, name)

        def write(contents: Contents) -> T:
            value = change(_read(contents, key)[1])
            contents.transaction.put(key, _encoded(shelf, name, value))
            return value

        return self._workspace.write(write)

    def remove(self, shelf: str, name: str | None = None) -> None:
        """Remove a record, if it is there, or with no name the whole shelf."""

        def write(contents: Contents) -> None:
            for key in _keys(contents, shelf) if name is None else [_key(shelf, name)]:
                contents.transaction.delete(key)

        self._workspace.write(write)


def _read(contents: Contents, key: str) -> tuple[str, Any]:
    """A record's name and value."""
    if (stored := contents.snapshot.get(key)) is None:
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


def _keys(contents: Contents, shelf: str) -> list[str]:
    return list(contents.snapshot.keys(_prefix(shelf)))


# A name can be longer than any key, so the key has its digest and the value has the name.
def _key(shelf: str, name: str) -> str:
    return _prefix(shelf) + digest_of(name).hex()


def _prefix(shelf: str) -> str:
    return f"record/{digest_of(shelf).hex()}/"
