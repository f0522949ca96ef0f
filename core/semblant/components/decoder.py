from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO, ClassVar

from PIL.Image import Image

from semblant.components.component import Component
from semblant.utils.arrays import Array


@dataclass(frozen=True)
class Frame:
    """One frame or page of a file, upright and at full size."""

    values: Array
    """Laid on white, from 0 to 255: `(height, width, 3)` in sRGB, or `(height, width)` of grey."""
    alpha: Array | None = None
    """`(height, width)` of uint8, unless all of it is opaque."""
    deep: Array | None = None
    """For 16-bit and float grey: the file's own numbers, neither scaled nor clipped."""


@dataclass(frozen=True)
class PictureFile:
    """All that a file shows, and how it is stored."""

    data: bytes
    format: str | None
    mode: str
    """Both as Pillow names them: "JPEG" and "RGB"."""
    exif: bool
    """Whether it has EXIF tags that say when, where or with what it was taken."""
    first: Frame
    later: Callable[[], Iterator[Frame]]
    """Decodes the other frames or pages, one at a time."""


class Decoder(Component):
    """Opens a file format. Core applies the pixel limit, orientation, colour and working size."""

    kind: ClassVar[str] = "decoder"
    suffixes: ClassVar[tuple[str, ...]] = ()
    """The endings, in lower case with their dot, of the files that `index` picks up."""
    is_raw: ClassVar[bool] = False
    """Whether its files are camera RAW, which may have a JPEG of the same shot beside them."""
    needs_extra: ClassVar[str | None] = None
    """The extra of Semblant without which its files are skipped."""

    def open(self, file: BinaryIO) -> Image | None:
        """The image, best with its pixels not yet loaded, or None if the content is not ours."""
        raise NotImplementedError("a decoder defines open")

    def deep_values(self, image: Image, *, needed: bool) -> Array | None:
        """The numbers `(height, width, bands)` of an image that its Pillow mode cannot hold.

        Core scales them, in place of loading the image, by the collection's range or else by
        `image.info["deep_range"]`: the values of black and white. Unless they are `needed`, an
        image that loads as their top eight bits may give None.
        """
        return None

    def later_frames(self, image: Image) -> Iterator[Image]:
        """The other frames or pages of what `open` just gave. Each may replace the one before."""
        first = image.tell()
        for index in range(getattr(image, "n_frames", 1)):
            if index != first:
                image.seek(index)
                yield image
