import pkgutil
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from PIL import ExifTags, Image

from semblant_plugins.decoders import isolated
from semblant_plugins.decoders.built_in import BuiltIn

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
# Where Pillow alone would refuse or misread sound files.
_OWN = {
    "JPEG": "jpeg:open_jpeg",
    "PNG": "png:PngFile",
    "WEBP": "webp:open_webp",
    "TIFF": "tiff:open_tiff",
    "AVIF": "avif:open_avif",
    "JPEG2000": "jpeg2000:open_jpeg2000",
    "PSD": "psd:open_psd",
}
_MP_ENTRIES = 0xB002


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
        for name, plugin in _FORMATS.items():
            isolated.module(f"PIL.{plugin}ImagePlugin")
            accepts = isolated.OPENERS[name][1]
            if accepts is None or accepts(prefix) is True:
                if name == "TIFF" and _own("tiff_tags:is_camera_raw")(file):
                    return None
                file.seek(0)
                try:
                    return _opened(name, file)
                except (SyntaxError, IndexError, TypeError, struct.error) as error:
                    # How a Pillow plugin gives up. With a known signature, that means damage.
                    if accepts is not None:
                        damage = OSError(f"its {name} header is damaged, cut or unusual: {error}")
        if damage is not None:
            raise damage
        return None

    def later_frames(self, image: Image.Image) -> Iterator[Image.Image]:
        return (frame for frame in super().later_frames(image) if not _is_preview(frame))


def _own(name: str) -> Any:
    return pkgutil.resolve_name(f"{__package__}.{name}")


def _opened(name: str, file: BinaryIO) -> Image.Image:
    image: Image.Image = (_own(_OWN[name]) if name in _OWN else isolated.OPENERS[name][0])(file)
    if name in ("PPM", "JPEG2000") and image.mode in ("RGB", "RGBA"):
        image = _own("deep_colour:with_depth")(image, file)
    return image


def _is_preview(frame: Image.Image) -> bool:
    """Cameras and scanners add small versions and gain maps, which show nothing of their own."""
    if frame.format == "MPO":
        entry = getattr(frame, "mpinfo", {})[_MP_ENTRIES][frame.tell()]
        return str(entry["Attribute"]["MPType"]).startswith("Large Thumbnail") or (
            b"hdr-gain-map" in frame.info.get("xmp", b"")
        )
    return bool(getattr(frame, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0) & 1)
