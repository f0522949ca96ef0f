"""Every fact in EXIF, XMP and IPTC. A tag counts unless it is known to tell only of the encoding."""

from collections.abc import Iterator
from typing import Any, TypeAlias
from xml.etree import ElementTree

from PIL import Image
from PIL.ExifTags import IFD

from semblant.utils.digests import digest_of
from semblant_folders import iptc_datasets, photoshop_resources

Fact: TypeAlias = tuple[str, object]
"""What people call it, and a value that is equal wherever the same is said."""

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
# By EXIF's number, XMP's name or IPTC's record and number. Any of them can stand for another.
_NAMED = {
    "rating": (0x4746, "Rating"),
    "keywords": ("subject", "hierarchicalSubject", (2, 25)),
    "caption": (0x010E, "description", (2, 120)),
    "title": ("title", (2, 5)),
    "author": (0x013B, "creator", (2, 80)),
    "copyright": (0x8298, "rights", (2, 116)),
    "comment": (0x9286, "UserComment"),
    "camera": (0x010F, 0x0110, "Make", "Model"),
    "date taken": (0x9003, "DateTimeOriginal", "DateCreated"),
}
_NAMES = {key: name for name, keys in _NAMED.items() for key in keys}
_DESCRIPTION, _DATE, _TAKEN, _XMP, _IPTC, _PHOTOSHOP = 0x010E, 0x0132, 0x9003, 700, 33723, 34377
_OF_ENCODING = {
    *(254, 255, 256, 257, 258, 259, 262, 266, 273, 274, 277, 278, 279, 280, 281, 282, 283, 284),
    *(292, 293, 296, 297, 305, 317, 318, 319, 320, 322, 323, 324, 325, 338, 339, 347, 513, 514),
    *(529, 530, 531, 532, 34675, 0x9000, 0x9101, 0x9102, 0xA000, 0xA001, 0xA002, 0xA003),
    *(IFD.Exif, IFD.GPSInfo, IFD.Interop, (1, 0), (1, 90), (2, 0)),
    *("about", "format", "CreatorTool", "ModifyDate", "MetadataDate", "ColorMode", "ICCProfile"),
    *("DocumentID", "InstanceID", "OriginalDocumentID", "PixelXDimension", "PixelYDimension"),
    *("ColorSpace", "XResolution", "YResolution", "ResolutionUnit", "NativeDigest"),
}
_UNSAID = {("Rating", "0"), (0x4746, "0"), ("Orientation", "1")}
# Photoshop's resolution, thumbnails, JPEG quality, version, and its digest of the IPTC.
_IPTC_RESOURCE, _OF_PHOTOSHOP = 0x0404, {0x03ED, 0x0409, 0x040C, 0x0406, 0x0421, 0x0425}


def of_exif(data: bytes) -> Iterator[Fact]:
    (exif := Image.Exif()).load(data)
    return of_directory(exif)


def of_directory(exif: Image.Exif) -> Iterator[Fact]:
    """Of EXIF, or of one page of a TIFF."""
    yield from (("GPS position", (tag, repr(v))) for tag, v in exif.get_ifd(IFD.GPSInfo).items())
    tags: dict[int, Any] = {**exif, **exif.get_ifd(IFD.Exif)}
    if _TAKEN in tags:  # Otherwise the date of the last change may be the only one.
        tags.pop(_DATE, None)
    if _is_only_a_shape(tags.get(_DESCRIPTION)):
        del tags[_DESCRIPTION]
    for tag, value in tags.items():
        if isinstance(value, bytes) and (read := WITHIN.get(tag)):
            yield from read(value)
        else:
            yield from _fact(tag, value, "EXIF")


def of_xmp(packet: bytes | str) -> Iterator[Fact]:
    root = ElementTree.fromstring(packet.rstrip(b"\0") if isinstance(packet, bytes) else packet)
    if not (graphs := [*root.iter(f"{_RDF}RDF")]) and (len(root) or root.text or root.attrib):
        raise ValueError("it is no XMP")
    for description in (child for graph in graphs for child in graph):
        for name, value in _properties(description):
            yield from _fact(name.rpartition("}")[2], value, "XMP", name)


def of_photoshop(data: bytes) -> Iterator[Fact]:
    """Its image resources, which hold IPTC, paths and more."""
    for kind, body in photoshop_resources(data):
        if kind == _IPTC_RESOURCE:
            yield from _of_iptc(body)
        elif kind not in _OF_PHOTOSHOP:
            yield from _fact(kind, body, "Photoshop")


def _of_iptc(data: bytes) -> Iterator[Fact]:
    for key, body in iptc_datasets(data):
        yield from _fact(key, body, "IPTC")


WITHIN = {_XMP: of_xmp, _IPTC: _of_iptc, _PHOTOSHOP: of_photoshop}
"""The tags that hold metadata of another standard."""


def _fact(key: object, value: object, standard: str, full_name: str = "") -> Iterator[Fact]:
    text = value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)
    if (text := text.strip("\0 \t\r\n")) and key not in _OF_ENCODING and (key, text) not in _UNSAID:
        if key in _NAMES:
            yield _NAMES[key], text
        else:
            name = "GPS position" if str(key).startswith("GPS") else f"other {standard} tags"
            yield name, (full_name or key, digest_of(text))


def _properties(description: ElementTree.Element) -> Iterator[tuple[str, str]]:
    """Each entry of a list is a value of its own, so that more keywords hold fewer."""
    yield from description.attrib.items()
    for element in description:
        for entry in element.findall(f"./*/{_RDF}li") or [element]:
            is_plain = not len(entry) and all(name.endswith("}lang") for name in entry.attrib)
            parts = [(e.tag, sorted(e.items()), (e.text or "").strip()) for e in entry.iter()]
            if is_plain or any(attributes or text for _, attributes, text in parts):
                yield element.tag, (entry.text or "") if is_plain else repr(parts)


def _is_only_a_shape(description: object) -> bool:
    """tifffile writes one into every file."""
    return str(description).startswith('{"shape"') and str(description).count(":") == 1
