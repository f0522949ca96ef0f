"""The 16-bit colour of PPM and JPEG 2000, of which Pillow keeps eight bits."""

import re
from typing import BinaryIO

import numpy as np
from PIL import Image

from semblant import Array

_GAP = rb"(?:\s|#.*\n)+"
_PPM = re.compile(rb"P6" + (_GAP + rb"\d+") * 2 + _GAP + rb"(\d+)\s")
_CODESTREAM, _FIRST_DEPTH = b"\xff\x4f\xff\x51", 42


def with_depth(image: Image.Image, file: BinaryIO) -> Image.Image:
    file.seek(0)
    head = file.read(1 << 16)
    if ppm := _PPM.match(head):
        white = int(ppm[1])
    elif image.format == "JPEG2000" and 0 <= (at := head.find(_CODESTREAM)) < len(head) - 64:
        white = 2 ** (head[at + _FIRST_DEPTH] + 1) - 1
    else:
        return image
    width, height = image.size

    def deep_values(*, needed: bool) -> Array | None:
        if not needed:
            return None
        file.seek(ppm.end() if ppm else 0)
        if ppm:
            return np.frombuffer(file.read(), ">u2", height * width * 3).reshape(height, width, 3)
        import imagecodecs

        return imagecodecs.jpeg2k_decode(file.read())

    if 255 < white <= 65535:
        image.info["deep_range"], vars(image)["deep_values"] = (0, white), deep_values
    return image
