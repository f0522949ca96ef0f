"""How sharp, bright and varied a picture is."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from semblant import Annotator, Array, Picture

# Every picture is measured at one size, so that a large one is not called blurred for its size.
_SIDE = 384
# In pixels: the Gaussian's standard deviation, and the rim in which a scan's border may lie.
_BLUR, _RIM = 2, 4
# One pixel in so many counts, so that a small subject before a soft or plain ground is enough.
_STEEPEST, _EXTREME = 500, 1000
# Steps of this many grey levels come from rounding and compression, even where there is no edge.
_NOISE = 4


@dataclass(frozen=True)
class Quality(Annotator):
    """`sharpness`, `brightness` and `contrast`, from 0 to 1.

    It also declares the fields that `check_dataset` fills. They are therefore emptied when a picture
    is edited, never pass to a copy, and lie beneath any field of the user's that has the same name.
    """

    is_optional = is_derived = True
    fields = {  # noqa: RUF012
        "sharpness": "number",
        "brightness": "number",
        "contrast": "number",
        "faults": "tags",
        "copy_of": "text",
        "suggested_label": "text",
    }

    def annotate(self, picture: Picture) -> Mapping[str, object]:
        import cv2  # Every `index` loads this class, to see that it is optional.

        pixels = picture.pixels
        if max(pixels.size) != min(_SIDE, max(pixels.full_size)):
            pixels = picture.pixels_at(_SIDE)
        grey = pixels.grey[_RIM:-_RIM, _RIM:-_RIM] if min(pixels.size) > 8 * _RIM else pixels.grey
        blurred = cv2.GaussianBlur(grey, (0, 0), _BLUR)
        darkest, lightest = np.quantile(blurred, [1 / _EXTREME, 1 - 1 / _EXTREME])
        measures = {
            "sharpness": _sharpness(grey, blurred),
            "brightness": pixels.grey.mean() / 255,
            "contrast": (lightest - darkest) / 255,
        }
        return {name: round(float(value), 4) for name, value in measures.items()}


def _sharpness(grey: Array, blurred: Array) -> float:
    """The share of their slope that the steepest edges lose to a blur. Soft ones have little to lose.

    It is the least of four directions, as a shaken camera blurs only along one.
    """
    slopes = [*zip(_slopes(grey), _slopes(blurred), strict=True)]
    # Stripes have no edge along their length, sharp or soft.
    edges = [pair for pair in slopes if pair[0] > _NOISE] or slopes
    return max(min((before - after) / (before + _NOISE) for before, after in edges), 0)


def _slopes(grey: Array) -> list[float]:
    down, across = np.diff(grey, axis=0), np.diff(grey, axis=1)
    steps = down, across, grey[1:, 1:] - grey[:-1, :-1], grey[1:, :-1] - grey[:-1, 1:]
    count = max(grey.size // _STEEPEST, 1)
    return [
        float(np.partition(np.abs(step), -count, axis=None)[-count:].mean()) if step.size else 0
        for step in steps
    ]
