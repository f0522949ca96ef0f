"""`Collection.records`: a snapshot's records, with one transaction for each call."""

from collections.abc import Callable
from typing import Any, TypeVar

from semblant import Collection, WriteSnapshot

T = TypeVar("T")


class Records:
    """JSON values by namespace (`shelf`) and name. Begin your namespaces with your plugin's name."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    def get(self, shelf: str, name: str) -> Any:
        """The value, or None if there is none."""
        with self._collection.snapshot() as snapshot:
            return snapshot.records(shelf).get(name)

    def list(self, shelf: str) -> dict[str, Any]:
        """A namespace's values, in the order of their names."""
        with self._collection.snapshot() as snapshot:
            return dict(snapshot.records(shelf))

    def put(self, shelf: str, name: str, value: Any) -> None:
        self.update(shelf, name, lambda _: value)

    def update(self, shelf: str, name: str, change: Callable[[Any], T]) -> T:
        """Replace the value, or None, with `change` of it, while no one else can write.

        Nothing changes if `change` raises. It may be called again, and must not use the collection.
        """

        def write(snapshot: WriteSnapshot) -> T:
            records = snapshot.records(shelf)
            records[name] = value = change(records.get(name))
            return value

        return self._collection.write(write)

    def remove(self, shelf: str, name: str | None = None) -> None:
        """Remove a record, if it is there, or with no name all of the namespace."""

        def write(snapshot: WriteSnapshot) -> None:
            records = snapshot.records(shelf)
            if name is None:
                records.clear()
            elif name in records:
                del records[name]

        self._collection.write(write)
