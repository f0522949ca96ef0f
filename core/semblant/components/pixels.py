from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from semblant.utils.arrays import Array


@dataclass(frozen=True)
class Pixels:
    """An upright sRGB image at working size, with values from 0 to 255.

    The arrays are shared between extractors, and so are read-only.
    """

    source: Image.Image
    """Mode RGB, or L for grey, or F for grey that is finer than eight bits."""
    full_size: tuple[int, int]
    """The width and height of the whole upright image before it was reduced or cropped."""
    coarseness: float = 1.0
    """The factor that brings the whole image within half the collection's working size."""

    @property
    def size(self) -> tuple[int, int]:
        return self.source.size

    @property
    def coarse(self) -> "Pixels":
        """At half the working size: a quarter of the work, and less of a JPEG's grain."""
        # To cache `self` would make a cycle, which holds the pixels until garbage is collected.
        return self._reduced if self.coarseness < 1 else self

    @cached_property
    def _reduced(self) -> "Pixels":
        return self.scaled(self.coarseness, 1.0)

    def scaled(self, factor: float, coarseness: float) -> "Pixels":
        width, height = (max(1, round(side * factor)) for side in self.size)
        small = self.source.resize((width, height), Image.Resampling.BICUBIC)
        return Pixels(small, self.full_size, coarseness)

    @cached_property
    def image(self) -> Image.Image:
        """As a Pillow image of mode RGB."""
        if self.source.mode == "F":
            return Image.fromarray(self.grey.round().astype(np.uint8)).convert("RGB")
        return self.source if self.source.mode == "RGB" else self.source.convert("RGB")

    @cached_property
    def rgb(self) -> Array:
        """`(height, width, 3)` of uint8."""
        return np.asarray(self.image)

    @cached_property
    def yuv(self) -> Array:
        """`(height, width, 3)` of uint8: JPEG's full-range Y, Cb, Cr, so grey has U = V = 128."""
        return np.asarray(self.image.convert("YCbCr"))

    @cached_property
    def grey(self) -> Array:
        """`(height, width)` of float32, with all the depth that the file had."""
        grey = np.asarray(self.source.convert("F")).clip(0, 255)
        grey.flags.writeable = False
        return grey
