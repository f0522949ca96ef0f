import pkgutil
import re
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from PIL import ExifTags, Image

from semblant_plugins.decoders.built_in import BuiltIn

_OWN = "semblant_plugins.decoders"
# Each format's signature and opener. `Image.open` would apply the host's pixel limit and plugins,
# and hand EPS to Ghostscript. Ours are for the formats whose sound files Pillow alone can misread.
_FORMATS = {
    "JPEG": (rb"\xff\xd8\xff", f"{_OWN}.jpeg:JpegFile"),
    "PNG": (rb"\x89PNG\r\n\x1a\n", f"{_OWN}.png:open_png"),
    "WEBP": (rb"RIFF....WEBPVP8", f"{_OWN}.webp:open_webp"),
    "GIF": (rb"GIF8[79]a", "PIL.GifImagePlugin:GifImageFile"),
    "TIFF": (rb"(II|MM)([*+]\0|\0[*+])", f"{_OWN}.tiff:open_tiff"),
    "AVIF": (rb"....ftyp(avif|avis|mif1|msf1)", f"{_OWN}.avif:open_avif"),
    "BMP": (rb"BM", "PIL.BmpImagePlugin:BmpImageFile"),
    "PPM": (rb"P[0-6fy]", f"{_OWN}.deep_colour:open_ppm"),
    "JPEG2000": (rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  \r\n", f"{_OWN}.deep_colour:open_jpeg2000"),
    "PSD": (rb"8BPS", f"{_OWN}.psd:open_psd"),
    "QOI": (rb"qoif", "PIL.QoiImagePlugin:QoiImageFile"),
    "ICO": (rb"\0\0\x01\0", "PIL.IcoImagePlugin:IcoImageFile"),
    "PCX": (rb"\n[\0\x02\x03\x05]", "PIL.PcxImagePlugin:PcxImageFile"),
    "TGA": (rb"", "PIL.TgaImagePlugin:TgaImageFile"),
}
# These are read until they end.
_PLAIN_TEXT = b"P1", b"P2", b"P3"


class Pillow(BuiltIn):
    """JPEG, PNG, WebP, GIF, TIFF, AVIF, BMP and a few more. An animation gives its first frame."""

    suffixes = (
        *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".gif", ".tif"),
        *(".tiff", ".avif", ".bmp", ".pbm", ".pgm", ".ppm", ".pnm", ".pfm", ".jp2", ".j2k"),
        *(".psd", ".psb", ".qoi", ".ico", ".pcx", ".tga"),
    )

    def open(self, file: BinaryIO) -> Image.Image | None:
        prefix = file.read(16)
        damage = None
        for name, (signature, opener) in _FORMATS.items():
            if not re.match(signature, prefix, re.DOTALL):
                continue
            file.seek(0)
            try:
                image: Image.Image | None = pkgutil.resolve_name(opener)(
                    file if prefix.startswith(_PLAIN_TEXT) else _StrictFile(file)
                )
                return image
            except (SyntaxError, IndexError, TypeError, struct.error) as error:
                # How a Pillow plugin gives up. With a known signature, that means damage.
                if signature:
                    damage = OSError(f"its {name} header is damaged, cut or unusual: {error}")
        if damage is not None:
            raise damage
        return None

    def later_frames(self, image: Image.Image) -> Iterator[Image.Image]:
        return (frame for frame in super().later_frames(image) if not _is_thumbnail(frame))


class _StrictFile:
    """A file that raises past its end, where `LOAD_TRUNCATED_IMAGES` would let Pillow stop quietly."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def read(self, size: int = -1) -> bytes:
        data = self._file.read(size)
        if not data and size > 1:  # One byte is how Pillow looks for the end of a GIF.
            raise OSError("image file is truncated")
        return data

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def _is_thumbnail(frame: Image.Image) -> bool:
    """Scanners add small versions to a TIFF, which show nothing of their own."""
    return bool(getattr(frame, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0) & 1)
