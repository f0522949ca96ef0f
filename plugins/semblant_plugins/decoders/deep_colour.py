"""PPM and JPEG 2000, with the 16-bit colour of which Pillow keeps eight bits."""

import contextlib
import io
import re
from typing import IO

import numpy as np
from PIL import ExifTags, Image
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile
from PIL.PpmImagePlugin import PpmImageFile

from semblant import Array
from semblant_plugins.decoders.boxes import boxes
from semblant_plugins.decoders.lazy import Wide

_GAP = rb"(?:\s|#.*\n)+"
_PPM = re.compile(rb"P6" + (_GAP + rb"\d+") * 2 + _GAP + rb"(\d+)\s")
_CODESTREAM, _FIRST_DEPTH = b"\xff\x4f\xff\x51", 42
_FIRST_TILE, _END = b"\xff\x90\0\x0a", b"\xff\xd9"
# JPEG 2000 keeps metadata in boxes that begin with a UUID.
_METADATA = {
    b"JpgTiffExif->JP2": "exif",
    bytes.fromhex("0537cdab9d0c4431a72afa561f2a113e"): "exif",
    bytes.fromhex("be7acfcb97a942e89c71999491e3afac"): "xmp",
    bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38"): "iptc",
    bytes.fromhex("09a14e97c0b442e0bebf36df6f0ce36f"): "iptc",
}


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

    def values() -> Array:
        from semblant_plugins.decoders import opencv

        return opencv.decoded(data)

    is_wide = image.mode in ("RGB", "RGBA") and 255 < white <= 65535
    opened = Wide(image, values, white) if is_wide else image
    for kind, body, _ in boxes(data):
        if kind == b"uuid" and (name := _METADATA.get(bytes(body[:16]))):
            opened.info[name] = bytes(body[16:])
    with contextlib.suppress(Exception):  # The format has no orientation, and viewers apply none.
        opened.getexif().pop(ExifTags.Base.Orientation, None)
    return opened
