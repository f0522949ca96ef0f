"""Showing a person where two copies differ."""

import dataclasses

import numpy as np
from PIL import Image

from semblant.utils.arrays import Array, shaped
from semblant.utils.errors import ImageError, InputError, blame
from semblant_duplicates import files
from semblant_duplicates.report import Copy, Origin

# In grey levels: the least difference that is marked, and the one that is marked in full.
_UNSEEN, _PLAIN = 2, 16
_DIFFERS, _LACKED = (255, 45, 85), (30, 120, 255, 130)


def layer(origin: Origin, copy: Copy, other: Copy, max_side: int) -> Image.Image:
    registry = origin.opened().registry
    first, second = (_pixels(origin, each, max_side) for each in (copy, other))
    levels = None
    if registry.defaults.comparer is not None:
        with blame(comparer := registry.comparers.build(registry.defaults.comparer)):
            levels = comparer.differences(first, second)
            levels = None if levels is None else shaped(levels, first.shape[:2])
    if levels is None:
        raise InputError(f"{copy.id} and {other.id} cannot be aligned; compare them by eye")
    colours = np.empty((*levels.shape, 4), np.uint8)
    colours[..., :3] = _DIFFERS
    colours[..., 3] = np.interp(np.nan_to_num(levels), (_UNSEEN, _PLAIN), (0, 230))
    colours[np.isnan(levels)] = _LACKED
    return Image.fromarray(colours)


def _pixels(origin: Origin, copy: Copy, max_side: int) -> Array:
    item = origin.items.get(copy.id)
    problem = files.problem_of(copy.path, item.digest) if item else "it is unconfirmed"
    if problem or copy.path is None:
        raise ImageError(f"{copy.id} cannot be compared, as {problem}; run `semblant index`")
    decoding = dataclasses.replace(origin.reader.decoding, max_side=max_side)
    pixels = dataclasses.replace(origin.reader, decoding=decoding).read(copy.path)
    return np.asarray(pixels.image.convert("RGB"))
