"""A picture's fields from its tags and sidecars, by the Metadata Working Group's precedence."""

import contextlib
import hashlib
import io
from datetime import datetime, timedelta
from typing import Any, ClassVar

from PIL.ExifTags import Base

from semblant import Annotator, ImageError, Picture
from semblant_folders import tags, takeout
from semblant_folders.iptc import photoshop_resources
from semblant_folders.scan import SIDECAR
from semblant_folders.tags import Tags

# Pillow's names for kinds of JPEG and HEIF that people do not tell apart.
_FORMATS = {"MPO": "JPEG", "HEIF": "HEIC"}
_IPTC, _IPTC_DIGEST = 0x0404, 0x0425
# IPTC cuts no text to fewer bytes than this.
_SHORTEST_CUT = 32


class Metadata(Annotator):
    """The date, camera, place, rating and keywords in a file's EXIF, XMP, IPTC and sidecars."""

    version = 2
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
        found = _embedded(picture)
        for name, read in picture.companions.items():
            try:
                if name.lower().endswith(SIDECAR):
                    found = _with_sidecar(found, tags.of_xmp(read()))
                elif name.lower().endswith(takeout.SUFFIX):
                    found = _with_takeout(found, tags.of_takeout(read()))
                else:
                    found["pair"] = name
            except (OSError, ValueError, RecursionError, ImageError) as error:
                picture.warn(
                    f"it is indexed without its sidecar {name}, which cannot be read ({error}); "
                    "write that again, or delete it"
                )
        taken = found.get("taken") or found.get("digitized")
        found["taken"] = taken and taken.replace(tzinfo=None)
        found["latitude"], found["longitude"] = found.get("position", (None, None))
        found["place"] = ", ".join(filter(None, map(found.get, tags.PLACES))) or None
        found["format"] = _FORMATS.get(picture.image.format or "", picture.image.format)
        return {name: found.get(name) for name in self.fields}


def _embedded(picture: Picture) -> Tags:
    """Damaged metadata, whatever it raises, spoils neither the rest nor the picture."""
    exif, xmp, iptc, is_iptc_newer = Tags(), Tags(), Tags(), False
    with contextlib.suppress(Exception):
        exif = tags.of_exif(own) if (own := picture.image.getexif()) else {}
    with contextlib.suppress(Exception):
        xmp = tags.of_xmp(picture.image.info["xmp"])
    with contextlib.suppress(Exception):
        data = (resources := _resources(picture))[_IPTC]
        iptc = tags.of_iptc(data)
        # A program that keeps both in step notes the IPTC's digest, which one that does not spoils.
        digest = hashlib.md5(data, usedforsecurity=False).digest()
        is_iptc_newer = resources.get(_IPTC_DIGEST, digest) != digest

    xmp = {name: value for name, value in xmp.items() if value != []}
    if is_iptc_newer:
        edited = xmp | {name: _uncut(value, xmp.get(name)) for name, value in iptc.items()}
    else:
        edited = iptc | xmp
    found = exif | edited | {n: exif[n] for n in exif.keys() & {"digitized", "camera", "position"}}
    found["taken"] = exif.get("original") or _taken(edited)
    found["keywords"] = edited.get("keywords") or edited.get("hierarchy") or exif.get("keywords")
    return found


def _resources(picture: Picture) -> dict[int | None, bytes]:
    """Photoshop's resources by number, with the IPTC among them wherever the format keeps it."""
    info = picture.image.info
    if "photoshop" in info:
        return dict(info["photoshop"])
    if isinstance(info.get("iptc"), bytes):
        return {_IPTC: info["iptc"]}
    if profile := info.get("Raw profile type iptc") or info.get("Raw profile type 8bim"):
        data = bytes.fromhex(profile.split("\n", 3)[3])
        return {_IPTC: data} | dict(photoshop_resources(data))
    exif = picture.image.getexif()
    if not (picture.read and (Base.IPTCNAA in exif or Base.ImageResources in exif)):
        return {}
    import tifffile

    # These are often typed as numbers, of which Pillow would keep only the first.
    with tifffile.TiffFile(io.BytesIO(data := picture.read())) as tiff:
        own = tiff.pages.first.tags.values()
        blocks = {t.code: data[t.valueoffset : t.valueoffset + t.valuebytecount] for t in own}
    found = dict(photoshop_resources(blocks.get(Base.ImageResources, b"")))
    return found | {_IPTC: blocks.get(Base.IPTCNAA) or found[_IPTC]}


def _uncut(value: Any, whole: Any) -> Any:
    """IPTC's text or keywords, with XMP's in the place of any that IPTC had no room for."""
    if isinstance(value, list):
        return [_uncut(word, whole) for word in value]
    if not (whole and isinstance(value, str) and len(value.encode()) >= _SHORTEST_CUT):
        return value
    texts = [whole] if isinstance(whole, str) else whole
    return min((text for text in texts if text.startswith(value)), key=len, default=value)


def _with_sidecar(found: Tags, said: Tags) -> Tags:
    """A sidecar overrides what is known, but its dates only where they correct it."""
    if not said.keys().isdisjoint(tags.PLACES):
        found = found | dict.fromkeys(tags.PLACES)
    if "hierarchy" in said and not said.get("keywords"):
        said = said | {"keywords": said["hierarchy"]}
    known = found["taken"] or found.get("digitized")
    corrections = {
        name: said[name]
        for name in said.keys() & {"original", "created"}
        if not _restates(said[name], known)
    }
    digitized = found.get("digitized") or said.get("digitized")
    return found | said | {"taken": _taken(corrections) or found["taken"], "digitized": digitized}


def _with_takeout(found: Tags, said: Tags) -> Tags:
    """Google gives UTC, from a time zone that it may have guessed against the camera's."""
    known = found["taken"] or found.get("digitized")
    if known and "created" in said:
        if _restates(said["created"], known.replace(tzinfo=None)):
            del said["created"]
        elif known.tzinfo:
            said["created"] = said["created"].astimezone(known.tzinfo)
    return _with_sidecar(found, said)


def _taken(said: Tags) -> datetime | None:
    """XMP has two tags for it, of which the guidelines name `photoshop:DateCreated`."""
    original, created = said.get("original"), said.get("created")
    return created if created and not _restates(created, original) else original


def _restates(moment: datetime, known: datetime | None) -> bool:
    """Whether it is the known moment again: less exactly, or in another time zone."""
    if known is None:
        return False
    moment, known = moment.replace(microsecond=0), known.replace(microsecond=0)
    clock, known_clock = moment.replace(tzinfo=None), known.replace(tzinfo=None)
    to_the_minute = known_clock.replace(second=0)
    if clock in (known_clock, to_the_minute, to_the_minute.replace(hour=0, minute=0)):
        return True
    if known.tzinfo or moment.utcoffset() != timedelta(0):
        return moment == known
    # The camera's zone is unknown, so any zone's distance from UTC will do.
    offset = abs(clock - known_clock)
    return offset <= timedelta(hours=14) and not offset % timedelta(minutes=15)
