import struct
from typing import BinaryIO

from PIL import Image

from semblant import Decoder


class Farbfeld(Decoder):
    """The word "farbfeld", a width and a height, then RGBA in 16 bits, all big-endian."""

    suffixes = (".ff",)

    def open(self, file: BinaryIO) -> Image.Image | None:
        if file.read(8) != b"farbfeld":
            return None
        width, height = struct.unpack(">II", file.read(8))
        pixels = file.read()
        # Before any memory is taken on the header's word.
        if len(pixels) != 8 * width * height:
            raise ValueError(f"it does not hold {width} x {height} pixels")
        return Image.frombytes("RGBA", (width, height), pixels, "raw", "RGBA;16B")
