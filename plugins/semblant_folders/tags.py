"""What EXIF, XMP, IPTC and Google Takeout each say of a picture, under common names.

A value that is damaged, or is a placeholder, is left out, so that the next tag can stand in.
"""

import contextlib
import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any, TypeAlias
from xml.etree import ElementTree

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from semblant_folders.iptc import iptc_datasets

Tags: TypeAlias = dict[str, Any]

PLACES = "location", "city", "state", "country"
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_XMP = "{http://ns.adobe.com/xap/1.0/}"
_EXIF = "{http://ns.adobe.com/exif/1.0/}"
_TIFF = "{http://ns.adobe.com/tiff/1.0/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_IPTC = "{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/}"
_EXTENSION = "{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}"
_SUBJECT = "{http://purl.org/dc/elements/1.1/}subject"
_HIERARCHY = "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject"
_NUMBER = re.compile(r"\d*\.?\d+(?:/\d+|[eE]-\d\d?)?")


def of_exif(exif: Image.Exif) -> Tags:
    def tag(name: Base) -> Any:
        return exif[name] if name in exif else exif.get_ifd(IFD.Exif).get(name)

    def original() -> datetime:
        moment = _date(_text(tag(Base.DateTimeOriginal)))
        with contextlib.suppress(ValueError):
            zone = datetime.strptime(_text(tag(Base.OffsetTimeOriginal)), "%z").tzinfo
            return moment.replace(tzinfo=zone)
        return moment

    def position() -> tuple[float, float] | None:
        gps = exif.get_ifd(IFD.GPSInfo)
        latitude, longitude = (
            _angle(gps[value] if isinstance(gps[value], tuple) else [gps[value]], _text(gps[side]))
            for value, side in (
                (GPS.GPSLatitude, GPS.GPSLatitudeRef),
                (GPS.GPSLongitude, GPS.GPSLongitudeRef),
            )
        )
        return _position(latitude, longitude, _text(gps.get(GPS.GPSStatus)))

    return _known(
        original=original,
        digitized=lambda: _date(_text(tag(Base.DateTimeDigitized))),
        camera=lambda: _camera(_text(tag(Base.Make)), _text(tag(Base.Model))),
        position=position,
        rating=lambda: _finite(tag(Base.Rating)),
        keywords=lambda: _words(bytes(tag(Base.XPKeywords)).decode("utf-16-le"), "[;\0]"),
    )


def of_xmp(packet: bytes | str) -> Tags:
    """It raises ValueError if the packet is no XML."""
    try:
        root = ElementTree.fromstring(packet.rstrip(b"\0") if isinstance(packet, bytes) else packet)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(str(error)) from error
    values = dict(_properties(root))

    def first(*names: str) -> str:
        return next((values[name][0] for name in names if values.get(name)), "")

    def angle(name: str) -> float:
        """XMP writes 48,51.4N. Apple Photos writes a decimal, with the side in a tag of its own."""
        text = first(_EXIF + name)
        if not (parts := [*map(Fraction, _NUMBER.findall(text))]):
            raise ValueError("no number")
        sides = re.findall(r"^-|\b[NSEW]\b|(?<=\d)[NSEW]$|^[NSEW](?=\d)", text.upper())
        return _angle(parts, sides[0] if sides else first(f"{_EXIF}{name}Ref"))

    return _known(
        original=lambda: _date(first(f"{_EXIF}DateTimeOriginal")),
        created=lambda: _date(first(f"{_PHOTOSHOP}DateCreated")),
        digitized=lambda: _date(first(f"{_XMP}CreateDate", f"{_EXIF}DateTimeDigitized")),
        camera=lambda: _camera(first(f"{_TIFF}Make"), first(f"{_TIFF}Model")),
        position=lambda: _position(
            angle("GPSLatitude"), angle("GPSLongitude"), first(f"{_EXIF}GPSStatus")
        ),
        location=lambda: first(f"{_EXTENSION}Sublocation", f"{_IPTC}Location"),
        city=lambda: first(f"{_EXTENSION}City", f"{_PHOTOSHOP}City"),
        state=lambda: first(f"{_EXTENSION}ProvinceState", f"{_PHOTOSHOP}State"),
        country=lambda: first(f"{_EXTENSION}CountryName", f"{_PHOTOSHOP}Country"),
        rating=lambda: _finite(first(f"{_XMP}Rating")),
        keywords=lambda: values.get(_SUBJECT),
        hierarchy=lambda: _words("|".join(values[_HIERARCHY]), r"\|"),
    )


def of_iptc(data: bytes) -> Tags:
    values = defaultdict(list)
    for key, value in iptc_datasets(data):
        if key and key[0] == 2 and (text := _text(value)):
            values[key[1]].append(text)
    return _known(
        created=lambda: _date("T".join([values[55][0], *values[60][:1]])),
        digitized=lambda: _date("T".join([values[62][0], *values[63][:1]])),
        location=lambda: values[92][0],
        city=lambda: values[90][0],
        state=lambda: values[95][0],
        country=lambda: values[101][0],
        keywords=lambda: values.get(25),
    )


def of_takeout(data: bytes) -> Tags:
    """Another program's JSON says nothing. It raises ValueError if Takeout's is damaged."""
    if b'"photoTakenTime"' not in data and b'"geoData' not in data:
        return {}
    said = json.loads(data)

    def created() -> datetime | None:
        seconds = int(said["photoTakenTime"]["timestamp"])
        return datetime.fromtimestamp(seconds, UTC) if seconds else None

    def at(name: str) -> Tags:
        return _known(position=lambda: _position(said[name]["latitude"], said[name]["longitude"]))

    return at("geoDataExif") | at("geoData") | _known(created=created)


def _known(**readers: Callable[[], Any]) -> Tags:
    found = {}
    for name, read in readers.items():
        with contextlib.suppress(Exception):
            if (value := read()) not in (None, ""):
                found[name] = value
    return found


def _properties(root: ElementTree.Element) -> Iterator[tuple[str, list[str]]]:
    """The picture's own and those of the first place that it shows, but not its ingredients'."""
    for graph in root.iter(f"{_RDF}RDF"):
        shown = graph.find(f"*/{_EXTENSION}LocationShown/*/{_RDF}li")
        nested = [] if shown is None else [shown, *shown.findall(f"{_RDF}Description")]
        for description in (*graph.findall(f"{_RDF}Description"), *nested):
            yield from ((name, [value.strip()]) for name, value in description.items() if value)
            for element in description:
                yield element.tag, [text for part in element.itertext() if (text := part.strip())]


def _text(value: bytes | str | None) -> str:
    """UTF-8 if it can be, or else Windows' Latin. Pillow gives EXIF's bytes as Latin-1."""
    data = (value.encode("latin-1") if isinstance(value, str) else value or b"").partition(b"\0")[0]
    try:
        return data.decode().strip()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace").strip()


def _words(text: str, separator: str) -> list[str] | None:
    return [*dict.fromkeys(filter(None, map(str.strip, re.split(separator, text))))] or None


def _date(text: str) -> datetime:
    """EXIF has colons in the date, and blanks for an unknown time."""
    day, *time = re.sub(r"(?<=\d)T", " ", text).strip(" :").split()
    written = "T".join([re.sub(r"\D", "-", day[:10]), *time[:1]]).upper()
    moment = datetime.fromisoformat(written + {4: "-01-01", 7: "-01"}.get(len(written), ""))
    if moment.year == 1 or "".join(time).startswith("24"):
        raise ValueError("a placeholder")
    return moment


def _camera(make: str, model: str) -> str:
    make, model = " ".join(make.split()), " ".join(model.split())
    has_make = model.casefold().startswith(make.casefold().partition(" ")[0])
    return model if has_make else f"{make} {model}".strip()


def _angle(parts: Any, side: str) -> float:
    degrees = sum(float(part) / 60**place for place, part in enumerate(parts))
    return -abs(degrees) if side.upper().startswith(("S", "W", "-")) else degrees


def _position(latitude: float, longitude: float, status: str = "") -> tuple[float, float] | None:
    """A receiver with no fix writes the status V, for void, or zeros, or numbers out of range."""
    is_on_earth = abs(latitude) <= 90 and abs(longitude) <= 180
    if not (is_on_earth and (latitude or longitude)) or status.startswith("V"):
        return None
    return round(latitude, 12), round(longitude, 12)


def _finite(value: Any) -> float | None:
    return number if math.isfinite(number := float(value)) else None
