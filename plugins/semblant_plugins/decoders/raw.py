import io
from typing import BinaryIO

from PIL import Image

from semblant import Decoder, ImageError, PluginError, require_extra
from semblant.utils.extras import has_extra

# Olympus, Panasonic, Fujifilm, Minolta and Sigma. Most others begin as a TIFF does.
_SIGNATURES = b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILM", b"\0MRM", b"FOVb"
_TIFF_AND_JPEG = b"II*\0", b"MM\0*", b"\xff\xd8\xff"
# No camera that lacks a signature writes more, and a disk image must not be read whole.
_MOST_BYTES = 1 << 28


class Raw(Decoder):
    """Camera RAW: the camera's own preview where that is large enough, or else developed."""

    suffixes = (
        *(".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf", ".orf"),
        *(".rw2", ".rwl", ".pef", ".srw", ".3fr", ".fff", ".iiq", ".erf", ".mef", ".mos", ".mrw"),
        *(".dcr", ".kdc", ".x3f", ".raw", ".arq", ".bay", ".bmq", ".cap", ".cs1", ".dc2", ".dcs"),
        *(".drf", ".ia", ".k25", ".kc2", ".mdc", ".ori", ".ptx", ".pxn", ".qtk", ".rdc", ".sti"),
        ".dsc",
    )
    is_raw = True
    needs_extra = "raw"

    def open(self, file: BinaryIO) -> Image.Image | None:
        if not (_is_raw(file) or self._is_known_to_libraw(file)):
            return None
        try:
            require_extra(self.needs_extra)
        except PluginError as error:
            raise ImageError(f"it is camera RAW, and {error}") from error
        from semblant_plugins.decoders.raw_file import open_raw

        file.seek(0)
        return open_raw(file.read())

    def _is_known_to_libraw(self, file: BinaryIO) -> bool:
        """It knows some cameras by a file's size alone, which a damaged picture can have too."""
        name = getattr(file, "name", None)
        if isinstance(name, str) and not name.lower().endswith(self.suffixes):
            return False
        if file.seek(0, io.SEEK_END) > _MOST_BYTES or not has_extra(self.needs_extra):
            return False
        from semblant_plugins.decoders.raw_file import is_known

        file.seek(0)
        return not (data := file.read()).startswith(_TIFF_AND_JPEG) and is_known(data)


def _is_raw(file: BinaryIO) -> bool:
    head = file.read(16)
    if head.startswith(_SIGNATURES) or head[4:12] == b"ftypcrx " or head[6:14] == b"HEAPCCDR":
        return True
    if head[:2] not in (b"II", b"MM"):
        return False
    from semblant_plugins.decoders.tiff_tags import is_camera_raw

    return is_camera_raw(file)
