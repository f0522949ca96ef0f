"""The names of a zip's members, as people gave them wherever the zip says enough."""

import contextlib
import re
import struct
import zlib
from collections.abc import Sequence
from zipfile import ZipInfo

import chardet

_UTF8_FLAG = 0x800
_UNICODE_PATH = 0x7075
# Those that Windows writes zips in.
_CODE_PAGES = ("cp437", "cp850", "cp866", "cp932", "cp949", "gb18030", "big5hkscs")
# Names are short, so chardet's confidence is low even where it is right.
_LEAST_CONFIDENCE = 0.05
_JAPANESE = re.compile("[\u3040-\u30ff\u4e00-\u9fff]{2}")


def of(members: Sequence[ZipInfo]) -> list[str]:
    stated = [_stated(info) for info in members]
    rest = [_raw(info) for info, name in zip(members, stated, strict=True) if name is None]
    legacy = iter(_in_code_page(rest))
    return [next(legacy) if name is None else name for name in stated]


def _raw(info: ZipInfo) -> bytes:
    return info.orig_filename.encode("cp437")


def _stated(info: ZipInfo) -> str | None:
    if info.flag_bits & _UTF8_FLAG:
        return info.filename
    raw, extra = _raw(info), info.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        if kind == _UNICODE_PATH and field[1:5] == struct.pack("<I", zlib.crc32(raw)):
            raw = field[5:] or raw
    with contextlib.suppress(UnicodeDecodeError):
        return raw.decode()  # macOS and Linux write UTF-8 without saying so.
    return None


def _in_code_page(names: Sequence[bytes]) -> list[str]:
    """The one that the words suggest; else Shift-JIS if they can be Japanese; else the format's."""
    parts = dict.fromkeys(part for name in names for part in name.split(b"/"))
    guess = chardet.detect(b"\n".join(parts), include_encodings=_CODE_PAGES) if names else None
    if guess and guess["encoding"] and guess["confidence"] >= _LEAST_CONFIDENCE:
        with contextlib.suppress(UnicodeDecodeError):
            return [name.decode(guess["encoding"]) for name in names]
    with contextlib.suppress(UnicodeDecodeError):
        japanese = [name.decode("cp932") for name in names]
        if any(map(_JAPANESE.search, japanese)):
            return japanese
    # A character's second byte may be a backslash, which must not make ".jpg" a hidden file.
    return [re.sub(rb"(?<=[\x80-\xff])\\(?=\.)", b"_", name).decode("cp437") for name in names]
