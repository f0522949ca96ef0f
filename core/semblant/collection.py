"""The public face of a collection. Each method takes arguments apart and hands the work on.

It imports that work only then, so that a search loads nothing else.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from semblant.bundled import CollectionMembers
from semblant.images.arguments import pairs_of
from semblant.images.reader import MAX_PIXELS, ImageLike
from semblant.plugins.registry import Registry
from semblant.search.searchable import Searchable
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage import locating
from semblant.storage.memory import MemoryConnection
from semblant.storage.workspace import Workspace
from semblant.utils.arguments import PathLike, Specs, names_of, texts_of
from semblant.utils.errors import InputError
from semblant.utils.names import on_disk
from semblant.utils.reports import Progress, quiet

if TYPE_CHECKING:
    from semblant.indexing.report import IndexReport
    from semblant.indexing.write_snapshot import WriteSnapshot
    from semblant.storage.integrity import Damage
    from semblant.storage.scope import Named

T = TypeVar("T")


def open(
    path: PathLike | None = None,
    *,
    create: bool = False,
    registry: Registry | None = None,
    store: str = "lmdb",
    max_pixels: int | None = None,
    progress: Progress = quiet,
) -> Collection:
    """Open the collection at `path`, or one in memory for ":memory:".

    With no path it is $SEMBLANT_STORE, or the nearest `.semblant` from here upwards. `create`
    makes a store of the kind `store` if there is none. Larger images than `max_pixels` are refused.
    `progress` is told of the indexes that a write brings up to date.
    """
    registry, max_pixels = registry or Registry(), MAX_PIXELS if max_pixels is None else max_pixels
    if path == ":memory:":
        return Collection(
            Workspace(MemoryConnection(), None, registry, max_pixels, progress=progress)
        )
    folder = Path(locating.find_store(create=create) if path is None else path).resolve()
    connection = locating.connect(folder, registry, create=create, kind=store)
    with contextlib.ExitStack() as on_error:
        collection = on_error.enter_context(
            Collection(Workspace(connection, folder, registry, max_pixels, progress=progress))
        )
        len(collection)  # Reads the manifest, so that a store of a newer format is refused now.
        on_error.pop_all()
    return collection


class Collection(CollectionMembers, Searchable):
    """A store and the items in it. Get one from `semblant.open`; any thread may use it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        workspace.public_snapshot = CollectionSnapshot

    @property
    def path(self) -> Path | None:
        """The store's folder, or None in memory."""
        return self._workspace.path

    @property
    def store_kind(self) -> str:
        """The name of the store's plugin. For one in memory, the first that was registered."""
        return locating.kind_at(self.path, self.registry)

    @property
    def registry(self) -> Registry:
        return self._workspace.registry

    def snapshot(self) -> contextlib.AbstractContextManager[CollectionSnapshot]:
        return self._workspace.read_as(CollectionSnapshot)

    def write(self, change: Callable[[WriteSnapshot], T], *, prepare: bool = True) -> T:
        """Commit all that `change` does to its snapshot, or nothing. No one else writes meanwhile.

        It may be called again, so it must change nothing else, and must not use the collection.
        With `prepare`, the indexes then follow any change to the items or views.
        """
        from semblant.indexing import identity, write_snapshot
        from semblant.search import preparation

        def run(snapshot: WriteSnapshot) -> tuple[T, bool]:
            before = repr(snapshot.manifest.views)
            identity.relink(snapshot)  # An interrupted `index` has not done it yet.
            result = change(snapshot)
            return result, bool(snapshot.items.before) or repr(snapshot.manifest.views) != before

        result, affects_searches = self._workspace.write_as(write_snapshot.WriteSnapshot, run)
        if prepare and affects_searches:
            preparation.update_indexes(self._workspace, quiet)
        return result

    @contextlib.contextmanager
    def batch(self) -> Iterator[None]:
        """Many writes, whose indexes are brought up to date once, when all have succeeded."""
        self._workspace.batches.append(self)
        try:
            yield
        finally:
            self._workspace.batches.pop()
        self.prepare()

    def prepare(self) -> None:
        """Write what the search cache lacks, as `index` does at its end."""
        from semblant.search import preparation

        preparation.prepare(self._workspace, quiet)

    def close(self) -> None:
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        with self._workspace.read() as snapshot:
            return snapshot.manifest.count

    def __contains__(self, item_id: object) -> bool:
        with self._workspace.read() as snapshot:
            return isinstance(item_id, str) and snapshot.items.with_id(item_id) is not None

    def ids(self, within: Named | None = None, *, where: str | None = None) -> list[str]:
        """The items' ids, sorted."""
        with self.snapshot() as snapshot:
            return [item.id for item in snapshot.items_within(within, where)]

    def damage(self, progress: Progress = quiet) -> list[Damage]:
        """Read all of the store, and give the kind, name and problem of each part that is damaged."""
        from semblant.storage import integrity

        return list(integrity.damage(self._workspace, progress))

    def index(
        self,
        paths: PathLike | Iterable[PathLike] = (),
        *,
        views: Specs = (),
        neural: bool = False,
        annotators: Specs = (),
        max_side: int | Literal["full"] | None = None,
        range: tuple[float, float] | None = None,
        exclude: Specs = (),
        previews: bool | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        refresh: bool = False,
        progress: Progress = quiet,
        **switches: bool | None,
    ) -> IndexReport:
        """Bring the collection up to date with files, folders, archives or URLs, or all that it knows.

        `views` are added to those that it has, and with `neural` so are DINOv2 and SigLIP, which
        are downloaded. `annotators`, `max_side`, `range`, `exclude` and `previews` are remembered.
        `jobs` counts worker processes: one for each core by default, and 1 works in this one.
        With the address of a `scheduler`, its workers read the files instead.
        `refresh` renews the calibrations however little has changed.
        Plugins add `switches`, such as `videos=True`. Each is remembered until it is given as False.
        """
        from semblant.indexing import indexer
        from semblant.indexing.switches import checked

        if scheduler is not None and jobs is not None:
            raise InputError("a scheduler's workers take the place of jobs; give one or the other")
        decoding: dict[str, Any] = {} if range is None else {"range": tuple(map(float, range))}
        if max_side is not None:
            decoding["max_side"] = None if max_side == "full" else max_side
        run = indexer.Run(
            workspace=self._workspace,
            views=texts_of(views, "views"),
            neural=neural,
            annotators=texts_of(annotators, "annotators"),
            previews=previews,
            jobs=jobs,
            progress=progress,
            decoding=decoding,
            scheduler=scheduler,
            refresh=refresh,
            switches=checked(switches, self.registry),
        )
        return run.index([*map(on_disk, names_of(paths))], texts_of(exclude, "exclusions"))

    def add(
        self,
        images: Mapping[str, ImageLike] | Iterable[tuple[str, ImageLike]],
        *,
        views: Specs = (),
        neural: bool = False,
        annotators: Specs = (),
        fields: Mapping[str, Mapping[str, Any]] | None = None,
        previews: bool | None = None,
        jobs: int | None = 1,
        progress: Progress = quiet,
    ) -> IndexReport:
        """Add images by their ids, with their `fields` by id. An id given again is replaced.

        Only their models, fields and previews are kept.
        """
        from semblant.indexing import indexer

        run = indexer.Run(
            workspace=self._workspace,
            views=texts_of(views, "views"),
            neural=neural,
            annotators=texts_of(annotators, "annotators"),
            previews=previews,
            jobs=jobs,
            progress=progress,
        )
        return run.add(pairs_of(images), fields or {})
