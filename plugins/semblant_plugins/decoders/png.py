"""PNG, with any ending and any metadata, and with all 16 bits of its colour."""

import contextlib
import struct
from typing import TYPE_CHECKING

import numpy as np

from semblant import Array
from semblant_plugins.decoders import isolated

if TYPE_CHECKING:
    from PIL import PngImagePlugin
else:
    PngImagePlugin = isolated.module("PIL.PngImagePlugin")

_FRAMES, _TEXTS = (b"fcTL", b"fdAT"), (b"tEXt", b"zTXt", b"iTXt")
# Pillow keeps texts by their keyword, in the same dictionary as these.
_RESERVED = "bbox", "default_image", "icc_profile", "interlace", "transparency"
# Pillow unpacks the high bytes of 16 bits. These give the low ones, in these bands.
_LOW_BYTES = {
    "RGB;16B": ("RGB;16L", [0, 1, 2]),
    "RGBA;16B": ("RGBA;16L", [0, 1, 2, 3]),
    "LA;16B": ("RGBA", [1, 1, 1, 3]),
}


class PngFile(PngImagePlugin.PngImageFile):
    def _open(self) -> None:
        super()._open()
        self._stream = self.fp
        if self.tile and self.tile[0].args in _LOW_BYTES and not self.is_animated:
            self.info["deep_range"] = 0, 65535

    def load_end(self) -> None:
        if self.is_animated:
            super().load_end()
        else:
            with contextlib.suppress(OSError):  # The file ends after its pixels, in some metadata.
                super().load_end()

    def deep_values(self, *, needed: bool) -> Array | None:
        if not needed or "deep_range" not in self.info or self._stream is None:
            return None
        high = np.asarray(self).astype(np.uint16) << 8
        self._stream.seek(0)
        again = PngFile(self._stream)
        unpacker, bands = _LOW_BYTES[str(again.tile[0].args)]
        again.tile = [again.tile[0]._replace(args=unpacker)]
        return np.asarray(high | np.asarray(again)[..., bands])


class _Chunks(PngImagePlugin.PngStream):
    """Passes over the optional chunks that are damaged, as the standard allows."""

    def call(self, cid: bytes, pos: int, length: int) -> bytes:
        if not _is_optional(cid) or self.fp is None:
            return super().call(cid, pos, length)
        before = dict(self.im_info)
        try:
            data = super().call(cid, pos, length)
        except (IndexError, SyntaxError, ValueError, struct.error):
            self.fp.seek(pos + length)
            return b""
        if cid in _TEXTS:
            for key in (*_RESERVED, "deep_range"):
                self.im_info.pop(key, None)
                self.im_info.update({key: before[key]} if key in before else {})
        return data

    def crc(self, cid: bytes, data: bytes) -> None:
        (self.crc_skip if _is_optional(cid) else super().crc)(cid, data)


def _is_optional(cid: bytes) -> bool:
    return cid[:1].islower() and cid not in _FRAMES


# These change only our copy of the module. An editor's history in XMP can pass Pillow's 1 MB.
vars(PngImagePlugin).update(PngStream=_Chunks, MAX_TEXT_CHUNK=PngImagePlugin.MAX_TEXT_MEMORY // 4)
