"""AVIF, in sRGB, whatever state its EXIF is in."""

import io
import re
import struct
from typing import BinaryIO

from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile

from semblant_plugins.decoders import nclx

_EXIF_ITEM = re.compile(rb"(infe.{8,10}?)Exif", re.DOTALL)


def open_avif(file: BinaryIO) -> Image.Image:
    try:
        image = AvifImageFile(file)
    except (RuntimeError, SyntaxError, ValueError, Warning, struct.error):
        # libavif refuses damaged EXIF, but passes over an item of a type that it does not know.
        file.seek(0)
        file = io.BytesIO(_EXIF_ITEM.sub(rb"\1skip", file.read()))
        image = AvifImageFile(file)
    return nclx.in_srgb(image, file)
