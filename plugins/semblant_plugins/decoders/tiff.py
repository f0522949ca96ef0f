"""TIFF: by Pillow where it reads the samples rightly, and else by tifffile."""

import contextlib
import math
from typing import IO, Any

from PIL import Image
from PIL.TiffImagePlugin import TiffImageFile

from semblant_plugins.decoders import tiff_tags
from semblant_plugins.decoders.tiff_tags import Tag, numbers

# None, the faxes, LZW, the JPEGs, the Deflates, PackBits and ThunderScan.
_COMPRESSIONS = {1, 2, 3, 4, 32771, 5, 6, 7, 8, 32946, 32773, 32809}
_IMAGE_DEPTH = 32997
# How tifffile, ImageJ and OME say that several pages may be one picture.
_STACKS = '{"shape"', "ImageJ=", "<?xml", "<OME"


def open_tiff(file: IO[bytes]) -> Image.Image | None:
    if tiff_tags.is_camera_raw(file):
        return None
    file.seek(0)
    with contextlib.suppress(Exception):  # tifffile then says what is wrong, if anything is.
        plain = TiffImageFile(file)
        if _suits_pillow(plain):
            return plain
    from semblant_plugins.decoders.tiff_pages import open_pages

    image = open_pages(file)
    tags = tiff_tags.exif_in(file)
    tags[Tag.Orientation] = image.getexif()[Tag.Orientation]
    image.set_exif(tags)
    return image


def _suits_pillow(image: Any) -> bool:
    """It opens more than this, but cuts deep colour to 8 bits and garbles other layouts."""
    tags = image.tag_v2
    bits, samples = max(tags.get(Tag.BitsPerSample, (1,))), tags.get(Tag.SamplesPerPixel, 1)
    is_planar = samples > 1 and tags.get(Tag.PlanarConfiguration) == 2
    is_stack = image.is_animated and str(tags.get(Tag.ImageDescription)).startswith(_STACKS)
    return (
        # Pillow applies the host's pixel limit as it loads a TIFF.
        image.width * image.height <= (Image.MAX_IMAGE_PIXELS or math.inf)
        and set(numbers(tags, Tag.SampleFormat)) <= {1}
        and (bits <= 8 or (bits <= 16 and samples == 1))
        and samples == len(image.getbands())
        and 0 not in numbers(tags, Tag.ExtraSamples)
        and not (is_planar and image.mode not in ("RGB", "CMYK"))
        and tags.get(Tag.Compression, 1) in _COMPRESSIONS
        and all(isinstance(image.info.get(key, b""), bytes) for key in ("xmp", "icc_profile"))
        and tags.get(_IMAGE_DEPTH, 1) == 1
        and not (is_stack or tags.get(Tag.NewSubfileType, 0) & 1)
    )
