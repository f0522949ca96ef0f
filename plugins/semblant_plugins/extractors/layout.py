import functools

import numpy as np
from PIL import Image

from semblant import Array, Domain, Extractor, Pixels
from semblant_plugins import alignment

GREY_SIDE, CHROMA_SIDE = 80, 8
DOMAIN = Domain(dimensions=1 + 2 * CHROMA_SIDE**2 + GREY_SIDE**2, low=0, high=256)


class Layout(Extractor):
    """Where things are, as one sample: the image's shape, and its mean colour on a square grid.

    It goes with `template`.
    """

    @property
    def domain(self) -> Domain:
        return DOMAIN

    def extract(self, image: Pixels) -> Array:
        grey = _shares(image.size[1]) @ image.grey @ _shares(image.size[0]).T
        colours = image.image.resize((CHROMA_SIDE,) * 2, Image.Resampling.BOX).convert("YCbCr")
        chroma = np.moveaxis(np.asarray(colours), 2, 0)[1:]
        shape = 255 * image.size[0] / sum(image.size)
        return np.concatenate([[shape], chroma.ravel(), grey.ravel()], dtype=np.float32)[None]


def taken_apart(sample: Array) -> tuple[float, Array, Array]:
    """The aspect, the U and V grids, and the grey grid."""
    chroma, grey = np.split(sample[1:], [2 * CHROMA_SIDE**2])
    aspect = float(sample[0] / (255 - sample[0]))
    return aspect, chroma.reshape(2, CHROMA_SIDE, -1), grey.reshape(GREY_SIDE, -1)


@functools.lru_cache(maxsize=64)
def _shares(pixels: int) -> Array:
    """Not Pillow's box filter, which gives each pixel wholly to one cell."""
    return np.asarray(
        alignment.overlaps(np.zeros(1), np.full(1, GREY_SIDE), GREY_SIDE, pixels)[0][0]
    )
