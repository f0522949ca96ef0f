"""A split collection, searched as one."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import semblant
from semblant import CollectionSnapshot, PluginError, Registry, Searchable
from semblant.utils.arguments import PathLike
from semblant_shards import splitting
from semblant_shards.replicas import Local, Remote, Replicas
from semblant_shards.scheduler import connect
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
        if not hasattr(registry, "schedulers"):
            raise PluginError("the plugin shards is disabled; enable it, or search a store")
        self._replicas: Replicas = (
            Local(path, registry)
            if scheduler is None
            else Remote(path, registry, connect(scheduler, registry))
        )
        self._shared = semblant.open(":memory:", registry=registry, max_pixels=max_pixels)
        with contextlib.ExitStack() as on_error:
            on_error.callback(self.close)
            schema, reference = self._replicas.run({0: splitting.shared_state})[0]
            # The few scattered items here would otherwise have a block each.
            schema.manifest.span = schema.manifest.next_number
            self._shared.write(schema.put, prepare=False)
            splitting.put(self._shared, reference)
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
    def snapshot(self) -> Iterator[CollectionSnapshot]:
        with self._shared.snapshot() as shared:
            yield ShardsSnapshot.of(shared, self._replicas)
