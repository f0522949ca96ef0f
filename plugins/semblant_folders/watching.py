"""`Collection.watch`: indexing again whenever the files may have changed."""

import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import watchfiles

from semblant import Collection, IndexReport, InputError
from semblant.utils.arguments import PathLike, names_of
from semblant.utils.names import on_disk
from semblant.utils.paths import below, is_url
from semblant_folders.scan import is_ignored

# URLs and network drives send no notice of a change, and nor does a drive that comes back.
RESCAN_SECONDS = 300
# In milliseconds: how long the files must be left alone, and the longest wait for that.
_QUIET, _LONGEST = 300, 10_000


def watch(
    collection: Collection,
    paths: PathLike | Iterable[PathLike] = (),
    *,
    stop: threading.Event | None = None,
    **options: Any,
) -> Iterator[IndexReport]:
    """Run `index` with these options now, and again after every change, until `stop` is set."""
    named = [on_disk(path) for path in names_of(paths)]
    for _ in _wake_ups(collection, named, stop or threading.Event()):
        yield collection.index(named, **options)
        options.pop("refresh", None)


def _wake_ups(collection: Collection, named: list[str], stop: threading.Event) -> Iterator[None]:
    """Yield at once, and then after each change. One that comes during a run is kept for the next."""
    while not stop.is_set():
        with collection.snapshot() as snapshot:
            places = named or [*snapshot.items.roots.values()]
        watched = [place for place in places if not is_url(place) and os.path.exists(place)]
        deadline = time.monotonic() + RESCAN_SECONDS
        if not watched:
            yield
            stop.wait(RESCAN_SECONDS)
            continue
        for count, changes in enumerate(_changes(watched, collection.path, stop)):
            if changes or not count:  # The first time, it has only just begun to watch.
                yield
            if time.monotonic() > deadline:
                break


def _changes(places: Sequence[str], store: Path | None, stop: threading.Event) -> Iterator[object]:
    resolved = [*map(os.path.realpath, places)]

    def matters(_: object, path: str) -> bool:
        inner = (below(path, place) for place in resolved)
        parts = (filter(None, own.split("/")) for own in inner if own is not None)
        is_own = store is not None and below(path, str(store)) is not None
        return not is_own and any(not any(map(is_ignored, own)) for own in parts)

    try:
        yield from watchfiles.watch(
            *resolved,
            watch_filter=matters,
            step=_QUIET,
            debounce=_LONGEST,
            stop_event=stop,
            rust_timeout=_QUIET,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
    except OSError as error:
        raise InputError(
            f"the folders cannot be watched ({error}); set WATCHFILES_FORCE_POLLING=1"
        ) from error
