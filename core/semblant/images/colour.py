"""From whatever mode, depth and profile a file has, to sRGB or grey from 0 to 255."""

import functools
import io
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import ExifTags, Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform


def flattened(image: Image.Image, value_range: tuple[float, float] | None) -> Image.Image:
    """`image` in a mode that can be resampled (RGB, CMYK, L or F), laid on white."""
    if image.mode == "F" or image.mode.startswith("I"):
        return _scaled(image, value_range or _declared_range(image))
    if image.has_transparency_data:
        grey = Image.getmodebase(image.mode) == "L"
        layer = image if image.mode in ("LA", "RGBA") else image.convert("LA" if grey else "RGBA")
        white = Image.new("L" if grey else "RGB", image.size, "white")
        white.paste(layer, mask=layer)
        return white
    if image.mode in ("RGB", "CMYK", "L"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """A flattened image converted from the colours of its ICC `profile`."""
    if profile and image.mode != "F" and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    return image.convert("RGB") if image.mode == "CMYK" else image


def _declared_range(image: Image.Image) -> tuple[float, float]:
    if image.mode == "F":
        return 0, 1
    bits = _tiff_tag(image, ExifTags.Base.BitsPerSample) or (16,)
    return 0, 2 ** min(bits[0], 16) - 1


def _tiff_tag(image: Image.Image, tag: int) -> Any:
    return getattr(image, "tag_v2", {}).get(tag)


def _scaled(image: Image.Image, value_range: tuple[float, float]) -> Image.Image:
    low, high = value_range
    values = np.array(image, dtype=np.float32)
    if "transparency" in image.info:
        values[values == image.info["transparency"]] = high
    np.nan_to_num(values, copy=False, nan=low).clip(low, high, out=values)
    values -= low
    values *= 255 / (high - low)
    if _tiff_tag(image, ExifTags.Base.PhotometricInterpretation) == 0:
        values = 255 - values  # "White is zero", which Pillow undoes only up to eight bits.
    return Image.fromarray(values)


@functools.lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    from PIL import ImageCms

    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
        )
    except ImageCms.PyCMSError:
        # A damaged profile, or one for another mode: viewers show such a file as sRGB.
        return None
