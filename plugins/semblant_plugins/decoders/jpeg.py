"""JPEG, with any ending and any metadata, as long as all of its pixels are there."""

import contextlib
import io
import random
import re
import struct
from typing import IO, TYPE_CHECKING, Any

from PIL import Image

from semblant_plugins.decoders import isolated

if TYPE_CHECKING:
    from PIL import JpegImagePlugin
else:
    JpegImagePlugin = isolated.module("PIL.JpegImagePlugin")

_END, _SCAN, _PROGRESSIVE = b"\xff\xd9", 0xDA, (0xC2, 0xCA)
_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
_MARKER = rb"\xff[^\x00\xff\xd0-\xd7]"
_ICC_HEADER, _ZEROS = 14, 16
_UNDECODED = 128, (128,) * 3


def open_jpeg(file: IO[bytes]) -> Image.Image:
    image = JpegFile(file)
    if "mp" in image.info:  # It lists further pictures.
        with contextlib.suppress(Exception):  # A damaged list leaves the first of them.
            file.seek(0)
            several = JpegImagePlugin.jpeg_factory(file)
            if several.format == "MPO":
                several.__class__ = type("MpoFile", (JpegFile, type(several)), {})
                return several
    return image


class JpegFile(JpegImagePlugin.JpegImageFile):
    _tail = b""

    def load_read(self, read_bytes: int) -> bytes:
        data = super().load_read(read_bytes)
        self._tail = (self._tail + data[-_ZEROS:])[-_ZEROS:]
        return data

    def load(self) -> Any:
        if not self.tile or (file := self.fp) is None:
            return super().load()
        tile = self.tile[0]
        try:
            pixels = super().load()
        except OSError as error:
            file.seek(tile.offset)
            if error.errno or (whole := _completed(file.read())) is None:
                raise
            self.fp, self.tile = io.BytesIO(whole), [tile._replace(offset=0)]
            return super().load()
        # libjpeg says nothing as it paints grey what is missing before an end marker, or as it
        # takes for pixels the zeros that a failed copy leaves.
        is_grey = pixels is not None and pixels[self.width - 1, self.height - 1] in _UNDECODED
        if is_grey or not any(self._tail):
            file.seek(tile.offset)
            end = _scans(data := file.read())[0]
            if (is_grey or end == len(data)) and _is_cut(_until(end, data)):
                raise OSError("image file is truncated")
        return pixels


def _completed(data: bytes) -> bytes | None:
    """The picture with a proper ending, unless some of it is missing."""
    end, has_every_scan = _scans(data)
    data = _until(end, data)
    return data + _END if has_every_scan and not _is_cut(data) else None


def _until(end: int, data: bytes) -> bytes:
    """A scan that no marker ends loses its padding. A few of the zeros may be its own."""
    return data[: end if end < len(data) else len(data.rstrip(b"\0")) + 4].rstrip(b"\xff")


def _scans(data: bytes) -> tuple[int, bool]:
    """Where the last scan ends, and whether the scans give every coefficient in full."""
    marker, at, end = re.compile(_MARKER), 2, 0
    missing: set[tuple[int, int]] = set()
    is_progressive = False
    while (found := marker.search(data, at)) and found[0] != _END and (missing or not end):
        kind, start = found[0][1], found.end()
        at = start + int.from_bytes(data[start : start + 2])
        body = data[start + 2 : at]
        if at > len(data):
            break
        if kind in _FRAMES:
            is_progressive = kind in _PROGRESSIVE
            missing = {(component, wave) for component in body[6::3] for wave in range(64)}
        elif kind == _SCAN and len(body) > 3:
            first, last, bits = body[-3:] if is_progressive else (0, 63, 0)
            if not bits & 15:
                missing -= {(c, wave) for c in body[1:-3:2] for wave in range(first, last + 1)}
            at = end = after.start() if (after := marker.search(data, at)) else len(data)
    return end, bool(end) and not missing


def _is_cut(data: bytes) -> bool:
    """If the last scan is whole, what comes after it cannot change a pixel."""
    noise = random.Random(0).randbytes(256).replace(b"\xff", b"\x55")
    restarts = noise.join(bytes([0xFF, 0xD0 + number]) for number in range(8))
    try:
        plain, noisy = (
            JpegImagePlugin.JpegImageFile(io.BytesIO(data + filler + _END)).tobytes()
            for filler in (b"", noise + restarts + noise)
        )
    except OSError:
        return True
    return plain != noisy


def _metadata(image: JpegImagePlugin.JpegImageFile, marker: int) -> None:
    """A segment that cannot be understood is passed over."""
    with contextlib.suppress(IndexError, ValueError, struct.error):
        JpegImagePlugin.APP(image, marker)
    image.icclist = [part for part in image.icclist if len(part) >= _ICC_HEADER]


# These change only our copy of the module.
vars(JpegImagePlugin)["MARKER"].update(dict.fromkeys(range(0xFFE0, 0xFFF0), ("APP", "", _metadata)))
JpegImagePlugin.JpegImageFile._read_dpi_from_exif = lambda self: None  # type: ignore[method-assign]
