"""Sets of items that the owner has chosen, kept in memory so that an address can name one."""

import hashlib
import threading
from collections.abc import Iterable

from cachetools import LRUCache

from semblant_web.errors import NotFoundError

MOST_SELECTED = 1_000_000


class Selections:
    """When they are too many, those that have gone unused for longest are forgotten."""

    def __init__(self) -> None:
        self._kept: LRUCache[str, list[int]] = LRUCache(2 * MOST_SELECTED, len)
        self._lock = threading.Lock()

    def add(self, numbers: Iterable[int]) -> str:
        """Its key, which the same numbers always get."""
        distinct = list(dict.fromkeys(numbers))
        key = hashlib.sha256(repr(distinct).encode()).hexdigest()[:16]
        with self._lock:
            self._kept[key] = distinct
        return key

    def get(self, key: str) -> list[int]:
        """In the order given. Some of the items may have gone since."""
        with self._lock:
            if key not in self._kept:
                raise NotFoundError("the server no longer has that selection; make it again")
            return self._kept[key]
