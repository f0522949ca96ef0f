"""From numbers of more than eight bits to 0 to 255, by a range that is never guessed."""

from typing import Any

import numpy as np
from PIL import ExifTags, Image

from semblant.components.pixels import Pixels
from semblant.utils.arrays import Array

Range = tuple[float, float]

# Twelve bits in sixteen reach no further than this on the scale of 0 to 255.
_ALMOST_BLACK = 16
# A range that the user gave may be a window, which clips on purpose.
_MOST_CLIPPED, _ALMOST_ALL, _SAMPLE_SIDE = 0.25, 0.95, 64
_BLOCK = 1 << 18
_NOTE = "semblant.deep"


def is_deep_grey(image: Image.Image) -> bool:
    return image.mode == "F" or image.mode.startswith("I")


def grey(image: Image.Image, value_range: Range | None) -> Image.Image:
    """An image in one of Pillow's deep modes, as F from 0 to 255."""
    low, high = value_range or _declared_range(image)
    values = np.array(image, dtype=np.float32)
    if "transparency" in image.info:
        values[values == image.info["transparency"]] = high
    is_clipped = _is_clipped(values, low, high, value_range)
    np.nan_to_num(values, copy=False, nan=low).clip(low, high, out=values)
    values -= low
    values *= 255 / (high - low)
    if _tiff_tag(image, ExifTags.Base.PhotometricInterpretation) == 0:
        values = 255 - values  # "White is zero", which Pillow undoes only up to eight bits.
    return _noted(Image.fromarray(values), is_clipped)


def rendered(image: Image.Image, values: Array, value_range: Range | None) -> Image.Image:
    """What `Decoder.deep_values` gave, in the image's mode. Grey keeps its depth."""
    black, white = image.info["deep_range"]
    own = min(black, white), max(black, white)
    colours = values.shape[2] - image.mode.endswith("A")
    low, high = value_range or own
    scaled = np.empty(values.shape, np.float32 if image.mode == "F" else np.uint8)
    # Opacity is no brightness, so the collection's range does not apply to it.
    lows, highs = np.array([(low, high)] * colours + [own] * (values.shape[2] - colours), float).T
    rows = max(1, _BLOCK // values[0].size)
    for top in range(0, len(values), rows):
        share = np.nan_to_num((values[top : top + rows] - lows) / (highs - lows)).clip(0, 1)
        if black > white:
            share[..., :colours] = 1 - share[..., :colours]
        # 256 equal steps, which for the whole of 16 bits are the high byte.
        scaled[top : top + rows] = share * 255 if image.mode == "F" else (share * 256).clip(0, 255)
    result = Image.frombytes(image.mode, values.shape[1::-1], scaled.data)
    return _noted(result, _is_clipped(values[..., :colours], low, high, value_range))


def carry_note(source: Image.Image, scaled: Image.Image, result: Image.Image) -> None:
    """Let the working image say that it came from deep numbers, for `is_out_of_range`."""
    if _NOTE in scaled.info or "deep_range" in source.info:
        result.info[_NOTE] = scaled.info.get(_NOTE, False)


def is_out_of_range(pixels: Pixels) -> bool:
    """Whether a deep image came out almost black, or with much of it clipped."""
    if (is_clipped := pixels.source.info.get(_NOTE)) is None:
        return False
    if pixels.source.mode != "F":
        return bool(is_clipped or pixels.rgb.max() < _ALMOST_BLACK)
    is_white = (pixels.grey > 254.99).mean() > _ALMOST_ALL
    return bool(is_clipped or is_white or pixels.grey.max() < _ALMOST_BLACK)


def _noted(image: Image.Image, is_clipped: bool) -> Image.Image:
    image.info[_NOTE] = is_clipped
    return image


def _is_clipped(values: Array, low: float, high: float, given: Range | None) -> bool:
    sample = values[:: len(values) // _SAMPLE_SIDE + 1, :: values.shape[1] // _SAMPLE_SIDE + 1]
    return bool(
        ((sample < low) | (sample > high)).mean() > (_ALMOST_ALL if given else _MOST_CLIPPED)
    )


def _declared_range(image: Image.Image) -> Range:
    if image.mode == "F":
        return 0, 1
    bits = _tiff_tag(image, ExifTags.Base.BitsPerSample) or (16,)
    return 0, 2 ** min(bits[0], 16) - 1


def _tiff_tag(image: Image.Image, tag: int) -> Any:
    return getattr(image, "tag_v2", {}).get(tag)
