"""The rules for a decoder."""

import dataclasses
import io
import re

import numpy as np
from PIL import Image

from semblant import Decoder, Reader
from semblant.utils.errors import InputError
from semblant_testing import pictures
from semblant_testing.rules import require, require_repeatable, rule
from semblant_testing.trial import Trial

_COMMON = {".png": "PNG", ".jpg": "JPEG", ".tif": "TIFF", ".gif": "GIF"}
_BLACK_JXL = bytes.fromhex("ff0a414050dc080804010018004b188b158201")


def check(trial: Trial[Decoder]) -> None:
    decoder = trial.component
    with rule("`suffixes` are in lower case, with their dot", 'write them as (".abc",)'):
        proper = [re.fullmatch(r"\.[^.\sA-Z]+", suffix) for suffix in decoder.suffixes]
        require(proper and all(proper), f"they are {decoder.suffixes!r}")
    common = {
        suffix: pictures.encoded(pictures.scene(0, (24, 16)), name)
        for suffix, name in _COMMON.items()
    }
    foreign = {f"a {s} file": data for s, data in common.items() if s not in decoder.suffixes}
    # A plugin's decoder is asked about every file, and before the built-in ones.
    for name, data in (foreign | {"a text": b"No picture. " * 20, "one byte": b"?"}).items():
        with rule("another format gives None", "look at the first bytes before decoding", on=name):
            file = io.BytesIO(data)
            require(decoder.open(file) is None, "it gave an image")
            require(not file.closed, "it closed the file, which the next decoder needs")
    own = trial.file_contents
    own += [data for suffix, data in common.items() if suffix in decoder.suffixes]
    if not own:
        rare = {".jxl": lambda: _BLACK_JXL, ".dng": _dng}
        own = [make() for suffix, make in rare.items() if suffix in decoder.suffixes]
    if not own:
        raise InputError(f"there is no {decoder.suffixes[0]} file to try; give some as files=[...]")
    reader = dataclasses.replace(trial.reader, decoders=[decoder])
    for number, data in enumerate(own, start=1):
        _check_file(decoder, reader, data, f"file {number}")


def _check_file(decoder: Decoder, reader: Reader, data: bytes, on: str) -> None:
    with rule("its own format gives a Pillow image", "mend `open`, or give other files", on=on):
        image = decoder.open(io.BytesIO(data))
        require(isinstance(image, Image.Image), f"it gave {type(image).__name__}")
        reader.read(data)
    require_repeatable(lambda: reader.read(data).rgb)


def _dng() -> bytes:
    """A grey scene behind a Bayer filter."""
    import tifffile

    version, filters = (50706, "B", 4, (1, 4, 0, 0)), (33422, "B", 4, (0, 1, 1, 2))
    tags = [
        (code, kind, n, value, True)
        for code, kind, n, value in (version, (33421, "H", 2, (2, 2)), filters)
    ]
    sensor = np.asarray(pictures.scene(0, (48, 32)).convert("L"), np.uint16) * 257
    tifffile.imwrite(file := io.BytesIO(), sensor, photometric="cfa", extratags=tags)
    return file.getvalue()
