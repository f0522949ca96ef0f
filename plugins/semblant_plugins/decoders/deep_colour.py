"""PPM and JPEG 2000, with the 16-bit colour of which Pillow keeps eight bits."""

import io
import re
from typing import IO

import numpy as np
from PIL import Image
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile
from PIL.PpmImagePlugin import PpmImageFile

from semblant import Array
from semblant_plugins.decoders.lazy import Wide

_GAP = rb"(?:\s|#.*\n)+"
_PPM = re.compile(rb"P6" + (_GAP + rb"\d+") * 2 + _GAP + rb"(\d+)\s")
_CODESTREAM, _FIRST_DEPTH = b"\xff\x4f\xff\x51", 42
_FIRST_TILE, _END = b"\xff\x90\0\x0a", b"\xff\xd9"


def open_ppm(file: IO[bytes]) -> Image.Image:
    header = _PPM.match(file.read(1 << 16))
    file.seek(0)
    image = PpmImageFile(file)
    if header is None or int(header[1]) <= 255:
        return image

    def values() -> Array:
        file.seek(header.end())
        shape = image.height, image.width, 3
        return np.frombuffer(file.read(), ">u2", np.prod(shape)).reshape(shape)

    return Wide(image, values, int(header[1]))


def open_jpeg2000(file: IO[bytes]) -> Image.Image:
    data = file.read()
    image, start = Jpeg2KImageFile(io.BytesIO(data)), data.find(_CODESTREAM)
    # Pillow would not say so in a host that has set `LOAD_TRUNCATED_IMAGES`.
    if data.find(_END, data.find(_FIRST_TILE, start)) < 0:
        raise OSError("image file is truncated")
    white = 2 ** (data[start + _FIRST_DEPTH] + 1) - 1
    if image.mode not in ("RGB", "RGBA") or not 255 < white <= 65535:
        return image

    def values() -> Array:
        import imagecodecs

        return imagecodecs.jpeg2k_decode(data)

    return Wide(image, values, white)
