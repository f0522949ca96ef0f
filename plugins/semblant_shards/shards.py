"""The public face of a split collection."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from semblant.images.reader import MAX_PIXELS, ImageLike
from semblant.plugins.registry import Registry
from semblant.search.searchable import Searchable
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.memory import MemoryConnection
from semblant.storage.workspace import Workspace
from semblant.utils.arguments import PathLike
from semblant_shards import naming, scheduling
from semblant_shards.replicas import Local, Remote, Replicas
from semblant_shards.shared import SharedState
from semblant_shards.snapshot import ShardsSnapshot


class Shards(Searchable):
    """The stores that `Collection.split` wrote into `folder`, searched as the one that they were.

    With a `scheduler`, the folder is that path on its workers, each of which has some of the
    shards. Without one, all are here. Any thread may use it.
    """

    def __init__(
        self,
        folder: PathLike,
        *,
        scheduler: str | None = None,
        registry: Registry | None = None,
        max_pixels: int | None = None,
    ) -> None:
        registry, path = registry or Registry(), Path(os.path.abspath(folder))
        self._replicas: Replicas = (
            Local(path, registry)
            if scheduler is None
            else Remote(path, registry, scheduling.connect(scheduler, registry))
        )
        limit = MAX_PIXELS if max_pixels is None else max_pixels
        self._shared = Workspace(MemoryConnection(), None, registry, limit)
        with contextlib.ExitStack() as on_error:
            on_error.callback(self.close)
            self._replicas.run({0: _shared_state})[0].as_one_block().write(self._shared)
            on_error.pop_all()

    @property
    def registry(self) -> Registry:
        return self._shared.registry

    @property
    def traffic(self) -> int:
        """The bytes of all messages to and from workers so far, without the scheduler's framing."""
        return self._replicas.traffic

    def close(self) -> None:
        self._shared.close()
        self._replicas.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._replicas.split.images

    @contextlib.contextmanager
    def snapshot(self, images: Sequence[ImageLike] = ()) -> Iterator[CollectionSnapshot]:
        with self._shared.read() as snapshot:
            snapshot = ShardsSnapshot(CollectionSnapshot(self._shared, snapshot.kv), self._replicas)
            naming.include_examples(self._replicas, snapshot, images)
            yield snapshot


def _shared_state(shard: CollectionSnapshot) -> SharedState:
    return SharedState.of(shard)
