from typing import BinaryIO

from PIL import Image

from semblant import Decoder


class Heif(Decoder):
    """HEIC and HEIF, as phones save them."""

    suffixes = (".heic", ".heif", ".hif")

    def open(self, file: BinaryIO) -> Image.Image | None:
        if file.read(8)[4:] != b"ftyp":
            return None
        import pillow_heif

        file.seek(0)
        # Not registered with Pillow: that would change what the host program can open.
        return pillow_heif.HeifImageFile(file) if pillow_heif.is_supported(file) else None
