"""JPEG 2000 that lacks only its end marker."""

import io
from typing import IO

from PIL import Image

from semblant_plugins.decoders import isolated
from semblant_plugins.decoders.boxes import boxes

_END = b"\xff\xd9"


def open_jpeg2000(file: IO[bytes]) -> Image.Image:
    data = file.read()
    # The length of its box shows that nothing else is missing.
    if data[:1] == b"\0" and _is_cut(data) and not _is_cut(data + _END):
        data += _END
    opener = isolated.module("PIL.Jpeg2KImagePlugin").Jpeg2KImageFile
    image: Image.Image = opener(io.BytesIO(data))
    return image


def _is_cut(data: bytes) -> bool:
    return any(box.kind == b"jp2c" and not box.is_whole for box in boxes(data))
