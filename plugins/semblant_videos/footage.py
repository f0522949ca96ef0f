"""Decoding a video: its frames with their times, and each as a player would show it."""

import contextlib
import io
import itertools
import math
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from PIL import Image

from semblant import ImageError
from semblant_plugins import Colours, to_srgb

LONGEST_SIDE = 1920
MOST_PIXELS = 8192 * 8192
# FFmpeg goes by a file's content, and a playlist would have it open other files and URLs.
_FORMATS = "mov,matroska,avi,asf,flv,ogg,mpeg,mpegvideo,mpegts,mxf"
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
# In seconds: how exactly a fragment gives a time, and how far a stated length may be wrong.
_ROUNDING, _SLACK = 0.0006, 1.0
_BT2020 = 9
# By the signs of the display matrix.
_TURNS = {
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}


class Frame(NamedTuple):
    """A decoded frame, and when it is on the screen, in seconds from the video's start."""

    pixels: av.VideoFrame
    start: float
    end: float


@contextlib.contextmanager
def opened(path: str) -> Iterator["Footage"]:
    try:
        with open(path, "rb") as file, _container(file) as container:
            yield Footage(container)
    except av.FFmpegError as error:
        raise ImageError(
            f"it is damaged, or in no known video format ({error.strerror}); "
            "replace it with a good copy, or convert it"
        ) from error
    except OSError as error:
        raise ImageError(f"{error.strerror}; check the path and its permissions") from error


def picture_at(path: str, time: float) -> bytes:
    """Seeking can land too late, as in a stream with no index, so it is tried from further back."""
    for before in (0, 3, 20, math.inf):
        with opened(path) as film:
            if frame := film.frame_at(time, before):
                return film.picture(frame)
    raise ImageError(f"it has no frame at {time} s; run `semblant index`")


def _container(file: BinaryIO) -> InputContainer:
    options = {"max_pixels": str(MOST_PIXELS)}
    return av.open(file, "r", None, options, _OPTIONS, metadata_errors="replace")


class Footage:
    def __init__(self, container: InputContainer) -> None:
        moving = [
            s for s in container.streams.video if Disposition.attached_pic not in s.disposition
        ]
        if not moving:
            raise ImageError("it has no moving picture; leave it out with --exclude")
        best = container.streams.best("video")
        self._stream = next((stream for stream in moving if stream is best), moving[0])
        if self._stream.codec_context is None:
            raise ImageError("its codec is not known; convert it")
        self._stream.thread_type = "AUTO"
        self._container, self._origin = container, (container.start_time or 0) / av.time_base
        self._step = 1 / float(self._stream.guessed_rate or 25)
        self._end, self._is_cut = 0.0, False
        self._reached = 0.0
        """The time of the last packet of any stream, as the sound may go on longer."""

    def frames(self) -> Iterator[Frame]:
        """In order of time, from where the file is."""
        held, shift = None, -self._origin
        for pixels in self._decoded():
            last = held.start if held else -math.inf
            start = pixels.time + shift if pixels.pts is not None else max(last + self._step, 0)
            if start < last - _SLACK:  # Recordings that were joined each have a clock of their own.
                shift, start = shift + last + self._step - start, last + self._step
            if (start := max(0.0, start)) > last + 2 * _ROUNDING:
                if held:
                    yield held._replace(end=start)
                length = float(pixels.duration * (pixels.time_base or 0)) or self._step
                held, self._end = Frame(pixels, start, start + length), start + length
        if held:
            yield held

    def spread(self, count: int, seconds: float) -> list[bytes]:
        """So many pictures, evenly over its first `seconds`. Of an unknown length, one a second."""
        step = min((self._container.duration or 0) / av.time_base or count, seconds) / count
        spans = itertools.groupby(self.frames(), lambda frame: frame.start // step)
        return [self.picture(next(frames)) for _, frames in itertools.islice(spans, count)]

    def frame_at(self, time: float, before: float) -> Frame | None:
        """It decodes from so many seconds `before`, or from the start."""
        if before < time:
            with contextlib.suppress(av.FFmpegError):
                self._container.seek(round((time - before + self._origin) * av.time_base))
        found = next((frame for frame in self.frames() if frame.start > time - _ROUNDING), None)
        return found if found and found.start < time + _ROUNDING else None

    def require_whole(self) -> None:
        """After the last frame, raise an error if the file should have had more."""
        if not self._end:
            raise ImageError("none of its frames can be decoded; replace it with a good copy")
        stated = (self._container.duration or 0) / av.time_base
        if self._is_cut or max(self._end, self._reached) < stated - _SLACK:
            raise ImageError(
                f"it is cut off after {self._end:.1f} s, and is indexed that far; "
                "replace it with a whole copy"
            )

    def picture(self, frame: Frame) -> bytes:
        """A JPEG file: upright, with square pixels, and in sRGB."""
        pixels = frame.pixels
        width, height = pixels.width * float(self._stream.sample_aspect_ratio or 1), pixels.height
        scale = min(1, LONGEST_SIDE / max(width, height))
        size = max(1, round(width * scale)), max(1, round(height * scale))
        colours = Colours(pixels.color_primaries, pixels.color_trc)
        if colours.is_hdr or colours.primaries == _BT2020:
            deep = pixels.reformat(*size, "rgb48le", interpolation="BICUBIC")
            image = to_srgb(deep.to_ndarray(), 65535, colours)
        else:
            image = Image.fromarray(
                pixels.reformat(*size, "rgb24", interpolation="BICUBIC").to_ndarray()
            )
        if (matrix := pixels.side_data.get("DISPLAYMATRIX")) is not None:
            corner = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]]
            signs = tuple((corner / (np.abs(corner).max() or 1)).round().astype(int).tolist())
            image = image.transpose(_TURNS[signs]) if signs in _TURNS else image
        image.save(file := io.BytesIO(), "JPEG", quality=90)
        return file.getvalue()

    def _decoded(self) -> Iterator[av.VideoFrame]:
        """A damaged packet is passed over, as a player does."""
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end = (packet.pts + (packet.duration or 0)) * packet.time_base
                    self._reached = max(self._reached, float(end))
                if packet.stream is self._stream:
                    with contextlib.suppress(av.FFmpegError):
                        yield from self._stream.decode(packet)
        except av.FFmpegError:
            self._is_cut = True
            with contextlib.suppress(av.FFmpegError):
                yield from self._stream.decode(None)
