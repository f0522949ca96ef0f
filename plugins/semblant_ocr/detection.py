"""Finding the lines of text in a picture of any size and shape."""

from typing import Any

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter1d

from semblant import Array

# To bound the memory, a picture with more pixels than a strip is seen in strips that overlap.
_STRIP, _OVERLAP, _EDGE = 3.2e6, 192, 8
# A row or column is blank if it differs from the last by less. So many are kept beside the others.
_CONTRAST, _MARGIN = 4, 32
_THINNEST = 8


def detected(engine: Any, image: Image.Image, side: float) -> list[Array]:
    """Each line's corners, in the pixels of `image`, as they are found with that longer side."""
    size = np.ceil(np.multiply(image.size, side / max(image.size))).astype(int)
    resized = image.resize(size.tolist(), Image.Resampling.BICUBIC)
    # The detector misses a line that is alone in a wide blank.
    columns, rows = map(np.flatnonzero, filled(resized))
    if min(len(columns), len(rows)) < _THINNEST:
        return []
    seen, along = np.asarray(resized)[rows][:, columns, ::-1], int(len(rows) > len(columns))
    across, length = sorted(seen.shape[:2])
    step, found = int(_STRIP / max(across, _OVERLAP)), []
    starts = range(0, max(length - _OVERLAP, 1), step - _OVERLAP)
    for start in starts:
        strip = seen.take(range(start, min(start + step, length)), axis=1 - along)
        boxes = getattr(engine(strip, use_det=True, use_rec=False), "boxes", None)
        for box in () if boxes is None else boxes:
            # A line belongs to the last strip that has its start, and to others that it runs into.
            first, last = box[:, along].min(), box[:, along].max()
            is_in_next = start < starts[-1] and first > step - _OVERLAP + _EDGE
            if not (is_in_next or (start and first < _EDGE and last < _OVERLAP)):
                x, y = (box + np.eye(2)[along] * start).round().astype(int).T
                corners = np.c_[columns.take(x, mode="clip"), rows.take(y, mode="clip")]
                found.append(corners * image.size / size)
    return found


def filled(image: Image.Image) -> list[Array]:
    """Masks of the columns and of the rows that are not blank, or lie near one that is not."""
    grey = np.asarray(image.convert("L"), np.int16)
    steps = (abs(np.diff(own, prepend=own[:, :1])).max(axis=0) for own in (grey, grey.T))
    return [maximum_filter1d(step, 2 * _MARGIN + 1) >= _CONTRAST for step in steps]
