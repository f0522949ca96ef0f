from typing import BinaryIO

from PIL import Image

from semblant import ImageError, PluginError, require_extra
from semblant_plugins.decoders.built_in import BuiltIn

_SIGNATURES = b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"


class Jxl(BuiltIn):
    """JPEG XL. An animation gives its first frame."""

    suffixes = (".jxl",)
    needs_extra = "jxl"

    def open(self, file: BinaryIO) -> Image.Image | None:
        if not file.read(12).startswith(_SIGNATURES):
            return None
        try:
            require_extra(self.needs_extra)
        except PluginError as error:
            raise ImageError(f"it is JPEG XL, and {error}") from error
        from semblant_plugins.decoders.jxl_file import open_jxl

        file.seek(0)
        return open_jxl(file.read())
