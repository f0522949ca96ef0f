"""The pages of a TIFF, each as a file of its own. They are not decoded, so nothing is lost."""

import contextlib
import io
import itertools
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
import tifffile
from PIL import Image
from PIL.TiffImagePlugin import TiffImageFile

from semblant import ImageError

# The tags that describe the whole file, or point to other places in it.
_LEFT_OUT = {270, 297, 330, 34665, 34853, 40965}
_OFFSETS, _LENGTHS = (273, 324), (279, 325)
_LONG, _LAST_PLAIN_TYPE = 4, 12
_MOST_CHANNELS_AS_COLUMNS, _MOST_PIXELS_GLANCED = 16, 50_000_000


def pages(path: str) -> Iterator[Any]:
    """The directories that are pages: no thumbnail, mask, level of a pyramid or channel."""
    try:
        # An OME file may name others beside it, which are not ours.
        with open(path, "rb") as file, tifffile.TiffFile(file, is_ome=False) as tiff:
            if _is_one_picture(tiff):
                return
            last = None
            for page in (each.aspage() for each in tiff.pages):
                if not (page.is_reduced or page.is_mask or _is_smaller_version(page, last)):
                    yield (last := page)
            file.seek(tiff.pages.next_page_offset or 0)  # None only if it has no page at all.
            if any(file.read(tiff.tiff.offsetsize)):
                raise EOFError("it is cut off")
    except Exception as error:  # Damaged directories raise every kind of error.
        raise ImageError(
            f"not all of its pages can be listed ({error}); replace it with a good copy"
        ) from error


def alone(page: Any) -> bytes:
    """A TIFF file with the page's own data and tags."""
    order, source = page.parent.byteorder, page.parent.filehandle
    if sum(page.databytecounts) > 2 * source.size:
        raise ImageError("a page is larger than its file; replace it with a good copy")

    def read(offset: int, length: int) -> bytes:
        source.seek(offset)
        return bytes(source.read(length))

    def entry(tag: Any) -> bytes:
        if numbers := offsets if tag.code in _OFFSETS else lengths if tag.code in _LENGTHS else ():
            kind, count, value = _LONG, len(numbers), np.array(numbers, f"{order}u4").tobytes()
        else:
            kind, count, value = tag.dtype, tag.count, read(tag.valueoffset, tag.valuebytecount)
        if len(value) > 4:
            start = len(file)
            file.extend(value + bytes(len(value) % 2))
            value = struct.pack(f"{order}I", start)
        return struct.pack(f"{order}HHI4s", tag.code, kind, count, value)

    segments = [*map(read, page.dataoffsets, lengths := page.databytecounts)]
    if [*map(len, segments)] != [*lengths]:
        raise ImageError("it is cut off within a page; replace it with a whole copy")
    offsets = [*itertools.accumulate(lengths, initial=8)][:-1]
    file = bytearray().join([bytes(8), *segments, bytes(sum(lengths) % 2)])
    tags = (tag for tag in page.tags.values() if tag.code not in _LEFT_OUT)
    entries = [
        entry(t) for t in tags if t.dtype <= _LAST_PLAIN_TYPE or t.code in _OFFSETS + _LENGTHS
    ]
    file[:8] = struct.pack(f"{order}2sHI", b"II" if order == "<" else b"MM", 42, len(file))
    return b"".join([file, struct.pack(f"{order}H", len(entries)), *entries, bytes(4)])


def _is_one_picture(tiff: Any) -> bool:
    """A whole slide with its label, or an instrument's picture that has a page for each channel."""
    first = tiff.pages.first
    if first.is_svs or first.is_ndpi or first.is_scn or first.is_qpi or first.is_philips:
        return True
    if first.is_ome:
        return 'SizeC="1"' not in first.description and first.samplesperpixel == 1
    if not (tiff.is_imagej or tiff.is_shaped) or first.samplesperpixel > 1:
        return False
    shape, axes = tiff.series[0].shape, tiff.series[0].axes
    is_by_rows = len(shape) == 3 and shape[2] <= _MOST_CHANNELS_AS_COLUMNS < min(shape[:2])
    return "C" in axes or is_by_rows


def _is_smaller_version(page: Any, whole: Any) -> bool:
    """Not every program marks them. A picture in tiles may be too large to decode for a look."""
    if whole is None:
        return False
    across, down = page.imagewidth / whole.imagewidth, page.imagelength / whole.imagelength
    if across > 0.75 or abs(across / down - 1) > 0.05:
        return False
    if whole.is_tiled or whole.imagewidth * whole.imagelength > _MOST_PIXELS_GLANCED:
        return True
    with contextlib.suppress(Exception), np.errstate(all="ignore"):
        return bool(np.corrcoef(_glance(page), _glance(whole))[0, 1] > 0.98)
    return False


def _glance(page: Any) -> Any:
    grey = TiffImageFile(io.BytesIO(alone(page))).convert("F")
    return np.asarray(grey.resize((24, 24), Image.Resampling.BOX)).ravel()
