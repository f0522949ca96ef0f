"""The pages of a TIFF, each as a file of its own."""

import contextlib
import io
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import tifffile
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import TiffImageFile

from semblant import ImageError

MOST_PIXELS = 80_000_000
_Tag = ExifTags.Base
_KEPT_TAGS = _Tag.Make, _Tag.Model, _Tag.DateTime, _Tag.XMLPacket
_MOST_CHANNELS_AS_COLUMNS = 16


def directories(path: str) -> Iterator[int]:
    """The indices of those that are pages: no thumbnail, mask, level of a pyramid or channel."""
    # An OME file may name others beside it, which are not ours.
    with open(path, "rb") as file, tifffile.TiffFile(file, is_ome=False) as tiff:
        if _is_one_picture(tiff):
            return
        last = None
        for index, page in enumerate(tiff.pages):
            own = page.aspage()
            if not (own.is_reduced or own.is_mask or (last and _is_smaller_version(own, last))):
                last = own
                yield index
        if _points_further(tiff):
            raise OSError("it is cut off")


def pages(path: str) -> Iterator[bytes | None]:
    """None for one that cannot be decoded, of which `page` says why."""
    try:
        with open(path, "rb") as file:
            image = TiffImageFile(file)
            for index in directories(path):
                data = None
                with contextlib.suppress(Exception):
                    data = _encoded(image, index)
                yield data
    except Exception as error:  # Damaged directories raise every kind of error.
        raise ImageError(
            f"not all of its pages can be listed ({error}); replace it with a good copy"
        ) from error


def page(path: str, number: int) -> bytes:
    [index] = itertools.islice(directories(path), number - 1, number)
    with open(path, "rb") as file:
        return _encoded(TiffImageFile(file), index)


def _encoded(image: TiffImageFile, index: int) -> bytes:
    image.seek(index)
    if image.width * image.height > MOST_PIXELS:
        raise ImageError(f"the page is past the limit of {MOST_PIXELS:,} pixels; save it by itself")
    tags = {tag: image.tag_v2[tag] for tag in _KEPT_TAGS if tag in image.tag_v2}
    image.copy().save(file := io.BytesIO(), "TIFF", compression="packbits", tiffinfo=tags)
    return file.getvalue()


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
    return "C" in axes or (
        len(shape) == 3 and shape[2] <= _MOST_CHANNELS_AS_COLUMNS < min(shape[:2])
    )


def _is_smaller_version(page: Any, whole: Any) -> bool:
    """Not every program marks them. A picture in tiles is too large to decode for a look."""
    across, down = page.imagewidth / whole.imagewidth, page.imagelength / whole.imagelength
    if across > 0.75 or abs(across / down - 1) > 0.05:
        return False
    if whole.is_tiled or whole.imagewidth * whole.imagelength > MOST_PIXELS:
        return True
    with contextlib.suppress(Exception), np.errstate(all="ignore"):
        return bool(np.corrcoef(_glance(page), _glance(whole))[0, 1] > 0.98)
    return False


def _glance(page: Any) -> Any:
    with open(page.parent.filehandle.path, "rb") as file:
        image = TiffImageFile(file)
        image.seek(page.index)
        return np.ravel(image.convert("F").resize((24, 24), Image.Resampling.BOX))


def _points_further(tiff: Any) -> bool:
    """Whether the last directory that could be read points to another."""
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    return any(tiff.filehandle.read(tiff.tiff.offsetsize))
