"""Reading any image, from wherever it is, into `Pixels`."""

import contextlib
import io
import logging
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO, Protocol, TypeAlias, cast

import numpy as np
from PIL import ExifTags, Image

from semblant.components.decoder import Decoder, Frame, PictureFile
from semblant.components.pixels import Pixels
from semblant.images import colour, depth
from semblant.plugins.registry import Registry
from semblant.utils.arrays import Array
from semblant.utils.errors import ImageError, InputError, SemblantError
from semblant.utils.extras import has_extra


class Readable(Protocol):
    """An open binary file, or anything else that gives its bytes."""

    def read(self) -> bytes: ...


ImageLike: TypeAlias = str | os.PathLike[str] | bytes | bytearray | Image.Image | Array | Readable
Box: TypeAlias = tuple[int, int, int, int]
"""x, y, width and height, in pixels of the upright, full-size image."""

MAX_PIXELS = 250_000_000
# A region is read at its image's working scale, unless that leaves it less than this across.
_MIN_REGION_SIDE = 32
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_ORIGIN_TAGS = ExifTags.Base.Make, ExifTags.Base.DateTime, ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Decoding:
    """The settings that decide an image's pixels. A collection remembers them."""

    max_side: int | None = 384
    """The longest side of the working image; None keeps the full size."""
    range: tuple[float, float] | None = None
    """The values of black and white in 16-bit and float images; None takes the type's whole range."""

    def __post_init__(self) -> None:
        if self.max_side is not None and self.max_side < 16:
            raise InputError(f"a working size of {self.max_side} is too small; give 16 or more")
        if self.range is not None and not -math.inf < self.range[0] < self.range[1] < math.inf:
            raise InputError(f"the range {self.range} is empty; give black's value, then white's")

    def coarseness(self, side: float) -> float:
        """`Pixels.coarseness` for an image whose longer side is `side`."""
        return 1.0 if self.max_side is None else min(1, max(0.5, self.max_side / 2 / side))


@dataclass(frozen=True)
class Reader:
    """Decodes images for indexing, queries and sheets alike."""

    decoders: Sequence[Decoder]
    decoding: Decoding
    max_pixels: int = MAX_PIXELS

    @classmethod
    def of(cls, registry: Registry, decoding: Decoding, max_pixels: int = MAX_PIXELS) -> "Reader":
        """A reader with every registered decoder. A plugin's is asked before the built-in ones."""
        decoders = []
        for entry in registry.decoders:
            try:
                decoders.append(registry.decoders.build(entry.name))
            except SemblantError as error:  # One broken decoder must not disable the others.
                log.warning("%s", error)
        return cls(decoders[::-1], decoding, max_pixels)

    @property
    def suffixes(self) -> frozenset[str]:
        """Those of the files that can be read with what is installed."""
        usable = (d for d in self.decoders if d.needs_extra is None or has_extra(d.needs_extra))
        return frozenset(suffix for decoder in usable for suffix in decoder.suffixes)

    def extras_for(self, skipped: Iterable[str]) -> dict[str, str]:
        """For each of these suffixes that a missing extra would read, the name of that extra."""
        unread = set(skipped) - self.suffixes
        return {
            suffix: decoder.needs_extra
            for decoder in self.decoders
            for suffix in decoder.suffixes
            if decoder.needs_extra and suffix in unread
        }

    def read(self, image: ImageLike, region: Box | None = None) -> Pixels:
        """The image, or a region of it, at working size."""
        with self.opened(image, region) as (pixels, _):
            return pixels

    @contextlib.contextmanager
    def opened(
        self, image: ImageLike, region: Box | None = None
    ) -> Iterator[tuple[Pixels, Image.Image]]:
        """What `read` gives, and the Pillow image, whose file stays open for its metadata."""
        image, decoder = rereadable(image), None
        with contextlib.ExitStack() as files:
            with _explained():
                if isinstance(image, np.ndarray):
                    image = _from_array(image, self.decoding)
                elif isinstance(image, bytes | bytearray):
                    decoder, image = self._open(io.BytesIO(image))
                elif isinstance(image, str | os.PathLike):
                    file = files.enter_context(open(image, "rb"))
                    decoder, image = self._open(
                        file if file.seekable() else io.BytesIO(file.read())
                    )
            if not isinstance(image, Image.Image):
                raise ImageError(
                    f"a {type(image).__name__} is no image; give a path, bytes, a Pillow image or an array"
                )
            with _explained(decoder):
                pixels = self._decode(image, region, decoder)
            yield pixels, image

    def read_whole(self, data: bytes) -> PictureFile:
        """A file at full size, with its transparency and its later frames."""

        def later() -> Iterator[Frame]:
            decoder, image = self._open(io.BytesIO(data))
            with _explained(decoder):
                yield from (self._frame(frame, decoder) for frame in decoder.later_frames(image))

        decoder, image = self._open(io.BytesIO(data))
        with _explained(decoder):
            first = self._frame(image, decoder)
        return PictureFile(data, image.format, image.mode, _tells_origin(image), first, later)

    def _frame(self, image: Image.Image, decoder: Decoder) -> Frame:
        self._check_size(image)
        scaled, numbers = self._loaded(image, decoder)
        turn = _turn(image)

        def upright(plane: Image.Image) -> Array:
            return np.asarray(plane if turn is None else plane.transpose(turn))

        values = upright(colour.in_srgb(colour.flattened(scaled), image.info.get("icc_profile")))
        if scaled.mode == "F":
            own = image if numbers is None else Image.fromarray(numbers[..., 0].astype(np.float32))
            return Frame(values, deep=upright(own).astype(np.float32))
        if numbers is not None and depth.is_out_of_range(Pixels(scaled, scaled.size)):
            # Colour is compared at eight bits, where any two such pictures would pass for copies.
            raise ImageError("it comes out almost black, or clipped; give its range with --range")
        if not scaled.has_transparency_data:
            return Frame(values)
        alpha = upright(scaled.convert("RGBA").getchannel("A"))
        return Frame(values, alpha if alpha.min() < 255 else None)

    def _open(self, file: BinaryIO) -> tuple[Decoder, Image.Image]:
        if not file.read(1):
            raise ImageError("the file is empty; replace it with a good copy")
        failure = ImageError("not in a known image format; convert it, or install a decoder plugin")
        for decoder in self.decoders:
            file.seek(0)
            try:
                with _explained(decoder):
                    image = decoder.open(file)
                    if not isinstance(image, Image.Image | None):
                        raise TypeError(f"it returned a {type(image).__name__}, not a Pillow image")
            except ImageError as error:
                failure = error  # Another decoder may still know the format.
                continue
            if image is not None:
                return decoder, image
        raise failure

    def _check_size(self, image: Image.Image) -> None:
        width, height = image.size
        if not (width and height):
            raise ImageError(f"it is {width} x {height}, with no pixels; give another image")
        if width * height > self.max_pixels:
            raise ImageError(
                f"{width:,} x {height:,} pixels is past the limit of {self.max_pixels:,}; "
                "raise it with --max-pixels"
            )

    def _loaded(
        self, image: Image.Image, decoder: Decoder | None
    ) -> tuple[Image.Image, Array | None]:
        """The image from 0 to 255, and the file's own numbers if Pillow cannot hold them."""
        value_range = self.decoding.range
        needed = value_range is not None
        if decoder and (numbers := decoder.deep_values(image, needed=needed)) is not None:
            return depth.rendered(image, numbers, value_range), numbers
        image.load()
        return depth.grey(image, value_range) if depth.is_deep_grey(image) else image, None

    def _decode(
        self, image: Image.Image, region: Box | None, decoder: Decoder | None = None
    ) -> Pixels:
        self._check_size(image)
        width, height = image.size
        scale = self._scale(image.size, region)
        if decoder and scale < 1:  # Drafting changes an image, so never the caller's own.
            image.draft(None, (math.ceil(width * scale), math.ceil(height * scale)))
        scaled = self._loaded(image, decoder)[0]
        # Only now: loading a TIFF turns it upright and clears its tag.
        turn = _turn(image)
        if turn in (_TURNS[5], _TURNS[6], _TURNS[7], _TURNS[8]):
            width, height = height, width
        x, y, across, down = _checked(region, width, height)
        flat = colour.flattened(scaled)
        if turn is not None:
            flat = flat.transpose(turn)
        x_ratio, y_ratio = flat.width / width, flat.height / height
        small = flat.resize(
            (max(1, round(across * scale)), max(1, round(down * scale))),
            Image.Resampling.BICUBIC,
            box=(
                x * x_ratio,
                y * y_ratio,
                min((x + across) * x_ratio, flat.width),
                min((y + down) * y_ratio, flat.height),
            ),
            reducing_gap=3,
        )
        upright = colour.in_srgb(small, image.info.get("icc_profile"))
        depth.carry_note(image, scaled, upright)
        return Pixels(upright, (width, height), self.decoding.coarseness(max(width, height)))

    def _scale(self, size: tuple[int, int], region: Box | None) -> float:
        limit = self.decoding.max_side
        if limit is None:
            return 1.0
        scale = limit / max(size)
        if region is not None and min(region[2:]) > 0:
            scale = max(scale, min(_MIN_REGION_SIDE / min(region[2:]), limit / max(region[2:])))
        return min(scale, 1.0)


def rereadable(image: ImageLike) -> ImageLike:
    """An open file's bytes, from its start as Pillow reads it. Any other image is left as it is."""
    if not hasattr(image, "read"):
        return image
    file = cast(BinaryIO, image)
    try:
        with contextlib.suppress(AttributeError, OSError):  # A pipe or a response cannot seek.
            file.seek(0)
        return bytes(memoryview(file.read()))
    except (OSError, TypeError, ValueError) as error:
        raise ImageError(
            f"the file cannot be read as bytes ({error}); give one that is open in the mode 'rb'"
        ) from error


@contextlib.contextmanager
def _explained(decoder: Decoder | None = None) -> Iterator[None]:
    """Decoders raise every kind of error on damaged data. Each becomes an ImageError."""
    try:
        yield
    except SemblantError:
        raise
    except FileNotFoundError as error:
        raise ImageError("there is no such file; check the path") from error
    except MemoryError as error:
        raise ImageError("too large for the memory at hand; save it smaller, or as JPEG") from error
    except Image.DecompressionBombError as error:
        raise ImageError(
            "past the pixel limit that Pillow keeps for this format; save it as JPEG, PNG or TIFF"
        ) from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise ImageError(f"{error.strerror}; check the path and its permissions") from error
        by = f" by {type(decoder).__module__}.{type(decoder).__qualname__}" if decoder else ""
        cause = " ".join(str(error).split()) or type(error).__name__
        raise ImageError(f"cannot be decoded{by} ({cause}); replace it with a good copy") from error


def _turn(image: Image.Image) -> Image.Transpose | None:
    try:
        return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Damaged EXIF, whatever it raises, does not spoil the pixels.
        return None


def _tells_origin(image: Image.Image) -> bool:
    try:
        return any(tag in image.getexif() for tag in _ORIGIN_TAGS)
    except Exception:
        return False


def _checked(region: Box | None, width: int, height: int) -> Box:
    if region is None:
        return 0, 0, width, height
    x, y, across, down = region
    if not (0 <= x < x + across <= width and 0 <= y < y + down <= height):
        raise ImageError(
            f"the region {x},{y},{across},{down} is empty or not inside the image, which is "
            f"{width} x {height}; give X,Y,WIDTH,HEIGHT from its top left corner"
        )
    return region


def _from_array(array: Array, decoding: Decoding) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.dtype.kind not in "biuf" or not (array.ndim == 2 or array.shape[2:] in ((3,), (4,))):
        raise ImageError(
            f"an array of shape {array.shape} and type {array.dtype} is no image; "
            "give numbers as (height, width), or (height, width, 3 or 4)"
        )
    if array.ndim == 3 and array.size and _is_in_units_of(array, decoding.range):
        shell = Image.new("RGBA"[: array.shape[2]], (1, 1))
        shell.info["deep_range"] = 0, _white_of(array)
        return depth.rendered(shell, array, decoding.range)
    if array.ndim == 2 and array.dtype.kind == "f":
        if decoding.range is None and (array > 1.01).any():
            raise ImageError(
                f"an array of {array.dtype} must lie in 0 to 1; scale it, or index with a range"
            )
        return Image.fromarray(array.astype(np.float32))
    array = array.astype(array.dtype.newbyteorder("="), copy=False)  # FITS files are big-endian.
    if array.dtype == np.uint8 or (array.ndim == 2 and array.dtype == np.uint16):
        return Image.fromarray(array)
    white = _white_of(array)
    if not (array.min() >= -0.01 and array.max() <= white * 1.01):
        raise ImageError(f"an array of {array.dtype} must lie in 0 to {white}; convert it to uint8")
    return Image.fromarray((array * (255 / white)).round().clip(0, 255).astype(np.uint8))


def _is_in_units_of(colours: Array, value_range: tuple[float, float] | None) -> bool:
    """Floats from 0 to 1 stay an ordinary picture in a collection whose white is higher."""
    if value_range is None or colours.dtype.kind != "f":
        return value_range is not None and _white_of(colours) > 255
    return value_range[1] <= 1 or bool((colours > 1.01).any())


def _white_of(array: Array) -> int:
    return 1 if array.dtype.kind in "bf" else 65535 if array.dtype.str[1:] == "u2" else 255
