from collections.abc import Iterator
from typing import BinaryIO, ClassVar

from PIL.Image import Image

from semblant.components.component import Component


class Decoder(Component):
    """Opens a file format. Core applies the pixel limit, orientation, colour and working size."""

    kind: ClassVar[str] = "decoder"
    suffixes: ClassVar[tuple[str, ...]] = ()
    """The endings, in lower case with their dot, of the files that `index` picks up."""

    def open(self, file: BinaryIO) -> Image | None:
        """The image, best with its pixels not yet loaded, or None if the content is not ours."""
        raise NotImplementedError("a decoder defines open")

    def later_frames(self, image: Image) -> Iterator[Image]:
        """The other frames or pages of what `open` just gave. Each may replace the one before."""
        first = image.tell()
        for index in range(getattr(image, "n_frames", 1)):
            if index != first:
                image.seek(index)
                yield image
