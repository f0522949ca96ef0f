"""The TIFFs of instruments, through tifffile: any type of sample, layout and number of channels."""

import functools
import io
import math
from collections.abc import Iterator, Sequence
from typing import IO, Any, cast

import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from semblant import Array, ImageError
from semblant.utils.extras import has_extra, how_to_install
from semblant_plugins.decoders.lazy import Deep, Lazy, straight

_GREYS = PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MASK, PHOTOMETRIC.CFA
_MODES = {
    **dict.fromkeys(_GREYS, "L"),
    PHOTOMETRIC.PALETTE: "P",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.YCBCR: "YCbCr",
    PHOTOMETRIC.CIELAB: "LAB",
}
_JPEGS = COMPRESSION.JPEG, COMPRESSION.OJPEG
_ALPHAS = EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA
_MOST_CHANNELS_AS_COLUMNS = 16


def open_pages(file: IO[bytes]) -> Lazy:
    file.seek(0)
    frames = _frames(tifffile.TiffFile(cast(IO[bytes], _Nameless(file))))
    if (first := next(frames, None)) is None:
        raise SyntaxError("it has no picture")
    first.later_frames = lambda: frames
    return first


class _Nameless(io.RawIOBase):
    """A stream that is no file, as an OME file may name others beside it, which are not ours."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def readinto(self, buffer: Any) -> int:
        return int(self._file.readinto(buffer))

    def seek(self, offset: int, whence: int = 0) -> int:
        return int(self._file.seek(offset, whence))


def _frames(tiff: Any) -> Iterator[Lazy]:
    shown: set[int] = set()
    if tiff.is_ome or tiff.is_imagej or tiff.is_shaped:
        for pages, as_rows in _channels(tiff.series[0]):
            shown.update(page.offset for page in pages)
            yield from _pictures(pages, as_rows=as_rows)
    # A page may be only the thumbnail of a picture that hangs below it.
    for top in tiff.pages:
        for page in [top, *(top.pages or ())] if top.is_reduced else [top]:
            if page.offset not in shown and not (page.is_reduced or page.is_mask):
                shown.add(page.offset)
                yield from _pictures([page])
    if not shown and tiff.pages:
        yield from _pictures([tiff.pages[0]])


def _channels(series: Any) -> Iterator[tuple[list[Any], bool]]:
    """The groups of pages that are one picture, and whether each page is only a row of it."""
    page, shape, axes = series.keyframe, series.shape, series.axes
    if page.samplesperpixel > 1 or page.imagedepth > 1 or len(shape) < 3:
        return
    if len(series.pages) != math.prod(shape[:-2]) or any(p is None for p in series.pages):
        return
    if "C" in axes[:-2]:
        numbers = np.arange(len(series.pages)).reshape(shape[:-2])
        groups = np.moveaxis(numbers, axes.index("C"), -1).reshape(-1, shape[axes.index("C")])
        yield from (([series.pages[int(n)].aspage() for n in group], False) for group in groups)
    elif len(shape) == 3 and shape[2] <= _MOST_CHANNELS_AS_COLUMNS < min(shape[:2]):
        # How tifffile writes an array of (height, width, channels) that it is told nothing about.
        yield [each.aspage() for each in series.pages], True


def _pictures(pages: Sequence[Any], *, as_rows: bool = False) -> Iterator[Lazy]:
    """Each slice of a volume, and after it each channel that its picture mixes or leaves out."""
    page = pages[0]
    if page.dtype is None or (mode := _MODES.get(page.photometric)) is None:
        kind = getattr(page.photometric, "name", page.photometric)
        raise ImageError(f"a TIFF of {page.bitspersample}-bit {kind} is not read; save it as RGB")
    if mode == "YCbCr" and page.compression in _JPEGS:
        mode = "RGB"
    size, channels = (page.imagewidth, page.imagelength), page.samplesperpixel * len(pages)
    if as_rows:
        size, channels = (page.imagelength, len(pages)), page.imagewidth
    if channels < Image.getmodebands(mode):
        mode = "L"

    @functools.cache
    def volume() -> Array:
        parts = [_numbers(each) for each in pages]
        if as_rows:
            return np.stack([part[0, ..., 0] for part in parts])[None]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=3)

    # Opacity is the extra sample that says so. Any others are measurements.
    extras = enumerate(page.extrasamples, start=page.samplesperpixel - len(page.extrasamples))
    alpha = next((band for band, kind in extras if kind in _ALPHAS), None)
    measured = [band for band in range(channels) if band != alpha]
    shown = measured if mode == "L" else measured[: Image.getmodebands(mode)]
    for depth in range(page.imagedepth):
        yield _picture(page, mode, size, lambda depth=depth: volume()[depth], shown, alpha)
        for band in measured if mode == "L" and len(shown) > 3 else measured[len(shown) :]:
            yield _picture(page, "L", size, lambda depth=depth: volume()[depth], [band], None)


def _picture(
    page: Any, mode: str, size: tuple[int, int], numbers: Any, bands: list[int], alpha: int | None
) -> Lazy:
    white = _white(page)
    if mode == "L" and len(bands) > 1:
        mode = "RGB"
    has_alpha = alpha is not None and mode in ("L", "RGB")

    def values() -> Array:
        stored = numbers()
        colours = stored if len(bands) == stored.shape[2] else stored[..., bands]
        if mode == "RGB" and len(bands) != 3:
            colours = _mixed(colours)
        if not has_alpha:
            return np.asarray(colours)
        both = np.dstack([colours, stored[..., alpha]])
        return straight(both, white) if EXTRASAMPLE.ASSOCALPHA in page.extrasamples else both

    def render(_: object) -> Image.Image:
        if mode == "P":
            return Image.fromarray(_palette(page)[values()[..., 0].astype(np.uint16)])
        data = values()
        if mode == "LAB":  # Its a and b are signed, so their high bytes are what Pillow expects.
            data = data >> (page.bitspersample - 8)
        elif data.dtype == bool:  # A large scan, which floats would make eight times as large.
            data = data * np.uint8(255)
        elif white != 255 or data.dtype != np.uint8:
            data = (data * (255 / white)).round().clip(0, 255)
        data = data.astype(np.uint8, order="C", copy=is_inverted)
        if is_inverted:
            data[..., : len(mode)] ^= 255
        return Image.frombytes(full, size, data.data)

    full, is_inverted = mode + "A" * has_alpha, page.photometric == PHOTOMETRIC.MINISWHITE
    if mode in ("P", "LAB", "YCbCr") or (page.bitspersample <= 8 and page.dtype.kind in "bu"):
        image = Lazy("TIFF", "RGB" if mode == "P" else full, size, render)
    else:
        image = Deep("TIFF", full, size, values, (white, 0) if is_inverted else (0, white))
    for name, tag in {"icc_profile": "InterColorProfile", "xmp": "XMP"}.items():
        if isinstance(value := page.tags.valueof(tag), bytes | str):
            image.info[name] = value.encode() if isinstance(value, str) else value
    image.set_exif(tags := Image.Exif())
    tags[274] = int(turn) if isinstance(turn := page.tags.valueof(274), int) else 1
    return image


def _numbers(page: Any) -> Array:
    """`(depth, height, width, samples)`."""
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    # tifffile itself notices when plain data is cut, whose stated length is often too great.
    if not page.is_contiguous and max(ends, default=0) > page.parent.filehandle.size:
        raise OSError("image file is truncated")
    try:
        values = page.asarray(squeeze=False, maxworkers=1)
    except (ImportError, NotImplementedError, ValueError) as error:
        lacks_codec = isinstance(error, ImportError) or "imagecodecs" in str(error)
        if has_extra("imagecodecs") or not lacks_codec:
            raise
        if not _suits_opencv(page):
            remedy = how_to_install("imagecodecs")
            raise ImageError(f"this kind of TIFF needs imagecodecs; {remedy}") from error
        from semblant_plugins.decoders import opencv

        page.parent.filehandle.seek(0)
        values = opencv.decoded(page.parent.filehandle.read()).reshape(page.shaped)
    values = np.moveaxis(values, 0, 3).reshape(*values.shape[1:4], -1)
    return np.asarray(np.abs(values) if values.dtype.kind == "c" else values)


def _suits_opencv(page: Any) -> bool:
    """A first page as photo editors write it. OpenCV would turn, convert or garble any other."""
    bands = {PHOTOMETRIC.MINISBLACK: [1], PHOTOMETRIC.RGB: [3] if page.dtype == "u1" else [3, 4]}
    return (
        page.treeindex == (0,)
        and page.compression in (COMPRESSION.LZW, COMPRESSION.ADOBE_DEFLATE)
        and page.shaped[:2] == (1, 1)
        and page.samplesperpixel in bands.get(page.photometric, ())
        and page.dtype.name in ("uint8", "uint16", "float32")
        and page.bitspersample == 8 * page.dtype.itemsize
        and page.tags.valueof(274, 1) == 1
    )


def _white(page: Any) -> int:
    if page.dtype.kind in "bfc":
        return 1
    bits = int(np.max(page.bitspersample)) if isinstance(page.bitspersample, int) else 8
    if page.dtype.kind == "i":
        # Pillow has long written 16-bit grey as signed 32-bit.
        return 65535 if bits == 32 else int(2 ** (bits - 1) - 1)
    return int(2**bits - 1)


def _mixed(channels: Array) -> Array:
    """Red, green and blue as the means of three runs of channels, so that each of them shows."""
    count = channels.shape[2]
    runs = [[0], [1], [0, 1]] if count == 2 else np.array_split(np.arange(count), 3)
    kind = np.result_type(channels.dtype, np.float32)
    return np.dstack([channels[..., run].mean(axis=2, dtype=kind) for run in runs])


def _palette(page: Any) -> Array:
    colours = page.colormap.T
    return np.asarray(colours >> 8 if colours.max() > 255 else colours, np.uint8)
