"""One copy laid over another, for a person to compare them."""

import cv2
import numpy as np
from PIL import Image

from semblant import Array, Collection, InputError
from semblant.utils.arrays import shaped
from semblant.utils.errors import blame
from semblant_drawing import Entry

# In grey levels: the least difference that is marked, and the one that is marked in full.
_MARKED = 2, 16
_DIFFERS, _LACKED = (255, 45, 85, 0), (30, 120, 255, 130)


def aligned(collection: Collection, pair: tuple[Entry, Entry], side: int) -> tuple[Array, Array]:
    """The first in RGB, and the second on it in RGBA. No preview stands in for a changed file."""
    gallery, registry = collection.gallery, collection.registry
    images = (gallery.picture(entry, side).image for entry in filter(gallery.has_original, pair))
    pictures = [np.asarray(image.convert("RGB")) for image in images]
    if len(pictures) == 2 and registry.defaults.comparer:
        with blame(comparer := registry.comparers.build(registry.defaults.comparer)):
            if (laid := comparer.aligned(*pictures)) is not None:
                return pictures[0], shaped(laid, (*pictures[0].shape[:2], 4)).astype(np.uint8)
    raise InputError("the two cannot be laid over each other; search again, or compare them by eye")


def differences(first: Array, laid: Array) -> Image.Image:
    """A layer for the first: red where the second differs, and blue where it shows nothing."""
    is_lacked = laid[..., 3] == 0
    ours, theirs = (cv2.cvtColor(own, cv2.COLOR_RGB2YCrCb) for own in (first, laid))
    change = np.subtract(ours, theirs, dtype=np.float32) * ~is_lacked[..., None]
    colours = np.full(laid.shape, _DIFFERS, np.uint8)
    colours[..., 3] = np.interp(abs(cv2.GaussianBlur(change, (0, 0), 1)).max(2), _MARKED, (0, 230))
    colours[is_lacked] = _LACKED
    return Image.fromarray(colours)
