from collections.abc import Iterator

from PIL import Image

from semblant import Array, Decoder


class BuiltIn(Decoder):
    """A decoder whose images may have their own `deep_values` and `later_frames`."""

    def deep_values(self, image: Image.Image, *, needed: bool) -> Array | None:
        own = getattr(image, "deep_values", None)
        return None if own is None else own(needed=needed)

    def later_frames(self, image: Image.Image) -> Iterator[Image.Image]:
        own = getattr(image, "later_frames", None)
        return super().later_frames(image) if own is None else own()
