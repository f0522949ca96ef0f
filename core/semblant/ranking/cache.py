import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable

from semblant.arrays import Array, Arrays

Prepared = tuple[Array, Arrays]
"""A block's item numbers, and its models as a criterion has prepared them."""


class Cache:
    """Prepared blocks, up to a size. A key names a content and a calibration, so none goes stale."""

    def __init__(self, capacity: int = 192 << 20) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[Hashable, Prepared] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Prepared]) -> Prepared:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key]
        prepared = make()
        with self._lock:
            if key not in self._entries:
                self._entries[key] = prepared
                self._size += _size(prepared)
            while self._size > self._capacity:
                self._size -= _size(self._entries.popitem(last=False)[1])
        return prepared


def _size(prepared: Prepared) -> int:
    return sum(getattr(array, "nbytes", 0) for array in (prepared[0], *prepared[1].values()))
