"""What a picture's file says of it, in EXIF and XMP."""

import contextlib
import math
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any, ClassVar
from xml.etree import ElementTree

from dateutil.parser import isoparse
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from semblant import Annotator, ImageError, Picture

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_XMP = "{http://ns.adobe.com/xap/1.0/}"
_EXIF = "{http://ns.adobe.com/exif/1.0/}"
_TIFF = "{http://ns.adobe.com/tiff/1.0/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_SUBJECT = "{http://purl.org/dc/elements/1.1/}subject"
_LOCATION = "{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/}Location"
_PLACES = _LOCATION, f"{_PHOTOSHOP}City", f"{_PHOTOSHOP}State", f"{_PHOTOSHOP}Country"
_DATES = f"{_EXIF}DateTimeOriginal", f"{_PHOTOSHOP}DateCreated", f"{_XMP}CreateDate"
# Pillow's names for kinds of JPEG and HEIF that people do not tell apart.
_FORMATS = {"MPO": "JPEG", "HEIF": "HEIC"}


class Metadata(Annotator):
    """The date, camera, place, rating and keywords in a file's EXIF, XMP and sidecars."""

    fields: ClassVar = {
        "taken": "date",
        "camera": "text",
        "format": "text",
        "place": "text",
        "latitude": "number",
        "longitude": "number",
        "rating": "number",
        "keywords": "tags",
        "pair": "text",
    }
    uses_companions = True

    def annotate(self, picture: Picture) -> dict[str, Any]:
        found = _of_image(picture.image)
        for name, read in picture.companions.items():
            try:
                found |= _of_xmp(read()) if name.lower().endswith(".xmp") else {"pair": name}
            except (OSError, ValueError, ImageError) as error:
                picture.warn(
                    f"it is indexed without its XMP sidecar, which cannot be read ({error}); "
                    "write that again, or delete it"
                )
        return found


def _of_image(image: Image.Image) -> dict[str, Any]:
    """By field. Damaged metadata, whatever it raises, spoils neither the rest nor the picture."""
    found = _known({"format": lambda: _FORMATS.get(image.format or "", image.format)})
    with contextlib.suppress(Exception):
        exif = image.getexif()
        found |= _of_exif(exif) if exif else {}
    with contextlib.suppress(Exception):
        embedded = _of_xmp(image.info["xmp"]) if "xmp" in image.info else {}
        # An editor's XMP often has only the date of its own work.
        found = found | embedded | {name: found[name] for name in found.keys() & {"taken"}}
    return found


def _of_xmp(packet: bytes | str) -> dict[str, Any]:
    """It raises ValueError if the packet is no XML."""
    try:
        root = ElementTree.fromstring(packet.rstrip(b"\0") if isinstance(packet, bytes) else packet)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(str(error)) from error
    values = dict(_properties(root))

    def first(*names: str) -> str | None:
        return next((values[name][0] for name in names if values.get(name)), None)

    return _known(
        {
            "taken": lambda: _date(first(*_DATES)),
            "camera": lambda: _camera(first(f"{_TIFF}Make"), first(f"{_TIFF}Model")),
            "latitude": lambda: _written_angle(first(f"{_EXIF}GPSLatitude")),
            "longitude": lambda: _written_angle(first(f"{_EXIF}GPSLongitude")),
            "place": lambda: ", ".join(filter(None, map(first, _PLACES))) or None,
            "rating": lambda: _finite(first(f"{_XMP}Rating")),
            "keywords": lambda: values.get(_SUBJECT),
        }
    )


def _of_exif(exif: Image.Exif) -> dict[str, Any]:
    def angle(value: GPS, side: GPS) -> float:
        gps = exif.get_ifd(IFD.GPSInfo)
        return _angle(gps[value], gps[side])

    def taken() -> datetime | None:
        own = {**exif, **exif.get_ifd(IFD.Exif)}
        return _date(own.get(Base.DateTimeOriginal) or own.get(Base.DateTimeDigitized))

    return _known(
        {
            "taken": taken,
            "camera": lambda: _camera(exif.get(Base.Make), exif.get(Base.Model)),
            "latitude": lambda: angle(GPS.GPSLatitude, GPS.GPSLatitudeRef),
            "longitude": lambda: angle(GPS.GPSLongitude, GPS.GPSLongitudeRef),
            "rating": lambda: _finite(exif.get(Base.Rating)),
        }
    )


def _known(readers: Mapping[str, Callable[[], Any]]) -> dict[str, Any]:
    found = {}
    for name, read in readers.items():
        with contextlib.suppress(Exception):
            if (value := read()) is not None:
                found[name] = value
    return found


def _properties(root: ElementTree.Element) -> Iterator[tuple[str, list[str]]]:
    """The picture's own, as attributes or as elements, and not those of its ingredients."""
    for graph in root.iter(f"{_RDF}RDF"):
        for description in graph.findall(f"{_RDF}Description"):
            yield from ((name, [value]) for name, value in description.attrib.items())
            for element in description:
                yield element.tag, [text for part in element.itertext() if (text := part.strip())]


def _date(text: Any) -> datetime:
    """As the camera's clock showed it. EXIF has colons in the date, and blanks for an unknown time."""
    day, *time = text.partition("\0")[0].replace("T", " ").strip(" :").split()
    moment: datetime = isoparse("T".join([re.sub(r"\D", "-", day[:10]), *time[:1]]))
    return moment.replace(tzinfo=None)


def _camera(make: str | None, model: str | None) -> str | None:
    make, model = (" ".join((text or "").partition("\0")[0].split()) for text in (make, model))
    has_make = model.casefold().startswith(make.casefold().partition(" ")[0])
    return (model if has_make else f"{make} {model}".strip()) or None


def _written_angle(text: Any) -> float:
    """XMP writes 48,51.4N."""
    return _angle(text[:-1].split(","), text[-1])


def _angle(parts: Any, side: str) -> float:
    degrees = _finite(sum(float(part) / 60**place for place, part in enumerate(parts)))
    return round(-degrees if side[0] in "SW" else degrees, 7)


def _finite(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError("not finite")
    return number
