"""AVIF, in sRGB, whatever state its EXIF is in."""

import io
import re
from typing import BinaryIO

from PIL import Image

from semblant_plugins.decoders import isolated, nclx

_EXIF_ITEM = re.compile(rb"(infe.{8,10}?)Exif", re.DOTALL)


def open_avif(file: BinaryIO) -> Image.Image:
    opener = isolated.module("PIL.AvifImagePlugin").AvifImageFile
    try:
        image = opener(file)
    except (RuntimeError, SyntaxError, ValueError):
        # libavif refuses damaged EXIF, but passes over an item of a type that it does not know.
        file.seek(0)
        file = io.BytesIO(_EXIF_ITEM.sub(rb"\1skip", file.read()))
        image = opener(file)
    return nclx.in_srgb(image, file)
