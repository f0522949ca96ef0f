from collections.abc import Iterator
from typing import BinaryIO, ClassVar

from PIL.Image import Image

from semblant.components.component import Component
from semblant.utils.arrays import Array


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
