"""Waiting until the indexed places may have changed."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import watchfiles

from semblant.sources.scan import is_passed_over
from semblant.storage import folders
from semblant.utils.errors import InputError

# URLs and network drives send no notice of a change, and nor does a drive that comes back.
RESCAN_SECONDS = 300
# In milliseconds: how long the files must be left alone, and the longest wait for that.
_QUIET, _LONGEST = 300, 10_000


def turns(
    places: Callable[[], Sequence[str]], store: Path | None, stop: threading.Event
) -> Iterator[None]:
    """Yield at once, and then after each change. One that comes during a turn is kept for the next."""
    while not stop.is_set():
        watched = [
            place for place in places() if not folders.is_url(place) and os.path.exists(place)
        ]
        deadline = time.monotonic() + RESCAN_SECONDS
        if not watched:
            yield
            stop.wait(RESCAN_SECONDS)
            continue
        for count, changes in enumerate(_changes(watched, store, stop)):
            if changes or not count:  # The first time, it has only just begun to watch.
                yield
            if time.monotonic() > deadline:
                break


def _changes(places: Sequence[str], store: Path | None, stop: threading.Event) -> Iterator[object]:
    resolved = [*map(os.path.realpath, places)]

    def matters(_: object, path: str) -> bool:
        inner = (folders.below(path, place) for place in resolved)
        parts = (filter(None, own.split("/")) for own in inner if own is not None)
        is_own = store is not None and folders.below(path, str(store)) is not None
        return not is_own and any(not any(map(is_passed_over, own)) for own in parts)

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
