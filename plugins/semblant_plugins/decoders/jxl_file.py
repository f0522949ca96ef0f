"""A JPEG XL file's picture, colours and metadata."""

import contextlib
import itertools
from collections.abc import Iterator

import pyjpegxl
from PIL import Image

from semblant import Array
from semblant_plugins.decoders import cicp
from semblant_plugins.decoders.boxes import boxes
from semblant_plugins.decoders.lazy import MODES, Deep, Lazy, Size, exif_of

# The ends of libjxl's names for the profiles that it makes. A grey one has no `cicp` tag.
_CURVES = {"_Lin": cicp.LINEAR, "_PeQ": cicp.PQ, "_HLG": cicp.HLG}


def open_jxl(data: bytes) -> Image.Image:
    stream, metadata = _unpacked(data)
    # libjxl turns the picture upright, and this profile is that of the pixels it gives.
    header = pyjpegxl.probe(stream)
    size, mode = (header.width, header.height), MODES[header.num_color_channels + header.has_alpha]
    colours = _colours(header.icc)

    def shown(numbers: Array, white: int, least: Size) -> Image.Image:
        if colours is None and white == 255:
            return Image.frombytes(mode, size, numbers.tobytes())
        return cicp.to_srgb(cicp.reduced(numbers, least), white, colours or cicp.Colours())

    def still(kind: str) -> Array:
        return pyjpegxl.decode_to_numpy(stream, dtype=kind)[1]

    def frames(index: int | None) -> Iterator[Image.Image]:
        """Of an animation, of which pyjpegxl gives only the last."""
        import imagecodecs

        numbers = imagecodecs.jpegxl_decode(stream, index=index)
        white = 2**header.bits_per_sample - 1 if numbers.dtype.kind == "u" else 1
        for values in numbers.reshape(-1, size[1], size[0], len(mode)):
            frame = shown(values, white, size)
            frame.info.update(profile)
            yield frame

    if _is_animated(stream):
        image = Lazy("JXL", mode, size, lambda _: next(frames(0)))
        image.later_frames = lambda: itertools.islice(frames(None), 1, None)
    elif colours is None and header.bits_per_sample >= 16:
        kind, white = ("uint16", 65535) if header.bits_per_sample == 16 else ("float32", 1)
        image = Deep("JXL", mode, size, lambda: still(kind), (0, white))
    else:
        kind, white = ("uint8", 255) if colours is None else ("float32", 1)
        image = Lazy("JXL", mode, size, lambda least: shown(still(kind), white, least))
    is_stated = colours is not None or cicp.in_profile(header.icc) == cicp.Colours()
    profile = {} if is_stated or not header.icc else {"icc_profile": header.icc}
    image.info.update(profile)
    if xmp := metadata.get(b"xml "):
        image.info["xmp"] = xmp
    exif = metadata.get(b"Exif", b"")
    # Some writers leave out the offset that should come first.
    start = 0 if exif[:1].isalpha() else 4 + int.from_bytes(exif[:4])
    image.set_exif(exif_of(exif[start:]), is_upright=True)
    return image


def _unpacked(data: bytes) -> tuple[bytes, dict[bytes, bytes]]:
    """The bare picture, which no damaged box can then spoil, and the other boxes."""
    if data[0]:
        return data, {}
    parts, metadata = [], dict[bytes, bytes]()
    for kind, body, _ in boxes(data):
        if kind in (b"jxlc", b"jxlp"):
            parts.append(body[4:] if kind == b"jxlp" else body)
        elif kind in (b"Exif", b"xml "):
            metadata.setdefault(kind, bytes(body))
        elif kind == b"brob" and bytes(body[:4]) in (b"Exif", b"xml "):
            import imagecodecs

            with contextlib.suppress(RuntimeError):
                metadata.setdefault(
                    bytes(body[:4]), bytes(imagecodecs.brotli_decode(bytes(body[4:])))
                )
    return b"".join(parts), metadata


def _is_animated(stream: bytes) -> bool:
    """Neither library tells, so this follows the header as far as its `have_animation`."""
    bits = int.from_bytes(stream[2:64], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def skip_size(*, is_preview: bool = False) -> None:
        is_small = take(1)

        def skip_side() -> None:
            if is_preview:
                take(((0, 0, 5, 9) if is_small else (6, 8, 10, 12))[take(2)])
            else:
                take(5 if is_small else (9, 13, 18, 30)[take(2)])

        skip_side()
        if not take(3):  # No usual ratio gives the width.
            skip_side()

    skip_size()
    if take(1) or not take(1):  # All is default, or there are no extra fields.
        return False
    take(3)  # The orientation.
    for is_preview in (False, True):
        if take(1):
            skip_size(is_preview=is_preview)
    return bool(take(1))


def _colours(profile: bytes | None) -> cicp.Colours | None:
    """Those that eight bits and a profile cannot carry: HDR, and linear light."""
    stated = cicp.in_profile(profile)
    if stated is None and profile and profile[4:8] == b"jxl ":
        curves = (code for name, code in _CURVES.items() if name.encode("utf-16-be") in profile)
        stated = next((cicp.Colours(transfer=code) for code in curves), None)
    return stated if stated and stated.transfer in _CURVES.values() else None
