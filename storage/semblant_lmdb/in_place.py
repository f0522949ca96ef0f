"""A large store's values, found by walking the pages of LMDB's 0.9 format.

The binding touches every page of a value that it gives. A search wants a few rows from each of
some hundred blocks, and would so read all of a store that may be larger than memory.
"""

import bisect
import mmap
import struct
from dataclasses import dataclass
from typing import Self

LARGE = 256 << 20
"""For a store of fewer bytes, touching the pages takes less time than walking them."""

_HEADER = 16
# Of a page: its flags, and where the offsets of its nodes end.
_PAGE = struct.Struct("=10xHH")
# Of the two first pages: the root of the main tree, and the commit that it is of.
_META = struct.Struct("=128xQ8xQ")
# Of a node: its value's size, its flags and its key's size. In a branch the first two are a page.
_NODE = struct.Struct("=IHH")
_BRANCH, _LEAF, _OVERFLOWS = 1, 2, 1
_DEEPEST = 32


@dataclass(frozen=True)
class Tree:
    """That of one commit. Its pages stay as they are while a transaction reads that commit."""

    data: mmap.mmap
    page_size: int
    root: int

    @classmethod
    def of(cls, data: mmap.mmap, page_size: int, commit: int) -> Self | None:
        """None if a later commit has taken its place."""
        root, found = _META.unpack_from(data, commit % 2 * page_size)
        return cls(data, page_size, root) if found == commit else None

    def large_value(self, key: bytes) -> memoryview | None:
        """None unless it has pages of its own. Damage too is left for LMDB to report."""
        try:
            page = self.root
            for _ in range(_DEEPEST):
                kind, node = self._node_for(page * self.page_size, key)
                size, flags, _ = _NODE.unpack_from(self.data, node)
                if not kind & _BRANCH:
                    break
                page = flags << 32 | size
            if not (kind & _LEAF and flags & _OVERFLOWS and self._key(node) == key):
                return None
            [page] = struct.unpack_from("=Q", self.data, node + _NODE.size + len(key))
        except (struct.error, IndexError, OverflowError, TypeError):
            return None
        value = memoryview(self.data)[page * self.page_size + _HEADER :][:size]
        return value if len(value) == size else None

    def _node_for(self, start: int, key: bytes) -> tuple[int, int]:
        """A page's flags, and its last node that is not past the key. A branch's first has no key."""
        kind, end = _PAGE.unpack_from(self.data, start)
        nodes = memoryview(self.data)[start + _HEADER : start + end].cast("H")
        past = bisect.bisect(nodes, key, 1, key=lambda node: self._key(start + node))
        return kind, start + nodes[past - 1]

    def _key(self, node: int) -> bytes:
        start = node + _NODE.size
        return self.data[start : start + _NODE.unpack_from(self.data, node)[2]]
