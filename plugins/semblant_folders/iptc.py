"""IPTC's datasets, and the Photoshop resources that carry them in most formats."""

import struct
from collections.abc import Iterator


def photoshop_resources(data: bytes) -> Iterator[tuple[int | None, bytes]]:
    """Each with its number. Whatever follows the last has None."""
    at = 0
    while data.startswith(b"8BIM", at):
        kind, name_length = struct.unpack_from(">HB", data, at + 4)
        start = at + 12 + name_length // 2 * 2
        (length,) = struct.unpack_from(">I", data, start - 4)
        yield kind, data[start : start + length]
        at = start + length + length % 2
    yield None, data[at:]


def iptc_datasets(data: bytes) -> Iterator[tuple[tuple[int, int] | None, bytes]]:
    """Each with its record and number. Whatever follows the last has None."""
    at = 0
    while data.startswith(b"\x1c", at):
        record, number, length = struct.unpack_from(">BBH", data, at + 1)
        yield (record, number), data[at + 5 : at + 5 + length]
        at += 5 + length
    yield None, data[at:]
