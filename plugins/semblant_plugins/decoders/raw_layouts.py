"""Where the makers of cameras keep a RAW file's metadata and its end. rawpy tells neither."""

import contextlib
import io
import struct
from collections.abc import Callable
from typing import Any

from PIL import ExifTags, Image

from semblant_plugins.decoders import tiff_tags
from semblant_plugins.decoders.boxes import boxes
from semblant_plugins.decoders.lazy import exif_of
from semblant_plugins.decoders.tiff_tags import Tag, numbers

_CANON_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_CANON_TAGS = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_CANON_GROUPS = {b"CMT2": ExifTags.IFD.Exif, b"CMT4": ExifTags.IFD.GPSInfo}
_FUJI_SENSOR = 100
_PIECES = (Tag.StripOffsets, Tag.StripByteCounts), (Tag.TileOffsets, Tag.TileByteCounts)


def metadata(
    data: bytes, preview_info: Callable[[], dict[Any, Any]]
) -> tuple[Image.Exif, bytes | None]:
    """The EXIF tags and the XMP. A maker that has no place for them puts them in the preview."""
    tags, xmp = Image.Exif(), None
    with contextlib.suppress(Exception):  # Damaged metadata does not spoil the pixels.
        if data[4:8] == b"ftyp":
            tags, xmp = _canon(data)
        elif data.startswith(b"\0MRM"):
            tags = tiff_tags.exif_in(io.BytesIO(data[data.index(b"\0TTW") + 8 :]))
        elif data[:2] in (b"II", b"MM") and data[6:10] != b"HEAP":
            tags = tiff_tags.exif_in(io.BytesIO(data))
            xmp = tags.get(Tag.XMLPacket)
        if Tag.Make not in tags and "exif" in (info := preview_info()):
            tags, xmp = exif_of(info["exif"]), xmp or info.get("xmp")
    xmp = xmp[0] if isinstance(xmp, tuple) and xmp else xmp
    return tags, xmp.encode() if isinstance(xmp, str) else xmp if isinstance(xmp, bytes) else None


def is_cut(data: bytes) -> bool:
    """The preview comes early, so it would hide that the picture itself is gone."""
    if data[4:8] == b"ftyp":
        return not any(box.kind == b"mdat" and box.is_whole for box in boxes(data))
    if data.startswith(b"FUJIFILM"):
        return sum(struct.unpack_from(">II", data, _FUJI_SENSOR)) > len(data)
    if data[:4] not in tiff_tags.SIGNATURES:
        return False
    found = tiff_tags.directories(io.BytesIO(data))
    if any(at >= len(data) for tags in found for at in numbers(tags, Tag.SubIFDs)):
        return True
    return any(
        start + length > len(data)
        for tags in found
        if not tags.get(Tag.NewSubfileType, 0) & 1
        for starts, lengths in _PIECES
        for start, length in zip(numbers(tags, starts), numbers(tags, lengths), strict=False)
    )


def _canon(data: bytes) -> tuple[Image.Exif, bytes | None]:
    """CR3 has each group of tags as a TIFF of its own."""
    found, xmp = {}, None
    for kind, body, _ in boxes(data):
        if kind == b"uuid" and body[:16] == _CANON_XMP:
            xmp = bytes(body[16:])
        for inner in boxes(body) if kind == b"moov" else ():
            if inner.kind == b"uuid" and inner.body[:16] == _CANON_TAGS:
                found = {box.kind: bytes(box.body) for box in boxes(inner.body[16:])}
    tags = exif_of(found.get(b"CMT1"))
    for name, group in _CANON_GROUPS.items():
        if values := dict(exif_of(found.get(name))):
            tags.pop(group, None)
            tags.get_ifd(group).update(values)
            tags[group] = 0
    return tags, xmp
