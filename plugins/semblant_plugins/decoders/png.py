"""PNG, with any ending and any metadata, and with all 16 bits of its colour."""

import contextlib
import io
import zlib
from collections.abc import Iterator
from typing import IO, Any

from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from semblant import Array
from semblant_plugins.decoders.lazy import Wide

_SIGNATURE, _BITS = 8, 24
_PIXELS = b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL"
_END = b"\0\0\0\0IEND\xaeB`\x82"
_AS_BYTES = {"XML:com.adobe.xmp": "xmp", "exif": "exif"}
# Texts go by their keyword, in the same dictionary as these.
_RESERVED = "bbox", "deep_range", "default_image", "icc_profile", "interlace", "transparency"
_MOST_METADATA, _PIECE = 64 << 20, 1 << 14


def open_png(file: IO[bytes]) -> Image.Image:
    """Pillow is given only the pixels, as it refuses a file for one long or damaged text."""
    data = file.read()
    chunks = list(_chunks(data))
    # Without a damaged later frame, Pillow finds the animation incomplete.
    kept = (c for kind, c in chunks if kind in _PIXELS or (kind == b"fdAT" and _is_sound(c)))
    pixels = b"".join([data[:_SIGNATURE], *kept, _END])
    image = PngImageFile(io.BytesIO(pixels))
    first = [chunk for kind, chunk in chunks if kind == b"IDAT"]
    if chunks[-1][0] != b"IEND" or not all(map(_is_sound, first)):
        _check_whole(b"".join(chunk[8 : 8 + int.from_bytes(chunk[:4])] for chunk in first))
    image.info.update(_metadata(chunks))
    if data[_BITS] < 16 or image.mode not in ("RGB", "RGBA") or image.is_animated:
        return image

    def values() -> Array:
        from semblant_plugins.decoders import opencv

        return opencv.decoded(pixels)[..., : len(image.mode)]

    return Wide(image, values, 65535)


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each one's kind, and all of it with its length and checksum."""
    at, kind = _SIGNATURE, b""
    while data[at + 4 : at + 8].isalpha() and kind != b"IEND":
        kind, end = data[at + 4 : at + 8], at + 12 + int.from_bytes(data[at : at + 4])
        yield kind, memoryview(data)[at:end]
        at = end


def _is_sound(chunk: memoryview) -> bool:
    return zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])


def _check_whole(stream: bytes) -> None:
    """Pillow's own check is off in a host that has set `LOAD_TRUNCATED_IMAGES`."""
    inflater = zlib.decompressobj()
    for at in range(0, len(stream), _PIECE):
        inflater.decompress(stream[at : at + _PIECE])
    if not inflater.eof:
        raise OSError("image file is truncated")


def _metadata(chunks: list[tuple[bytes, memoryview]]) -> dict[Any, Any]:
    """Under Pillow's names. A chunk that is damaged is passed over, as the standard allows."""
    found, room = dict[Any, Any](), _MOST_METADATA
    for kind, chunk in chunks:
        if kind == b"eXIf":
            found["exif"] = b"Exif\0\0" + chunk[8:-4]
        elif kind in (b"iCCP", b"tEXt", b"zTXt", b"iTXt") and room > 0:
            with contextlib.suppress(ValueError, zlib.error):
                name, value = _text(kind, bytes(chunk[8:-4]), room)
                room -= len(value)
                if kind == b"iCCP":
                    found["icc_profile"] = value
                elif name in _AS_BYTES:
                    found[_AS_BYTES[name]] = value
                elif name not in _RESERVED:
                    found[name] = value.decode("utf-8" if kind == b"iTXt" else "latin-1")
    return found


def _text(kind: bytes, body: bytes, longest: int) -> tuple[str, bytes]:
    keyword, value = body.split(b"\0", 1)
    if kind == b"iTXt":  # A flag, a method, a language and a translated keyword come first.
        is_packed, value = value.startswith(b"\1"), value[2:].split(b"\0", 2)[-1]
    elif is_packed := kind != b"tEXt":
        value = value[1:]
    inflated = zlib.decompressobj().decompress(value, longest) if is_packed else value
    return keyword.decode("latin-1"), inflated
