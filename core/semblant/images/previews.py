"""A small picture of an item, for when its file is slow to read or not at hand."""

import io
from typing import Self

import numpy as np
from PIL import Image

from semblant.components.pixels import Pixels

SIDE = 192
"""Half the default working size, to which every picture is reduced anyway."""
# LMDB gives a value whole pages of 4,096 bytes, less 16, so a byte more would double its size.
_BYTES = 4080
# JPEG's steps by frequency. Nearly even ones keep more detail in those bytes than the usual table.
_STEPS = np.minimum(0.5 + np.add.outer(range(8), range(8)).ravel() / 8, 1.125)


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
    # From the array, so that no comment or profile of the file comes along.
    image, limit, step = Image.fromarray(small.rgb), _BYTES * (side / SIDE) ** 2, 14.0
    while True:
        table = (step * _STEPS).clip(max=255).astype(int).tolist()
        image.save(file := io.BytesIO(), "JPEG", qtables=[table], optimize=True)
        if file.tell() <= limit or step > 255:
            return file.getvalue()
        step *= 1.04 * file.tell() / limit
