"""A small picture of an item, for when its file is slow to read or not at hand."""

import io
from typing import Self

from PIL import Image

from semblant.components.pixels import Pixels

SIDE = 192
"""Half the default working size, to which every picture is reduced anyway."""


class Preview(bytes):
    """A JPEG file that stands for a larger picture."""

    full_size: tuple[int, int]

    @classmethod
    def of(cls, data: bytes | memoryview, full_size: tuple[int, int]) -> Self:
        preview = cls(data)
        preview.full_size = full_size
        return preview


def encoded(pixels: Pixels, side: int = SIDE) -> bytes:
    small = pixels.coarse if max(pixels.coarse.size) >= side else pixels
    if max(small.size) > side:
        small = small.scaled(side / max(small.size), 1)
    file = io.BytesIO()
    # From the array, so that no comment or profile of the file comes along.
    Image.fromarray(small.rgb).save(file, "JPEG", quality=75)
    return file.getvalue()
