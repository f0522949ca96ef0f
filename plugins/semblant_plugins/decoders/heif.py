from typing import BinaryIO

from PIL import Image

from semblant_plugins.decoders.built_in import BuiltIn


class Heif(BuiltIn):
    """HEIC and HEIF, as phones save them."""

    suffixes = (".heic", ".heif", ".hif")

    def open(self, file: BinaryIO) -> Image.Image | None:
        head = file.read(12)
        # pillow-heif opens an AVIF, but cannot decode it.
        if head[4:8] != b"ftyp" or head[8:] in (b"avif", b"avis"):
            return None
        import pillow_heif

        from semblant_plugins.decoders import nclx

        file.seek(0)
        if not pillow_heif.is_supported(file):
            return None
        # Not registered with Pillow: that would change what the host program can open.
        return nclx.in_srgb(pillow_heif.HeifImageFile(file), file)
