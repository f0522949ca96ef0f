import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar, cast

from semblant.utils.arrays import Array, Arrays

T = TypeVar("T")
Prepared = tuple[Array, Arrays]
"""A block's item numbers, and its models as a criterion has prepared them."""

LACKING: ContextVar[list[int] | None] = ContextVar("lacking", default=None)
"""In a search, which writes no file: the indexes of the blocks whose files it has not found."""

# The least size that an entry counts as, so that memory-mapped ones are evicted too.
_LEAST_SIZE = 256 << 10


class _Cached(NamedTuple):
    value: Any
    version: Hashable
    size: int


class Cache:
    """What was worked out from a store, up to a size. A key names a content, so none goes stale."""

    def __init__(self, capacity: int = 160 << 20) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[Hashable, _Cached] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T], version: Hashable = None) -> T:
        """What was made for `key`, unless that was for another `version`, which it then replaces."""
        with self._lock:
            if key in self._entries and self._entries[key].version == version:
                self._entries.move_to_end(key)
                return cast(T, self._entries[key].value)
        known, made = len(LACKING.get() or ()), make()
        if len(LACKING.get() or ()) > known:  # It is incomplete, and a write may soon mend that.
            return made
        with self._lock:
            self._size -= self._entries.pop(key).size if key in self._entries else 0
            self._entries[key] = _Cached(made, version, max(_size(made), _LEAST_SIZE))
            self._size += self._entries[key].size
            while self._size > self._capacity:
                self._size -= self._entries.popitem(last=False)[1].size
        return made


def _size(value: object) -> int:
    if isinstance(value, tuple | Mapping):
        return sum(map(_size, value.values() if isinstance(value, Mapping) else value))
    return int(getattr(value, "nbytes", 0))
