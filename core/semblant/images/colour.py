"""From whatever mode, transparency and profile a file has, to sRGB or grey from 0 to 255."""

import functools
import io
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_SAMPLE_SIDE, _FEW_PIXELS = 64, 32
_PALE, _MOST_INK = 224, 0.05


def flattened(image: Image.Image) -> Image.Image:
    """`image` in a mode that can be resampled (RGB, CMYK, L or F), with no transparency."""
    if image.has_transparency_data:
        grey = Image.getmodebase(image.mode) == "L"
        layer = image if image.mode in ("LA", "RGBA") else image.convert("LA" if grey else "RGBA")
        shade = "black" if _is_hidden_by_white(layer) else "white"
        ground = Image.new("L" if grey else "RGB", image.size, shade)
        ground.paste(layer, mask=layer)
        return ground
    if image.mode in ("RGB", "CMYK", "L", "F"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """A flattened image converted from the colours of its ICC `profile`."""
    if profile and image.mode != "F" and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    return image.convert("RGB") if image.mode == "CMYK" else image


def _is_hidden_by_white(layer: Image.Image) -> bool:
    """Whether it is a white drawing, whose shape lies almost wholly in its opacity."""
    size = min(layer.width, _SAMPLE_SIDE), min(layer.height, _SAMPLE_SIDE)
    sample = layer.resize(size, Image.Resampling.NEAREST)
    if sum(sample.getchannel("A").histogram()[1:]) < _FEW_PIXELS:  # Thin lines slip through.
        sample = _where_drawn(layer)
    *colours, alpha = (np.asarray(band) for band in sample.split())
    if alpha.min() == alpha.max():
        return False
    darkest, opacity = functools.reduce(np.minimum, colours), alpha / np.float32(alpha.max())
    # Edges and shadows are often darker than the drawing, so only its solid part counts as ink.
    ink = np.count_nonzero((darkest < _PALE) & (opacity >= 0.9))
    shape = np.abs(opacity - opacity.mean()).sum()
    return bool(ink < _MOST_INK * shape and (darkest * opacity).sum() > 128 * opacity.sum())


def _where_drawn(layer: Image.Image) -> Image.Image:
    """As one row: the pixels that show, and as many that do not."""
    pixels = np.asarray(layer)
    drawn = pixels[pixels[..., -1] > 0]
    return Image.fromarray(np.pad(drawn, ((0, len(drawn) + 1), (0, 0)))[None])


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
