"""A part of a collection, read as if it were the whole."""

from collections.abc import Iterator, Sequence

from semblant.components.store import Snapshot as KeyValues
from semblant.search.snapshot import CollectionSnapshot
from semblant_shards import rows
from semblant_shards.rows import Rows


class Overlay(CollectionSnapshot):
    """The shared state, with rows from the shards laid over it. The store is not changed."""

    def __init__(self, snapshot: CollectionSnapshot, images: int) -> None:
        super().__init__(snapshot.workspace, _Changes(snapshot.kv))
        # The uniform prior of `bayes` is one in all the images.
        self.manifest.count = images

    def include(self, parts: Sequence[Rows]) -> None:
        """Add rows. The views' counts are left alone, so that no search cache is built for them."""
        rows.put(self.over(self.kv), parts)


class _Changes:
    """A `Transaction` that is never committed."""

    def __init__(self, under: KeyValues) -> None:
        self._under = under
        self._changes: dict[str, bytes | None] = {}

    def get(self, key: str) -> bytes | memoryview | None:
        return self._changes[key] if key in self._changes else self._under.get(key)

    def keys(self, prefix: str) -> Iterator[str]:
        kept = [key for key in self._under.keys(prefix) if key not in self._changes]
        put = [
            k for k, value in self._changes.items() if value is not None and k.startswith(prefix)
        ]
        return iter(sorted(kept + put))

    def put(self, key: str, value: bytes) -> None:
        self._changes[key] = value

    def delete(self, key: str) -> None:
        self._changes[key] = None
