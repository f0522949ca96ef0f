"""Pillow images whose pixels come from another library, once they are asked for."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from semblant import Array

Size = tuple[int, int]
MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


class Lazy(Image.Image):
    """`render` is given the least size that will do, and may return any larger one."""

    def __init__(
        self, kind: str | None, mode: str, size: Size, render: Callable[[Size], Image.Image]
    ) -> None:
        super().__init__()
        self.format, self._stated, self._is_rendered = kind, (mode, size), False
        self._render, self._wanted = render, size
        self._tags: Image.Exif | None = None
        self.later_frames: Callable[[], Iterator[Image.Image]] = lambda: iter(())

    @property
    def mode(self) -> str:
        return self.im.mode if self._is_rendered else self._stated[0]

    @property
    def size(self) -> Size:
        return self.im.size if self._is_rendered else self._stated[1]

    def draft(self, mode: str | None, size: Size | None) -> None:
        self._wanted = size or self._wanted

    def load(self) -> Any:
        if not self._is_rendered:
            made = self._render(self._wanted)
            made.load()
            self.im, self._is_rendered = made.im, True
            if profile := made.info.get("icc_profile"):
                self.info["icc_profile"] = profile
        return super().load()

    def set_exif(self, tags: Image.Exif, *, is_upright: bool = False) -> None:
        if is_upright:
            tags[ExifTags.Base.Orientation] = 1
        self._tags = tags

    def getexif(self) -> Image.Exif:
        return super().getexif() if self._tags is None else self._tags


class Wide(Lazy):
    """An image of 16-bit colour: Pillow's high bytes, or all of its numbers where they are needed."""

    def __init__(self, high: Image.Image, values: Callable[[], Array], white: int) -> None:
        super().__init__(high.format, high.mode, high.size, lambda _: high)
        self._values, self.info = values, high.info | {"deep_range": (0, white)}

    def deep_values(self, *, needed: bool) -> Array | None:
        return self._values() if needed else None


class Deep(Lazy):
    """An image of numbers `(height, width, bands)` that core scales by the collection's range."""

    def __init__(
        self,
        kind: str,
        mode: str,
        size: Size,
        values: Callable[[], Array],
        black_and_white: tuple[float, float],
    ) -> None:
        mode = "F" if mode == "L" else mode

        def render(_: Size) -> Image.Image:
            """For a caller other than core. Grey runs from 0 to 1, as floats do in Pillow."""
            black, white = black_and_white
            share = np.nan_to_num((values().astype(float) - black) / (white - black)).clip(0, 1)
            data = share.astype(np.float32) if mode == "F" else np.uint8((share * 255).round())
            return Image.frombytes(mode, size, data.tobytes())

        super().__init__(kind, mode, size, render)
        self._values, self.info["deep_range"] = values, black_and_white

    def deep_values(self, *, needed: bool) -> Array:
        return self._values()


def exif_of(data: bytes | None) -> Image.Exif:
    """The tags of a block in TIFF's layout, as far as it is not damaged."""
    tags = Image.Exif()
    with contextlib.suppress(Exception):
        tags.load(data or b"")
    return tags


def straight(values: Array, opaque: float) -> Array:
    """Colours that were stored multiplied by their opacity, the last band, without it."""
    result = values.astype(np.float32)
    opacity = result[..., -1:] / np.float32(opaque)
    np.divide(result[..., :-1], opacity, out=result[..., :-1], where=opacity > 0)
    return result
