"""WebP, whatever the host's pixel limit, which Pillow applies even to this format's own class."""

from typing import IO

from PIL import Image
from PIL.WebPImagePlugin import WebPImageFile

from semblant_plugins.decoders.lazy import Lazy, Size

_INFO = {b"ICCP": "icc_profile", b"EXIF": "exif", b"XMP ": "xmp"}


def open_webp(file: IO[bytes]) -> Image.Image:
    try:
        return WebPImageFile(file)
    except Image.DecompressionBombError:
        file.seek(0)
        data, chunks, at = file.read(), {}, 12
        while at + 8 <= len(data):
            length = int.from_bytes(data[at + 4 : at + 8], "little")
            chunks[data[at : at + 4]] = data[at + 8 : at + 8 + length]
            at += 8 + length + length % 2
        if b"ANIM" in chunks:  # Only Pillow lays one frame over another.
            raise

    def render(_: Size) -> Image.Image:
        from semblant_plugins.decoders import opencv

        return Image.fromarray(opencv.decoded(data))

    if b"VP8L" in chunks:
        bits = int.from_bytes(chunks[b"VP8L"][1:5], "little")
        size = (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    else:
        bits = int.from_bytes(chunks[b"VP8 "][6:10], "little")
        size = bits & 0x3FFF, bits >> 16 & 0x3FFF
    image = Lazy("WEBP", "RGB", size, render)
    image.info = {name: chunks[kind] for kind, name in _INFO.items() if kind in chunks}
    return image
