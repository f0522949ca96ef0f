"""HEIC and AVIF pictures that are HDR or of a wide gamut, in sRGB."""

import contextlib
import io
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from semblant import Array
from semblant_plugins.decoders import cicp
from semblant_plugins.decoders.lazy import Lazy, Size, straight

_METADATA = "exif", "xmp"


def in_srgb(image: Image.Image, file: BinaryIO) -> Image.Image:
    """The current frame of an opened HEIC or AVIF: in its own colours, unless they need converting."""
    converted = (_avif if image.format == "AVIF" else _heif)(image, file)
    if isinstance(converted, Lazy):
        converted.later_frames = lambda: _later_frames(image, file)
    return converted


def _later_frames(image: Image.Image, file: BinaryIO) -> Iterator[Image.Image]:
    first = image.tell()
    for index in range(getattr(image, "n_frames", 1)):
        if index != first:
            image.seek(index)
            yield in_srgb(image, file)


def _heif(image: Image.Image, file: BinaryIO) -> Image.Image:
    index = image.tell()

    def values() -> tuple[Array, int]:
        frame = _container(file)[index]
        numbers = np.asarray(frame)
        white = 255 if numbers.dtype == np.uint8 else 2 ** frame.info["bit_depth"] - 1
        return straight(numbers, white) if frame.premultiplied_alpha else numbers, white

    def render(least: Size) -> Image.Image:
        if least != image.size and image.draft(None, least):  # It has decoded a thumbnail.
            return image
        # Loading `image` would give black for a cut file, if the host set `LOAD_TRUNCATED_IMAGES`.
        whole: Image.Image = _container(file, is_8_bit=True)[index].to_pillow()
        return whole

    plain = Lazy(image.format, image.mode, image.size, render)
    plain.info = image.info
    return _converted(plain, image.info, values)


def _avif(image: Image.Image, file: BinaryIO) -> Image.Image:
    """Pillow reads neither an AVIF's code points nor more than eight of its bits."""
    stated: dict[str, Any] = {}
    with contextlib.suppress(EOFError, IndexError, RuntimeError, SyntaxError, ValueError):
        stated = _container(file).info  # A sequence may have no still picture to ask.
    index = image.tell()

    def values() -> tuple[Array, int]:
        from semblant_plugins.decoders import opencv

        file.seek(0)
        # OpenCV may crash on a sequence, and refuses grey with opacity. Those keep eight bits.
        if not getattr(image, "is_animated", False):
            with contextlib.suppress(OSError):
                numbers = opencv.decoded(file.read())
                return numbers, 255 if numbers.dtype == np.uint8 else 2 ** stated["bit_depth"] - 1
        image.seek(index)
        return np.asarray(image), 255

    return _converted(image, stated, values)


def _container(file: BinaryIO, *, is_8_bit: bool = False) -> Any:
    import pillow_heif

    file.seek(0)
    return pillow_heif.open_heif(io.BytesIO(file.read()), is_8_bit, hdr_to_16bit=False)


def _colours(stated: dict[Any, Any]) -> cicp.Colours | None:
    if nclx := stated.get("nclx_profile"):
        colours = cicp.Colours(nclx["color_primaries"], nclx["transfer_characteristics"])
        return None if colours.is_srgb else colours
    tagged = cicp.in_profile(stated.get("icc_profile"))
    return tagged if tagged and tagged.is_hdr else None


def _converted(
    image: Image.Image, stated: dict[Any, Any], values: Callable[[], tuple[Array, int]]
) -> Image.Image:
    if (colours := _colours(stated)) is None:
        return image

    def render(least: Size) -> Image.Image:
        numbers, white = values()
        return cicp.to_srgb(cicp.reduced(numbers, least), white, colours)

    mode = "RGBA" if image.has_transparency_data else "RGB"
    converted = Lazy(image.format, mode, image.size, render)
    converted.info = {key: image.info[key] for key in _METADATA if image.info.get(key)}
    return converted
