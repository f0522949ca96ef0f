"""`Collection.watch`: indexing again whenever the files may have changed."""

import contextlib
import itertools
import logging
import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from semblant import Collection, IndexReport, InputError
from semblant.utils.arguments import PathLike, names_of
from semblant.utils.extras import has_extra
from semblant.utils.names import on_disk
from semblant.utils.paths import below, is_url
from semblant_folders.containers import containers
from semblant_folders.excludes import Excludes
from semblant_folders.scan import Scan, is_ignored

# URLs and network drives send no notice of a change, and nor does a drive that comes back.
RESCAN_SECONDS = 300
# In milliseconds: how long the files must be left alone, and the longest wait for that.
_QUIET, _LONGEST = 300, 10_000

log = logging.getLogger("semblant.folders")


def watch(
    collection: Collection,
    paths: PathLike | Iterable[PathLike] = (),
    *,
    stop: threading.Event | None = None,
    **options: Any,
) -> Iterator[IndexReport]:
    """Run `index` with these options now, and again after every change, until `stop` is set."""
    named = [on_disk(path) for path in names_of(paths)]
    for count, _ in enumerate(_wake_ups(collection, named, stop or threading.Event())):
        # What is being replaced is away for a while, which must hold up nothing else.
        present = [path for path in named if not count or is_url(path) or os.path.exists(path)]
        try:
            report = collection.index(present or named, **options)
        except InputError as error:
            if not count:
                raise
            log.warning("%s", error)
        else:
            yield report
        options.pop("refresh", None)


def _wake_ups(collection: Collection, named: list[str], stop: threading.Event) -> Iterator[None]:
    """Yield at once, and then after each change. One that comes during a run is kept for the next."""
    store = str(collection.path) if collection.path else None
    while not stop.is_set():
        with collection.snapshot() as snapshot:
            places = [
                place for place in named or snapshot.items.roots.values() if not is_url(place)
            ]
            suffixes = snapshot.reader.suffixes.union(containers(snapshot))
        versions, deadline = _versions(places), time.monotonic() + RESCAN_SECONDS
        watched = [*map(os.path.realpath, versions)]
        notices = _notified(watched, store, stop) if has_extra("watch") else ()
        ticks = itertools.chain(notices, _polled(watched, store, suffixes, stop))
        for count, has_changed in enumerate(ticks):
            # A watch follows the inode and not the name, so what is replaced needs a new one.
            if count and (_versions(places) != versions or time.monotonic() > deadline):
                break
            if has_changed or not count:  # The first time, it has only just begun to watch.
                yield


def _versions(places: Sequence[str]) -> dict[str, tuple[int, int]]:
    """Of those that exist. The ctime tells a new folder that was given the old one's inode."""
    found = {}
    for place in places:
        with contextlib.suppress(OSError):
            status = os.stat(place)
            found[place] = status.st_ino, status.st_ctime_ns
    return found


def _notified(places: Sequence[str], store: str | None, stop: threading.Event) -> Iterator[object]:
    """It ends if watchfiles fails, as it does at a name that is not UTF-8 or at too many folders."""
    import watchfiles

    def matters(_: object, path: str) -> bool:
        inner = (below(path, place) for place in places)
        parts = (filter(None, own.split("/")) for own in inner if own is not None)
        is_own = store is not None and below(path, store) is not None
        return not is_own and any(not any(map(is_ignored, own)) for own in parts)

    with contextlib.suppress(OSError, RuntimeError, UnicodeError):
        yield from watchfiles.watch(
            *places,
            watch_filter=matters,
            step=_QUIET,
            debounce=_LONGEST,
            stop_event=stop,
            rust_timeout=_QUIET,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )


def _polled(
    places: Sequence[str], store: str | None, suffixes: frozenset[str], stop: threading.Event
) -> Iterator[bool]:
    """Whether a scan differs from the last. The scans take at most a tenth of the time."""
    last, pause = None, _QUIET / 1000
    while not stop.wait(pause):
        started, scan = time.monotonic(), Scan(suffixes, Excludes(), store)
        for place in places:
            scan.add(place, "")
        scan.follow_links()
        pause = max(1, 10 * (time.monotonic() - started))
        yield (scan.files, scan.companions) != last
        last = scan.files, scan.companions
