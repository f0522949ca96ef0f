import pkgutil
import struct
from typing import BinaryIO

from PIL import Image

from semblant import Decoder

# Only these. Pillow would also hand EPS to Ghostscript, whatever the file is called.
_FORMATS = {
    "JPEG": "Jpeg",
    "PNG": "Png",
    "WEBP": "WebP",
    "GIF": "Gif",
    "TIFF": "Tiff",
    "AVIF": "Avif",
    "BMP": "Bmp",
    "PPM": "Ppm",
    "JPEG2000": "Jpeg2K",
    "PSD": "Psd",
    "QOI": "Qoi",
    "ICO": "Ico",
    "PCX": "Pcx",
    "TGA": "Tga",
}


class Pillow(Decoder):
    """JPEG, PNG, WebP, GIF, TIFF, AVIF, BMP and a few more. An animation gives its first frame."""

    suffixes = (
        *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".gif", ".tif"),
        *(".tiff", ".avif", ".bmp", ".pbm", ".pgm", ".ppm", ".pnm", ".pfm", ".jp2", ".j2k"),
        *(".psd", ".qoi", ".ico", ".pcx", ".tga"),
    )

    def open(self, file: BinaryIO) -> Image.Image | None:
        prefix = file.read(16)
        for name, plugin in _FORMATS.items():
            pkgutil.resolve_name(f"PIL.{plugin}ImagePlugin")
            # The format's own class, as `Image.open` applies a pixel limit that is the host's.
            factory, accepts = Image.OPEN[name]
            if accepts is None or accepts(prefix) is True:
                file.seek(0)
                try:
                    return factory(file, "")
                except (SyntaxError, IndexError, TypeError, struct.error):
                    continue  # How a Pillow plugin says that the content is not its own.
        return None
