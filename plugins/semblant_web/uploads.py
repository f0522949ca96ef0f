"""Dropped pictures, kept in memory for a while so that an address can name one."""

import hashlib
import threading
from collections import OrderedDict
from dataclasses import dataclass

from semblant_web.errors import NotFoundError


@dataclass(frozen=True)
class Upload:
    data: bytes
    size: tuple[int, int]


class Uploads:
    """Past `capacity` bytes, those that have gone unused for longest are forgotten."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._kept: OrderedDict[str, Upload] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, upload: Upload) -> str:
        """Its key, which is never a number."""
        key = "u" + hashlib.sha256(upload.data).hexdigest()[:20]
        with self._lock:
            self._kept[key] = upload
            self._kept.move_to_end(key)
            while sum(len(kept.data) for kept in self._kept.values()) > self._capacity:
                self._kept.popitem(last=False)
        return key

    def get(self, key: str) -> Upload:
        with self._lock:
            if key not in self._kept:
                raise NotFoundError("the server no longer has the dropped picture; drop it again")
            self._kept.move_to_end(key)
            return self._kept[key]
