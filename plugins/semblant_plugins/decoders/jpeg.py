"""JPEG, with any ending and any metadata, as long as all of its pixels are there."""

import io
import itertools
import random
import re
import struct
from collections.abc import Iterator
from typing import IO, Any

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from semblant_plugins.decoders.lazy import exif_of

_START, _END, _SCAN, _PROGRESSIVE = b"\xff\xd8", b"\xff\xd9", 0xDA, (0xC2, 0xCA)
_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
_METADATA = range(0xE0, 0xF0)
_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")
_MP_ENTRIES, _MP_THUMBNAIL = 0xB002, 1
_UNDECODED = 128, (128,) * 3


class JpegFile(JpegImageFile):
    def __init__(self, file: IO[bytes]) -> None:
        self._bytes = file.read()
        try:
            super().__init__(io.BytesIO(self._bytes))
        except (SyntaxError, ValueError, Warning):
            super().__init__(io.BytesIO(_without_damaged_metadata(self._bytes)))

    def getexif(self) -> Image.Exif:
        try:
            return super().getexif()
        except Warning:  # Of a damaged tag, if the host made it an error.
            return exif_of(self.info.get("exif"))

    def load(self) -> Any:
        if not self.tile:
            return super().load()
        end, has_every_scan = _scans(self._bytes)
        # A scan that no marker ends loses its padding. A few of the zeros may be its own.
        until = end if end < len(self._bytes) else len(self._bytes.rstrip(b"\0")) + 4
        picture = self._bytes[:until].rstrip(b"\xff")
        if not self._bytes.startswith(_END, end):
            if not has_every_scan or _is_cut(picture):
                raise OSError("image file is truncated")
            self.fp = io.BytesIO(picture + _END)
        pixels = super().load()
        # libjpeg says nothing as it paints grey what is missing before an end marker.
        if pixels and pixels[self.width - 1, self.height - 1] in _UNDECODED and _is_cut(picture):
            raise OSError("image file is truncated")
        return pixels

    def later_frames(self) -> Iterator["JpegFile"]:
        """The further pictures of an MPO. Thumbnails and gain maps show nothing of their own."""
        for _, start, end in _segments(self._bytes):
            if not self._bytes.startswith(b"MPF\0", start + 4):
                continue
            index = self._bytes[start + 8 : end]
            layout = "<III4x" if index.startswith(b"II") else ">III4x"
            for kind, _, at in struct.iter_unpack(layout, exif_of(index).get(_MP_ENTRIES, b"")):
                data = self._bytes[start + 8 + at :]
                if data.startswith(_START) and kind >> 16 & 255 != _MP_THUMBNAIL:
                    frame = JpegFile(io.BytesIO(data))
                    if b"hdr-gain-map" not in frame.info.get("xmp", b""):
                        yield frame


def _segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Each marker's kind, where it starts, and where its parameters end."""
    end = len(_START)
    while (found := _MARKER.search(data, end)) and found[0] != _END:
        end = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        if end > len(data):
            return
        yield found[0][1], found.start(), end


def _scans(data: bytes) -> tuple[int, bool]:
    """Where the last scan ends, and whether the scans give every coefficient in full."""
    missing: set[tuple[int, int]] = set()
    is_progressive, last_end = False, 0
    for kind, start, end in _segments(data):
        body = data[start + 4 : end]
        if kind in _FRAMES:
            is_progressive = kind in _PROGRESSIVE
            missing = {(component, wave) for component in body[6::3] for wave in range(64)}
        elif kind == _SCAN and len(body) > 3:
            first, last, bits = body[-3:] if is_progressive else (0, 63, 0)
            if not bits & 15:
                missing -= {(c, wave) for c in body[1:-3:2] for wave in range(first, last + 1)}
            last_end = after.start() if (after := _MARKER.search(data, end)) else len(data)
            if not missing:
                return last_end, True
    return last_end, False


def _is_cut(data: bytes) -> bool:
    """If the last scan is whole, what comes after it cannot change a pixel."""
    noise = random.Random(0).randbytes(256).replace(b"\xff", b"\x55")
    restarts = noise.join(bytes([0xFF, 0xD0 + number]) for number in range(8))
    try:
        plain, noisy = (
            JpegImageFile(io.BytesIO(_without_damaged_metadata(data) + filler + _END)).tobytes()
            for filler in (b"", noise + restarts + noise)
        )
    except OSError:
        return True
    return plain != noisy


def _without_damaged_metadata(data: bytes) -> bytes:
    """Each segment of metadata is tried on a picture of one pixel."""
    pixel = bytes.fromhex("ffc0000b080001000101011100ffda0008010100003f00")
    kept, at = [], 0
    for kind, start, end in itertools.takewhile(lambda s: s[0] != _SCAN, _segments(data)):
        try:
            if kind in _METADATA:
                JpegImageFile(io.BytesIO(_START + data[start:end] + pixel))
        except (SyntaxError, ValueError, Warning):
            kept.append(data[at:start])
            at = end
    return b"".join([*kept, data[at:]])
