"""What an address names by a key, such as a selection or a dropped picture. It is kept in memory."""

import hashlib
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from cachetools import LRUCache

from semblant_web.errors import NotFoundError

T = TypeVar("T")


class Recent(Generic[T]):
    """Past `capacity`, the values that have gone unused for longest are forgotten."""

    def __init__(self, forgotten: str, capacity: int, size: Callable[[T], int]) -> None:
        self._forgotten = f"the server no longer has {forgotten}"
        self._kept = LRUCache[str, T](capacity, size)
        self._lock = threading.Lock()

    def add(self, value: T, content: bytes, digits: int, prefix: str = "") -> str:
        """Its key, which the same `content` always gets."""
        key = prefix + hashlib.sha256(content).hexdigest()[:digits]
        with self._lock:
            self._kept[key] = value
        return key

    def get(self, key: str) -> T:
        with self._lock:
            if key not in self._kept:
                raise NotFoundError(self._forgotten)
            return self._kept[key]
