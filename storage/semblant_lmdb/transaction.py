from collections.abc import Iterator

import lmdb

from semblant_lmdb.in_place import Tree

# Our keys are ASCII. In this encoding any other key, too, comes back as the bytes that it was.
_KEYS = "latin-1"


class LmdbTransaction:
    """An LMDB transaction as Semblant's `Snapshot` or `Transaction`."""

    def __init__(
        self,
        transaction: "lmdb.Transaction[bytes] | lmdb.Transaction[memoryview]",
        tree: Tree | None = None,
    ) -> None:
        self._transaction, self._tree = transaction, tree

    def get(self, key: str) -> bytes | memoryview | None:
        encoded = key.encode(_KEYS)
        return (self._tree and self._tree.large_value(encoded)) or self._transaction.get(encoded)

    def keys(self, prefix: str) -> Iterator[str]:
        start = prefix.encode(_KEYS)
        with self._transaction.cursor() as cursor:
            found = cursor.set_range(start)
            while found and (key := bytes(cursor.key())).startswith(start):
                yield key.decode(_KEYS)
                found = cursor.next()

    def put(self, key: str, value: bytes) -> None:
        self._transaction.put(key.encode(_KEYS), value)

    def delete(self, key: str) -> None:
        self._transaction.delete(key.encode(_KEYS))
