import contextlib
import threading
from collections import Counter
from collections.abc import Iterator

from semblant import StoreError


class Gate:
    """Lets many threads in together, or one alone. Resizing the map ends every open transaction."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._inside: Counter[int] = Counter()
        self._waiting_alone = 0

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        thread = threading.get_ident()
        with self._changed:
            # Newcomers wait for a resize, or a stream of readers would put it off for ever.
            self._changed.wait_for(lambda: not self._waiting_alone or self._inside[thread] > 0)
            self._inside[thread] += 1
        try:
            yield
        finally:
            with self._changed:
                self._inside -= Counter([thread])
                self._changed.notify_all()

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        with self._changed:
            if self._inside[threading.get_ident()]:
                raise StoreError(
                    "the store cannot be resized or closed while this thread reads it; "
                    "do this outside the progress callback"
                )
            self._waiting_alone += 1
            try:
                self._changed.wait_for(lambda: not self._inside)
                yield
            finally:
                self._waiting_alone -= 1
                self._changed.notify_all()
