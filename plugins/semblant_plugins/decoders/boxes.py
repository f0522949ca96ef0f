"""The boxes that files of the ISO base media format are made of, such as JPEG XL and CR3."""

from collections.abc import Iterator
from typing import NamedTuple


class Box(NamedTuple):
    kind: bytes
    body: memoryview
    is_whole: bool


def boxes(data: bytes | memoryview) -> Iterator[Box]:
    view, at = memoryview(data), 0
    while at + 8 <= len(view):
        length, start = int.from_bytes(view[at : at + 4]), at + 8
        if length == 1:
            length, start = int.from_bytes(view[start : start + 8]), start + 8
        end = at + length if length else len(view)
        if end < start:
            return
        yield Box(bytes(view[at + 4 : at + 8]), view[start:end], end <= len(view))
        at = end
