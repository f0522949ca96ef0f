"""The directories of a file in TIFF's layout, which most camera RAW files share."""

import contextlib
import struct
from typing import IO, Any

from PIL import ExifTags, Image
from PIL.TiffImagePlugin import ImageFileDirectory_v2

Tag = ExifTags.Base

SIGNATURES = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_SENSOR_LAYOUTS = 32803, 34892
# Those of Sony, Epson, Samsung, Nikon, Kodak and Pentax.
_MAKERS_COMPRESSIONS = 32767, 32769, 32770, 32772, 34713, 65000, 65535
_SONY_PRIVATE, _MOST_DIRECTORIES = 0xC634, 16


def directories(file: IO[bytes]) -> list[Any]:
    """The first few, and those that hang below them. Damage ends the list."""
    file.seek(0)
    order, found = file.read(2), list[Any]()
    header = (b"II*\0" if order == b"II" else b"MM\0*") + file.read(6)[2:]
    with contextlib.suppress(OSError, SyntaxError, TypeError, ValueError, Warning, struct.error):
        waiting = [ImageFileDirectory_v2(header).next]
        while waiting and len(found) < _MOST_DIRECTORIES:
            file.seek(waiting.pop(0))
            tags = ImageFileDirectory_v2(header)
            with contextlib.suppress(Warning):  # Of a damaged tag, if the host made it an error.
                tags.load(file)
            if not tags:
                continue
            found.append(tags)
            waiting += [at for at in (*numbers(tags, Tag.SubIFDs), tags.next) if at]
    return found


def numbers(tags: Any, tag: int) -> tuple[Any, ...]:
    value = tags.get(tag, ())
    return value if isinstance(value, tuple) else (value,)


def is_camera_raw(file: IO[bytes]) -> bool:
    """Whether a TIFF holds a sensor's data. Read as a TIFF, it would give its thumbnail."""
    file.seek(0)
    head = file.read(12)
    if head[:4] not in SIGNATURES[:2]:
        return False
    if head[8:11] == b"CR\2" or head[8:] in (b"IIII", b"MMMM"):  # Canon and Phase One.
        return True
    found = directories(file)
    if not found or not (Tag.Make in found[0] or Tag.DNGVersion in found[0]):
        return False
    is_thumbnail = Tag.SubIFDs in found[0] and found[0].get(Tag.NewSubfileType) == 1
    if is_thumbnail and not any(Tag.ImageWidth in tags for tags in found[1:]):
        return True  # It is cut after its thumbnail.
    return any(
        tags.get(Tag.PhotometricInterpretation) in _SENSOR_LAYOUTS
        or tags.get(Tag.Compression) in _MAKERS_COMPRESSIONS
        or (_SONY_PRIVATE in tags and Tag.SubIFDs in tags)
        for tags in found
    )


def exif_in(file: IO[bytes]) -> Image.Exif:
    """The first directory's tags, with those of Exif and GPS, read now so that the file may close."""
    file.seek(0)
    head, tags = file.read(16), Image.Exif()
    tags.endian, tags.bigtiff = "<" if head[:2] == b"II" else ">", b"+" in head[2:4]
    try:
        [start] = struct.unpack_from(tags.endian + ("8xQ" if tags.bigtiff else "4xI"), head)
        tags.load_from_fp(file, start)
    except Exception:  # Damaged metadata, whatever it raises, does not spoil the pixels.
        return Image.Exif()
    for group in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
        with contextlib.suppress(Exception):
            tags.get_ifd(group)
    return tags
