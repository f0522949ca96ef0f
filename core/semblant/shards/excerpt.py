"""A part of a collection, read as if it were the whole."""

from collections.abc import Iterator, Sequence

from semblant.components.store import Snapshot
from semblant.ranking.reading import Reading
from semblant.shards import rows
from semblant.shards.rows import Rows
from semblant.storage.contents import Contents


class Excerpt(Reading):
    """A shard or the head, with rows from other shards laid over it. The store is not changed."""

    def __init__(self, reading: Reading, images: int) -> None:
        under = reading.contents
        super().__init__(reading.workspace, Contents(_Overlay(under.snapshot), under.store))
        # The uniform prior of `bayes` is one in all the images.
        self.contents.manifest.count = images

    def include(self, parts: Sequence[Rows]) -> None:
        """The counts stay as they were: a view that seemed large would get a search cache."""
        rows.put(Contents(self.contents.snapshot, self.contents.store), parts)


class _Overlay:
    """A `Transaction` that is never committed."""

    def __init__(self, under: Snapshot) -> None:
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
