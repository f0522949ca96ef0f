"""WebP whose ending or stated length is wrong."""

import io
from typing import IO

from PIL import Image

from semblant_plugins.decoders import isolated

_HEADER, _PIXELS = 12, (b"VP8 ", b"VP8L", b"ALPH", b"ANMF")


def open_webp(file: IO[bytes]) -> Image.Image:
    opener = isolated.module("PIL.WebPImagePlugin").WebPImageFile
    try:
        image: Image.Image = opener(file)
    except OSError:
        file.seek(0)
        if (mended := _whole_chunks(file.read())) is None:
            raise
        image = opener(io.BytesIO(mended))
    return image


def _whole_chunks(data: bytes) -> bytes | None:
    """The file up to its last whole chunk, unless pixels may be lost with the rest."""
    at, kind = _HEADER, b""
    while at + 8 <= len(data):
        length = int.from_bytes(data[at + 4 : at + 8], "little")
        if at + 8 + length > len(data):
            kind = data[at : at + 4]
            if kind in _PIXELS:
                return None
            break
        kind = data[at : at + 4]
        at += 8 + length + length % 2
    if kind == b"ANMF":  # Nothing says that this frame was the last.
        return None
    return b"RIFF" + (at - 8).to_bytes(4, "little") + data[8:at].ljust(at - 8, b"\0")
