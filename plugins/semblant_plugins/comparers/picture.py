"""A file that is ready to be compared, with what has been found out about it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from semblant import Array, Frame, PictureFile
from semblant_plugins.comparers import margins, quality
from semblant_plugins.comparers.planes import Planes

_LEAST_PALETTE, _MOST_PALETTE_ERROR = 128, 6
_MOST_LABELS, _MOST_EDGES, _UNSEEN_STEP = 64, 0.2, 8
_BITS_REVERSED = np.array([int(f"{value:08b}"[::-1], 2) for value in range(256)], np.uint8)


@dataclass(frozen=True)
class Picture:
    file: PictureFile
    step: float
    """The coarsest quantisation that it is known to have been through."""
    box: Array | None = None
    """The part of each frame that counts, if not all."""

    @classmethod
    def of(cls, file: PictureFile) -> "Picture":
        values = file.first.values
        luma = values if values.ndim == 2 else cv2.cvtColor(values, cv2.COLOR_RGB2GRAY)
        return cls(file, max(quality.stated_step(file), quality.hidden_step(luma)))

    @cached_property
    def planes(self) -> Planes:
        return self.planes_of(self.file.first)

    @cached_property
    def insides(self) -> list[Array]:
        return margins.insides(self.planes)

    @cached_property
    def unframed(self) -> list["Picture"]:
        boxes = margins.unframed(self.planes, self.insides)
        return [Picture(self.file, self.step, box) for box in boxes]

    def planes_of(self, frame: Frame) -> Planes:
        if self.file.mode == "P" or not quality.stated_step(self.file):
            frame = _with_labels_apart(frame)
        return Planes.of(frame) if self.box is None else Planes.of(frame).cropped(self.box)


def _with_labels_apart(frame: Frame) -> Frame:
    """A mask's values are labels, of which 1 is no nearer to 0 than 255 is. Noise would hide them."""
    values = frame.values
    if frame.deep is not None or not Image.fromarray(values).getcolors(_MOST_LABELS):
        return frame
    labels = np.union1d(0, values[values < _MOST_LABELS])
    is_flat = np.count_nonzero(np.diff(values, axis=1)) < _MOST_EDGES * values.size
    is_mask = is_flat and (np.diff(labels) <= _UNSEEN_STEP).any()
    return Frame(_BITS_REVERSED[values], frame.alpha) if is_mask else frame


def paired(first: Picture, second: Picture, ours: Frame, theirs: Frame) -> tuple[Planes, Planes]:
    """A frame of each. Deep grey gets the range that the two use, which eight bits may not resolve."""
    if ours.deep is not None and theirs.deep is not None:
        both = ours.deep, theirs.deep
        low = min(deep.min(where=np.isfinite(deep), initial=np.inf) for deep in both)
        high = max(deep.max(where=np.isfinite(deep), initial=-np.inf) for deep in both)
        if low < high:
            known = (np.nan_to_num(deep, nan=low, posinf=high, neginf=low) for deep in both)
            ours, theirs = (Frame((deep - low) / (high - low) * np.float32(255)) for deep in known)
    return (
        first.planes if ours is first.file.first else first.planes_of(ours),
        second.planes if theirs is second.file.first else second.planes_of(theirs),
    )


def in_one_palette(
    first: Picture, second: Picture, ours: Frame, theirs: Frame
) -> tuple[Frame, Frame] | None:
    """If only one file has a palette, both frames in that, as it may lack a rare colour altogether."""
    modes = first.file.mode, second.file.mode
    if modes.count("P") != 1 or not (first.planes.chroma and second.planes.chroma):
        return None
    reduced, full = (ours, theirs) if modes[0] == "P" else (theirs, ours)
    colours = Image.fromarray(reduced.values).getcolors() or []
    if len(colours) < _LEAST_PALETTE or min(reduced.values.ndim, full.values.ndim) < 3:
        return None
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.array([colour for _, colour in colours], np.uint8).tobytes())
    mapped = Image.fromarray(full.values).quantize(palette=palette, dither=Image.Dither.NONE)
    frame = Frame(np.asarray(mapped.convert("RGB")), full.alpha)
    if cv2.absdiff(frame.values, full.values).mean() > _MOST_PALETTE_ERROR:
        return None
    return (reduced, frame) if modes[0] == "P" else (frame, reduced)
