import pkgutil
import struct
from collections.abc import Iterator
from typing import IO, BinaryIO

from PIL import ExifTags, Image, ImageFile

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
_MP_ENTRIES = 0xB002


class Pillow(Decoder):
    """JPEG, PNG, WebP, GIF, TIFF, AVIF, BMP and a few more. An animation gives its first frame."""

    suffixes = (
        *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".gif", ".tif"),
        *(".tiff", ".avif", ".bmp", ".pbm", ".pgm", ".ppm", ".pnm", ".pfm", ".jp2", ".j2k"),
        *(".psd", ".qoi", ".ico", ".pcx", ".tga"),
    )

    def open(self, file: BinaryIO) -> Image.Image | None:
        prefix = file.read(16)
        damage = None
        for name, plugin in _FORMATS.items():
            pkgutil.resolve_name(f"PIL.{plugin}ImagePlugin")
            # The format's own class, as `Image.open` applies a pixel limit that is the host's.
            factory, accepts = Image.OPEN[name]
            if accepts is None or accepts(prefix) is True:
                file.seek(0)
                try:
                    return (_tiff if name == "TIFF" else factory)(file, "")
                except (SyntaxError, IndexError, TypeError, struct.error) as error:
                    # How a Pillow plugin gives up. With a known signature, that means damage.
                    if accepts is not None:
                        damage = OSError(f"its {name} header is damaged, cut or unusual: {error}")
        if damage is not None:
            raise damage
        return None

    def later_frames(self, image: Image.Image) -> Iterator[Image.Image]:
        if image.format == "PSD":
            return _layers(image)
        return (frame for frame in super().later_frames(image) if not _is_preview(frame))


def _layers(image: Image.Image) -> Iterator[Image.Image]:
    """Pillow numbers them from 1, and takes the merged picture for the first of them."""
    for index in range(2, getattr(image, "n_frames", 1) + 1):
        image.seek(index)
        yield image


def _is_preview(frame: Image.Image) -> bool:
    """Cameras and scanners add small versions and gain maps, which show nothing of their own."""
    if frame.format == "MPO":
        entry = getattr(frame, "mpinfo", {})[_MP_ENTRIES][frame.tell()]
        return str(entry["Attribute"]["MPType"]).startswith("Large Thumbnail") or (
            b"hdr-gain-map" in frame.info.get("xmp", b"")
        )
    return bool(getattr(frame, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0) & 1)


def _tiff(file: IO[bytes], name: str) -> ImageFile.ImageFile:
    from semblant_plugins.decoders.tiff import UnlimitedTiff

    return UnlimitedTiff(file, name)
