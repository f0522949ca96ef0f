"""Choosing key frames in one pass: the middle one of each stretch in which little changes."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from av.video.reformatter import VideoReformatter

from semblant import Array
from semblant_videos.footage import Frame

# In seconds: how often the picture is looked at, and the length of a stretch within a shot.
_INTERVAL, _SHORTEST, LONGEST = 0.125, 0.75, 5.0
# Differences of thumbnails, as a share of their contrast: what ends a stretch, and what is a cut.
_DRIFT, _CUT, _SUDDEN = 0.3, 0.3, 2.0
_THUMBNAIL = 32, 24
# In levels of 255. Less is a blank frame.
_LEAST_CONTRAST = 1.0
_HELD = 6


class _Stretch:
    """It holds only a few frames, evenly spaced, however long it is."""

    def __init__(self, frame: Frame, thumbnail: Array) -> None:
        self.first, self.start, self._end = thumbnail, frame.start, frame.end
        self._frames: list[Frame] = []
        self._spacing = 0.0

    def add(self, frame: Frame, thumbnail: Array) -> None:
        self._end = frame.end
        is_due = not self._frames or frame.end >= self._frames[-1].end + self._spacing
        if is_due and _contrast(thumbnail) >= _LEAST_CONTRAST:
            self._frames.append(frame)
        if len(self._frames) > _HELD:
            self._frames = self._frames[::2]
            self._spacing = (self._end - self.start) / len(self._frames)

    def middle(self) -> list[Frame]:
        """Nothing, if all of it is blank."""
        time = (self.start + self._end) / 2
        return sorted(self._frames, key=lambda f: max(f.start - time, time - f.end))[:1]


def key_frames(frames: Iterable[Frame]) -> Iterator[Frame]:
    """One for each shot, and more where it changes or is long. A blank video gives its first."""
    stretch, previous, motion, blank, has_given = None, None, 0.0, None, False
    scaler = VideoReformatter()
    for frame in _sampled(frames):
        small = scaler.reformat(frame.pixels, *_THUMBNAIL, "rgb24", interpolation="AREA", threads=1)
        thumbnail = small.to_ndarray().astype(np.float32)
        step = 0.0 if previous is None else _difference(previous, thumbnail)
        is_cut = step > max(_CUT, _SUDDEN * motion)
        if stretch:
            age = frame.start - stretch.start
            has_drifted = age >= _SHORTEST and _difference(stretch.first, thumbnail) > _DRIFT
            if is_cut or has_drifted or age >= LONGEST:
                yield from (chosen := stretch.middle())
                stretch, has_given = None, has_given or bool(chosen)
        stretch, blank = stretch or _Stretch(frame, thumbnail), blank or frame
        stretch.add(frame, thumbnail)
        previous, motion = thumbnail, (motion + min(step, 1)) / 2
    if stretch and blank:
        yield from stretch.middle() or ([] if has_given else [blank])


def _sampled(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Those on the screen at each tick of a clock, which suits any frame rate, and the last."""
    tick, skipped = 0.0, None
    for frame in frames:
        if not (skipped := frame if frame.end <= tick else None):
            tick = math.ceil(frame.end / _INTERVAL) * _INTERVAL
            yield frame
    yield from [skipped] if skipped else []


def _contrast(thumbnail: Array) -> float:
    return float(np.abs(thumbnail - thumbnail.mean(axis=(0, 1))).mean())


def _difference(first: Array, second: Array) -> float:
    """It is relative, so that a dark scene has its cuts too."""
    return float(np.abs(first - second).mean() / (_contrast(first) + _contrast(second) + 8) * 2)
