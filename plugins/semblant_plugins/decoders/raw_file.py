"""A camera RAW file's picture, through LibRaw."""

import contextlib
import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import rawpy
from PIL import Image

from semblant import Array, ImageError
from semblant_plugins.decoders import cicp, raw_layouts
from semblant_plugins.decoders.jpeg import JpegFile
from semblant_plugins.decoders.lazy import Lazy, Size

# LibRaw's `flip` has a bit for each of these, in this order.
_TURNS = (
    (1, Image.Transpose.FLIP_LEFT_RIGHT),
    (2, Image.Transpose.FLIP_TOP_BOTTOM),
    (4, Image.Transpose.TRANSPOSE),
)
# A camera trims a few pixels from the sensor's picture.
_SLACK = 0.02
_MOST_GAIN, _WHITE = 8, 65535


def is_known(data: bytes) -> bool:
    with contextlib.suppress(rawpy.LibRawError), rawpy.imread(io.BytesIO(data)):
        return True
    return False


def open_raw(data: bytes) -> Image.Image:
    if raw_layouts.is_cut(data):
        raise OSError("image file is truncated")
    with _explained():
        shot = _Shot(rawpy.imread(io.BytesIO(data)))
    image = Lazy("RAW", "RGB", shot.upright(shot.size), shot.render)
    tags, xmp = raw_layouts.metadata(data, shot.preview_info)
    image.set_exif(tags, is_upright=True)
    if xmp:
        image.info["xmp"] = xmp
    return image


class _Shot:
    def __init__(self, raw: Any) -> None:
        self._raw, sizes = raw, raw.sizes
        self._flip, self._sensor = max(sizes.flip, 0), (sizes.width, sizes.height)
        # The part that the camera shows, as it is also that of its preview and its JPEG.
        left = sizes.crop_left_margin - sizes.left_margin
        top = sizes.crop_top_margin - sizes.top_margin
        across, down = sizes.crop_width, sizes.crop_height
        if not (0 < across <= sizes.width and 0 < down <= sizes.height):
            across, down = self._sensor
        left, top = min(max(left, 0), sizes.width - across), min(max(top, 0), sizes.height - down)
        self._box = np.array([left, top, left + across, top + down]) / (self._sensor * 2)
        self._stretch = max(sizes.pixel_aspect, 1), max(1 / sizes.pixel_aspect, 1)
        self.size = round(across * self._stretch[0]), round(down * self._stretch[1])

    def upright(self, size: Size) -> Size:
        return size[::-1] if self._flip & 4 else size

    def preview_info(self) -> dict[Any, Any]:
        return preview.info if (preview := self._preview()) else {}

    def render(self, wanted: Size) -> Image.Image:
        least = self.upright(wanted)
        with _explained():
            picture, is_upright = self._from_preview(least) or (self._developed(least), False)
        for bit, turn in _TURNS:
            if self._flip & bit and not is_upright:
                picture = picture.transpose(turn)
        if wanted == self.upright(self.size) != picture.size:
            return picture.resize(wanted, Image.Resampling.BICUBIC)
        return picture

    def _preview(self) -> Image.Image | None:
        with contextlib.suppress(rawpy.LibRawError, NotImplementedError, OSError, SyntaxError):
            found = self._raw.extract_thumb()
            if isinstance(found.data, bytes):
                return JpegFile(io.BytesIO(found.data))
            return Image.fromarray(found.data.squeeze())
        return None

    def _from_preview(self, least: Size) -> tuple[Image.Image, bool] | None:
        """The preview and whether it is upright already, if it is the whole picture, large enough."""
        if (preview := self._preview()) is None:
            return None
        is_upright = not _is_alike(preview.size, self.size)
        if is_upright and not _is_alike(preview.size, self.upright(self.size)):
            return None  # It has bars, or is cropped.
        if max(preview.size) < max(least) * (1 - _SLACK):
            return None
        preview.draft(None, self.upright(least) if is_upright else least)
        try:
            preview.load()
        except OSError:
            return None
        return preview, is_upright

    def _developed(self, least: Size) -> Image.Image:
        preview = self._preview()  # First, as LibRaw lets go of the file once it is unpacked.
        light = self._raw.postprocess(
            use_camera_wb=True,
            no_auto_bright=True,
            adjust_maximum_thr=0,
            gamma=(1, 1),
            output_bps=16,
            user_flip=0,
            half_size=2 * max(least) <= max(self.size),
        )
        if not _is_alike(light.shape[1::-1], np.multiply(self._sensor, self._stretch)):
            raise ImageError("its sensor lies at a slant, which is not read; export it as TIFF")
        left, top, right, bottom = (self._box * (light.shape[1::-1] * 2)).round().astype(int)
        light = cicp.reduced(light[top:bottom, left:right], least)
        white = _WHITE / _gain(light, preview)
        return cicp.to_srgb(light, white, cicp.Colours(transfer=cicp.LINEAR), soften=True)


def _is_alike(size: Any, other: Any) -> bool:
    return bool(abs(np.log(size[0] * other[1] / (size[1] * other[0]))) < _SLACK)


def _gain(light: Array, preview: Image.Image | None) -> float:
    """Cameras leave room above white, and their preview tells how much."""
    if preview is None:
        return 1.0
    try:
        preview.draft(None, (64, 64))
        shown = np.asarray(preview.convert("RGB"))
    except OSError:
        return 1.0
    theirs, ours = cicp.linear(_middle(shown) / 255), _middle(light) / _WHITE
    return float(np.clip(theirs / max(ours, 1e-6), 1, _MOST_GAIN))


def _middle(values: Array) -> Any:
    """The median green of a square in the middle, which is the same with bars, or turned."""
    (height, width), reach = values.shape[:2], max(values.shape[:2]) // 4
    rows, columns = (slice(max(n // 2 - reach, 0), n // 2 + reach + 1) for n in (height, width))
    return np.median(values[rows, columns, values.shape[2] // 2])


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except rawpy.LibRawFileUnsupportedError as error:
        raise ImageError(
            "LibRaw does not know this camera or its compression, or the file is damaged; "
            "update rawpy, or convert the file to DNG"
        ) from error
