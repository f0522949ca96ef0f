"""All that a file holds besides the pixels that a comparer sees.

A part counts unless it is known to hold only pixels. What cannot be read is known by its digest, so
only a file with the same bytes there can stand for it.
"""

import io
import itertools
import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from PIL import Image, ImageCms

from semblant import Array, Decoder, Reader
from semblant.utils.digests import digest_of
from semblant_duplicates import tags
from semblant_duplicates.tags import Fact

_UNREAD, _MAPS = "data that cannot be read", "further pictures, such as a gain or depth map"
_MOST_TEXT = 1 << 26
_ORDINARY_MODES = {"1", "L", "LA", "P", "PA", "RGB", "RGBA", "RGBa", "I", "F"}
_LOSSLESS, _PLAIN = {"PNG", "TIFF", "BMP", "QOI"}, 8
_USUAL_DPI = {0, 1, 72, 96}
_BY_ENCODER = re.compile(rb"CREATOR: gd-jpeg|Lavc\d|Created with (The )?GIMP")

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_SEGMENTS: dict[bytes, Callable[[bytes], Iterable[Fact]]] = {
    b"Exif\0\0": tags.of_exif,
    b"http://ns.adobe.com/xap/1.0/\0": tags.of_xmp,
    b"Photoshop 3.0\0": tags.of_photoshop,
    **dict.fromkeys((b"JFIF\0", b"JFXX\0", b"ICC_PROFILE\0", b"MPF\0", b"Adobe\0"), lambda _: ()),
}
# The chunks and boxes of PNG, WebP, HEIF, AVIF, JPEG 2000 and JPEG XL that only make up the picture.
_OF_PICTURE = {
    *(b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"sBIT"),
    *(b"bKGD", b"pHYs", b"tIME", b"hIST", b"acTL", b"fcTL", b"fdAT", b"iDOT"),
    *(b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP"),
    *(b"ftyp", b"mdat", b"free", b"jP  ", b"jp2h", b"jp2c", b"JXL ", b"jxll", b"jxlc", b"jxlp"),
}
_KNOWN_ITEMS = {b"hvc1", b"av01", b"grid", b"tmap", b"Exif", b"mime"}
_OF_PNG_WRITER = {b"Software", b"date:create", b"date:modify", b"date:timestamp"}


def facts(data: bytes, reader: Reader) -> frozenset[Fact]:
    return frozenset(_read(lambda data: _of_file(data, reader), data))


def _read(read: Callable[[bytes], Iterable[Fact]], data: bytes) -> list[Fact]:
    try:
        return [*read(data)]
    except Exception:  # Damaged metadata raises every kind of error.
        return [(_UNREAD, digest_of(data))]


def _of_file(data: bytes, reader: Reader) -> Iterator[Fact]:
    opened = ((decoder, decoder.open(io.BytesIO(data))) for decoder in reader.decoders)
    decoder, image = next((decoder, image) for decoder, image in opened if image is not None)
    if decoder.is_raw:
        yield "RAW data", digest_of(data)
        return
    yield "a developed picture", None
    if (parts := _FORMATS.get(image.format or "")) is None:
        yield f"what else a {image.format} file may hold", digest_of(data)
        return
    yield from parts(data, image)
    yield from _of_colour(image)
    yield from _of_frames(image, decoder)
    if not {round(dots) for dots in image.info.get("dpi", ())} <= _USUAL_DPI:
        yield "a print size", None


def _of_colour(image: Image.Image) -> Iterator[Fact]:
    """Pictures are compared in sRGB, which has less than other spaces do."""
    if image.mode.partition(";")[0] not in _ORDINARY_MODES:
        yield f"{image.mode} colour", None
    if profile := image.info.get("icc_profile"):
        name = ImageCms.getProfileDescription(ImageCms.ImageCmsProfile(io.BytesIO(profile))).strip()
        if "srgb" not in name.lower():
            yield f"the colour profile {name}", None


def _of_frames(image: Image.Image, decoder: Decoder) -> Iterator[Fact]:
    """Pictures are compared at about eight bits, so finer values must be the very same."""
    for place, frame in enumerate(itertools.chain([image], decoder.later_frames(image))):
        numbers = decoder.deep_values(frame, needed=True)
        if numbers is None and frame.mode[0] in "IF":
            numbers = np.asarray(frame)
        if numbers is not None and _is_deep(numbers):
            in_one_order = numbers.astype(numbers.dtype.newbyteorder("<"), copy=False)
            yield "more than 8 bits", (place, digest_of(in_one_order.tobytes()))
        if frame.mode in ("RGBA", "LA") and image.format in _LOSSLESS:
            # Pictures are compared as they show. A cut-out or a texture has more beneath.
            pixels = np.asarray(frame)
            if (hidden := pixels[pixels[..., -1] == 0]).size and hidden.std(axis=0).max() > _PLAIN:
                yield "a picture under its transparent parts", (place, digest_of(hidden.tobytes()))
        if place and frame.format != "TIFF":
            frame.load()  # Only then does WebP tell a frame's time.
            yield "its timing", (place, frame.info.get("duration"))


def _is_deep(numbers: Array) -> bool:
    """Widening 8 bits to 16 multiplies by 257, and adds nothing."""
    return numbers.dtype.kind == "f" or (numbers.itemsize > 1 and bool((numbers % 257).any()))


def _of_jpeg(data: bytes, _: Image.Image) -> Iterator[Fact]:
    at = 0
    while marker := _MARKER.search(data, at):
        kind, start = marker[0][1], marker.end()
        if kind == 0xD9:
            yield from _of_tail(data[start:])
            return
        at = start + int.from_bytes(data[start : start + 2])
        body = data[start + 2 : at]
        if kind == 0xFE:
            yield from _of_comment(body)
        elif 0xE0 <= kind <= 0xEF and (head := next(filter(body.startswith, _SEGMENTS), None)):
            yield from _read(_SEGMENTS[head], body[len(head) :])
        elif 0xE0 <= kind <= 0xEF:
            yield "a program's own data", digest_of(body)


def _of_png(data: bytes, _: Image.Image) -> Iterator[Fact]:
    at, kind = 8, b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, at)
        yield from _of_part(kind, data[at + 8 : at + 8 + length])
        at += length + 12
    yield from _of_tail(data[at:])


def _of_png_text(kind: bytes, body: bytes) -> Iterable[Fact]:
    key, _, text = body.partition(b"\0")
    is_packed = kind == b"zTXt" or (kind == b"iTXt" and text[0])
    text = text[2:].split(b"\0", 2)[2] if kind == b"iTXt" else text[kind == b"zTXt" :]
    if is_packed:
        stream = zlib.decompressobj()
        text = stream.decompress(text, _MOST_TEXT) + stream.unconsumed_tail
    if key == b"XML:com.adobe.xmp":
        return _read(tags.of_xmp, text)
    if key.lower() == b"comment":
        return _of_comment(text)
    return [] if key in _OF_PNG_WRITER else [(f"the text {key.decode('latin-1')}", digest_of(text))]


def _of_webp(data: bytes, _: Image.Image) -> Iterator[Fact]:
    at, end = 12, 8 + int.from_bytes(data[4:8], "little")
    while at < end:
        kind, length = struct.unpack_from("<4sI", data, at)
        yield from _of_part(kind, data[at + 8 : at + 8 + length])
        at += 8 + length + length % 2
    yield from _of_tail(data[at:])


def _of_gif(data: bytes, _: Image.Image) -> Iterator[Fact]:
    def palette(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    at = 13 + palette(data[10])
    while data[at] != ord(";"):
        kind = data[at : at + 2]
        start = at = at + (11 + palette(data[at + 9]) if kind[0] == ord(",") else 2)
        while data[at]:
            at += data[at] + 1
        if kind == b"!\xfe":
            yield from _of_comment(data[start + 1 : at])
        elif kind in (b"!\xff", b"!\x01") and not data.startswith(b"NETSCAPE", start + 1):
            yield "a program's own data", digest_of(data[start:at])
        at += 1
    yield from _of_tail(data[at + 1 :])


def _of_tiff(data: bytes, _: Image.Image) -> Iterator[Fact]:
    import tifffile

    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        for page in (page.aspage() for page in tiff.pages):
            exif: Any = Image.Exif()
            exif.endian, exif.bigtiff = tiff.byteorder, tiff.is_bigtiff
            exif.load_from_fp(io.BytesIO(data), page.offset)
            # These are often typed as numbers, of which Pillow would keep only the first.
            for tag in (page.tags[code] for code in tags.WITHIN if code in page.tags):
                exif[tag.code] = data[tag.valueoffset : tag.valueoffset + tag.valuebytecount]
            yield from tags.of_directory(exif)
            if page.subifds or page.subfiletype & ~3:
                yield _MAPS, digest_of(data)
            if len(page.extrasamples) > 1 or 0 in page.extrasamples:
                yield "further channels", digest_of(data)


def _of_boxes(data: bytes, image: Image.Image) -> Iterator[Fact]:
    if exif := image.info.get("exif"):
        yield from _read(tags.of_exif, exif)
    if xmp := image.info.get("xmp"):
        yield from _read(tags.of_xmp, xmp)
    at = 0
    while at < len(data):
        (length, kind), start = struct.unpack_from(">I4s", data, at), at + 8
        if length == 1:
            length, start = int.from_bytes(data[start : start + 8]), start + 8
        at = max(at + length, start) if length else len(data)
        if kind == b"meta":  # It only lists the parts, whose bytes lie among the picture's.
            yield from ((name, digest_of(data)) for name in _listed_in(data[start:at], bool(xmp)))
        elif kind == b"moov":
            yield "a video", digest_of(data)
        else:
            yield from _of_part(kind, data[start:at])


def _listed_in(meta: bytes, has_xmp: bool) -> Iterator[str]:
    """What the items and properties of a HEIF `meta` box hold besides the picture."""
    kinds = re.findall(rb"infe(?:\x02.{7}|\x03.{9})(.{4})", meta, re.DOTALL)
    if b"tmap" in kinds or re.search(rb"auxC\0{4}(?![^\0]*(?:alpha|auxid:1)\0)", meta):
        yield _MAPS
    if {*kinds} - _KNOWN_ITEMS or kinds.count(b"mime") > has_xmp:
        yield "a program's own data"
    if re.search(rb"pixi\0{4}[\1-\4][\x09-\x20]", meta):
        yield "more than 8 bits"
    if re.search(rb"colrnclx\0[^\1\2]", meta):
        yield "colours outside sRGB"


def _of_part(kind: bytes, body: bytes) -> Iterable[Fact]:
    if kind in (b"tEXt", b"zTXt", b"iTXt"):
        return _of_png_text(kind, body)
    if kind in (b"eXIf", b"EXIF", b"XMP "):
        return _read(tags.of_xmp if kind == b"XMP " else tags.of_exif, body)
    if kind in _OF_PICTURE:
        return []
    return [("a video" if kind == b"mpvd" else "a program's own data", digest_of(kind + body))]


def _of_comment(text: bytes) -> Iterator[Fact]:
    if (text := text.strip(b"\0 \r\n")) and not _BY_ENCODER.match(text):
        yield "comment", text.decode(errors="surrogateescape")


def _of_tail(tail: bytes) -> Iterator[Fact]:
    """What follows the picture's end, unless it is padding."""
    if tail := tail.strip(b"\0\xff\r\n"):
        other = _MAPS if tail.startswith(b"\xd8") else "data after the picture"
        yield "a video" if b"ftyp" in tail else other, digest_of(tail)


_FORMATS: dict[str, Callable[[bytes, Image.Image], Iterable[Fact]]] = {
    **dict.fromkeys(("JPEG", "MPO"), _of_jpeg),
    **dict.fromkeys(("HEIF", "AVIF", "JPEG2000", "JXL"), _of_boxes),
    **dict.fromkeys(("BMP", "QOI"), lambda *_: ()),
    "PPM": lambda data, _: _of_comment(b" ".join(re.findall(rb"\A\w+\s+((?:#.*\n)+)", data))),
    "PNG": _of_png,
    "WEBP": _of_webp,
    "GIF": _of_gif,
    "TIFF": _of_tiff,
}
