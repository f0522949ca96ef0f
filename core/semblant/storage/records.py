"""What plugins keep by name: JSON values, and arrays. Core never reads them."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping
from typing import TYPE_CHECKING, Any

import numpy as np

from semblant.storage import codec
from semblant.utils.digests import digest_of

if TYPE_CHECKING:
    from semblant.storage.snapshot import StoreSnapshot


class JsonRecords(MutableMapping[str, Any]):
    """One namespace in a snapshot. A name can be longer than any key, so the key has its digest."""

    PREFIX = "record/"

    def __init__(self, snapshot: StoreSnapshot, namespace: str) -> None:
        self._snapshot, self._namespace = snapshot, namespace
        self._prefix = f"{self.PREFIX}{digest_of(namespace).hex()}/"

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._snapshot.kv.get(self.key(name)) is not None

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return self._read(self.key(name))[1]

    def __setitem__(self, name: str, value: Any) -> None:
        self._snapshot.require_writable()
        self._snapshot.transaction.put(self.key(name), self._encoded(name, value))

    def __delitem__(self, name: str) -> None:
        self._snapshot.require_writable()
        if name not in self:
            raise KeyError(name)
        self._snapshot.transaction.delete(self.key(name))

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._read(key)[0] for key in self._snapshot.kv.keys(self._prefix)))

    def __len__(self) -> int:
        return sum(1 for _ in self._snapshot.kv.keys(self._prefix))

    def clear(self) -> None:
        self._snapshot.require_writable()
        self._snapshot.delete_keys(self._prefix)

    def key(self, name: str) -> str:
        return self._prefix + digest_of(name).hex()

    def _read(self, key: str) -> tuple[str, Any]:
        match codec.from_json(self._snapshot.kv.get(key)):
            case {"name": name, "value": value}:
                return name, value
        raise codec.damaged(f"{key} is no record")

    def _encoded(self, name: str, value: Any) -> bytes:
        record = {"shelf": self._namespace, "name": name, "value": value}
        return codec.to_json(record, f"the record {name!r}").encode()


class ArrayRecords(JsonRecords):
    """Each value is NumPy arrays by name, with text as objects. They are read back as copies."""

    PREFIX = "arrays/"

    def _read(self, key: str) -> tuple[str, Any]:
        columns = dict(codec.unpack(bytes(self._snapshot.kv.get(key) or b""), verify=True))
        return columns.pop("#name")[0], {name: array.copy() for name, array in columns.items()}

    def _encoded(self, name: str, value: Any) -> bytes:
        return codec.pack({"#name": np.array([name], object), **value})
