"""Photoshop's merged picture, at any depth and with any number of saved selections."""

import io
import struct
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from PIL import Image
from PIL.PsdImagePlugin import PsdImageFile

from semblant import Array, ImageError
from semblant_plugins.decoders import cicp
from semblant_plugins.decoders.lazy import Deep, Lazy, Size

_MODES = {1: "L", 3: "RGB", 4: "CMYK", 8: "L", 9: "LAB"}
_TYPES = {8: "u1", 16: ">u2", 32: ">f4"}
_INFO = {1039: "icc_profile", 1058: "exif", 1060: "xmp"}
_CHANNEL_NAMES, _VERSION = 1006, 1057
_RAW, _PACKBITS = 0, 1


def open_psd(file: IO[bytes]) -> Image.Image:
    version, channels, height, width, bits, space = struct.unpack(">4xH6xHIIHH", file.read(26))
    wide = 4 * version  # The lengths in a large document, PSB, are twice as wide.
    file.seek(int.from_bytes(file.read(4)), io.SEEK_CUR)
    resources = dict(_resources(file.read(int.from_bytes(file.read(4)))))
    start = int.from_bytes(file.read(wide)) + file.tell()
    layers = _layer_count(file, start, wide)
    if layers and resources.get(_VERSION, b"")[4:5] == b"\0":
        raise ImageError('it holds only layers; save it again with "Maximize Compatibility"')
    info: dict[Any, Any] = {name: resources[key] for key, name in _INFO.items() if key in resources}
    info["photoshop"] = resources
    mode = _MODES.get(space, "")
    if not mode or bits not in _TYPES or (bits, version, channels) == (8, 1, len(mode)):
        image = _PsdFile(file)
        image.info.update(info)
        return image
    if channels < len(mode):
        raise SyntaxError(f"it has {channels} channels, too few for {mode}")
    # A further channel is a saved selection, unless the count of layers is negative.
    has_alpha = layers < 0 or not (layers or _CHANNEL_NAMES in resources)
    if has_alpha and channels > len(mode) and mode in ("L", "RGB"):
        mode += "A"

    def values() -> Array:
        file.seek(start)
        shape = len(mode), height, width
        planes = _planes(file, shape, np.dtype(_TYPES[bits]), channels, 2 * version)
        return np.moveaxis(~planes if mode == "CMYK" else planes, 0, 2)

    def render(_: Size) -> Image.Image:
        if bits == 32:
            return cicp.to_srgb(values(), 1, cicp.Colours(transfer=cicp.LINEAR), soften=True)
        bands = np.moveaxis((values() >> (bits - 8)).astype(np.uint8), 2, 0)
        return Image.merge(mode, [Image.fromarray(band) for band in bands])

    def later() -> Iterator[Image.Image]:
        if abs(layers) > 1:
            if (bits, version) != (8, 1):
                raise ImageError("only its merged picture can be read; compare its layers by eye")
            yield from _PsdFile(file).later_frames()

    if bits == 16 and mode != "LAB":
        merged: Lazy = Deep("PSD", mode, (width, height), values, (0, 65535))
    else:
        merged = Lazy("PSD", mode, (width, height), render)
    if bits == 32:
        info.pop("icc_profile", None)  # It describes the linear values.
    merged.info.update(info)
    merged.later_frames = later
    return merged


class _PsdFile(PsdImageFile):
    def __init__(self, file: IO[bytes]) -> None:
        file.seek(0)
        super().__init__(file)
        self._source = file

    def later_frames(self) -> Iterator[Image.Image]:
        """Pillow numbers the layers from 1, and takes the merged picture for the first of them."""
        image = _PsdFile(self._source)
        for index in range(2, image.n_frames + 1):
            image.seek(index)
            yield image


def _resources(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + 12 <= len(data):
        key = int.from_bytes(data[at + 4 : at + 6])
        at += 6 + (data[at + 6] + 2) // 2 * 2
        length = int.from_bytes(data[at : at + 4])
        yield key, data[at + 4 : at + 4 + length]
        at += 4 + length + length % 2


def _layer_count(file: IO[bytes], end: int, wide: int) -> int:
    if file.tell() + wide >= end:
        return 0
    if not int.from_bytes(file.read(wide)):
        # Deep layers are in a block of their own, among the first after the empty list.
        head = file.read(min(end - file.tell(), 4096))
        if (at := max(head.find(b"Lr16"), head.find(b"Lr32"))) < 0:
            return 0
        return int.from_bytes(head[at + 4 + wide : at + 6 + wide], signed=True)
    return int.from_bytes(file.read(2), signed=True)


def _planes(
    file: IO[bytes], shape: tuple[int, int, int], kind: np.dtype, channels: int, count_bytes: int
) -> Array:
    count, height, width = shape
    length, compression = count * height * width * kind.itemsize, int.from_bytes(file.read(2))
    if compression == _RAW:
        data = file.read(length)
    elif compression == _PACKBITS:
        rows = np.frombuffer(file.read(channels * height * count_bytes), f">u{count_bytes}")
        packed = file.read(int(rows[: count * height].sum()))
        size = (width * kind.itemsize, count * height)
        data = Image.frombytes("L", size, packed, "packbits", "L").tobytes()
    else:
        raise ImageError("its merged picture is zipped, as Photoshop's never is; save it as TIFF")
    if len(data) < length:
        raise OSError("image file is truncated")
    return np.frombuffer(data, kind, count * height * width).reshape(shape)
