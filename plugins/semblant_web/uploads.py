"""Dropped pictures, kept in memory for a while so that an address can name one."""

import hashlib
import re
import threading
from dataclasses import dataclass

from cachetools import LRUCache

from semblant_web.errors import NotFoundError


@dataclass(frozen=True)
class Upload:
    data: bytes
    size: tuple[int, int]


class Uploads:
    """Past `capacity` bytes, those that have gone unused for longest are forgotten."""

    def __init__(self, capacity: int) -> None:
        self._kept: LRUCache[str, Upload] = LRUCache(capacity, lambda upload: len(upload.data))
        self._lock = threading.Lock()

    def add(self, upload: Upload) -> str:
        """Its key, which is never a number."""
        key = "u" + hashlib.sha256(upload.data).hexdigest()[:20]
        with self._lock:
            self._kept[key] = upload
        return key

    def get(self, key: str) -> Upload:
        if not re.fullmatch(r"u[\da-f]{20}", key):
            raise NotFoundError(f"{key!r} is no upload's key; give an item's id as `id`")
        with self._lock:
            if key not in self._kept:
                raise NotFoundError("the server no longer has the dropped picture; drop it again")
            return self._kept[key]
