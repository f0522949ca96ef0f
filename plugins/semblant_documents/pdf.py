"""Drawing the pages of a PDF and the photographs on them, and reading its own text."""

import contextlib
import io
import json
import re
import threading
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
from PIL import Image, PngImagePlugin
from pypdfium2 import raw

from semblant import ImageError

# The longer side, in pixels. It draws A4 at 171 dpi, which is enough to recognize a scan's text.
PAGE_SIDE, _PHOTOGRAPH_SIDE = 2000, 1024
# A page's models have too little of a photograph that spans less than this share of its length.
_SMALL = 0.6
_LEAST_PIXELS, _MOST_PHOTOGRAPHS = 48, 100
# PDFium marks with this a word that goes on in the next line.
_HYPHEN = "\x02"
_LOCKED = raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY
# No two threads may be in PDFium at once, even for different files.
_lock = threading.Lock()

_Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in shares of the upright page."""


def photographs(path: str, most: int) -> tuple[list[list[int]], int]:
    """For each of the first pages, the numbers of its small photographs; and the count of pages."""
    found, previous = [], set[object]()
    with _opened(path) as document:
        for index in range(min(len(document), most)):
            placed = {}
            # A damaged page is reported when it is drawn.
            with (
                contextlib.suppress(pdfium.PdfiumError),
                contextlib.closing(document[index]) as page,
            ):
                for number, image in enumerate(_images(page), start=1):
                    if _is_small_photograph(page, image, box := _box_of(page, image)):
                        placed[box, hash(bytes(image.get_data()))] = number
            # What stands where it stood on the page before is a letterhead.
            found.append(
                [n for key, n in placed.items() if key not in previous][:_MOST_PHOTOGRAPHS]
            )
            previous = {*placed}
        return found, len(document)


def drawn(path: str, number: int, photograph: int) -> bytes:
    """A PNG file of a page, with any text in its `text_layer`, or of a photograph as it lies there."""
    notes = PngImagePlugin.PngInfo()
    with _opened(path) as document:
        page = document[number - 1]
        if photograph:
            image = _images(page)[photograph - 1]
            side = min(max(image.get_px_size()), _PHOTOGRAPH_SIDE)
            picture = _rendered(page, _box_of(page, image), side)
        else:
            picture = _rendered(page, (0, 0, 1, 1), PAGE_SIDE)
            if lines := _lines(page):
                notes.add_text("text_layer", json.dumps(lines))
    picture.save(file := io.BytesIO(), "PNG", pnginfo=notes, compress_level=1)
    return file.getvalue()


@contextlib.contextmanager
def _opened(path: str) -> Iterator[Any]:
    try:
        with _lock, open(path, "rb") as file, contextlib.closing(pdfium.PdfDocument(file)) as found:
            yield found
    except pdfium.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise ImageError("it is locked with a password; save a copy without one") from error
        raise ImageError("it is damaged, or is no PDF; replace it with a good copy") from error
    except OSError as error:
        raise ImageError(f"{error.strerror}; check the path and its permissions") from error


def _rendered(page: Any, box: _Box, side: int) -> Image.Image:
    (width, height), (left, top, right, bottom) = page.get_size(), box
    margins = left * width, (1 - bottom) * height, (1 - right) * width, top * height
    scale = side / max((right - left) * width, (bottom - top) * height)
    with contextlib.closing(page.render(scale, crop=margins)) as bitmap:
        picture: Image.Image = bitmap.to_pil().convert("RGB")
    return picture


def _images(page: Any) -> list[Any]:
    return [*page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]


def _is_small_photograph(page: Any, image: Any, box: _Box) -> bool:
    width, height = page.get_size()
    sides = (box[2] - box[0]) * width, (box[3] - box[1]) * height
    shares: list[float] = [side / max(width, height) for side in sides]
    pixels: int = min(image.get_px_size())
    return pixels >= _LEAST_PIXELS and min(shares) > 0.01 and max(shares) < _SMALL


def _box_of(page: Any, image: Any) -> _Box:
    """The bounds of an object in a form are in the form's own space."""
    bounds, form = image.get_bounds(), image.container
    while form is not None:
        bounds, form = form.get_matrix().on_rect(*bounds), form.container
    return _upright(page, bounds)


def _upright(page: Any, *bounds: _Box) -> _Box:
    """Around rectangles in the page's own space, which may be turned, cropped and shifted."""
    size = 10_000
    convert = pdfium.PdfPosConv(page, (0, 0, size, size, 0)).to_bitmap
    corners = (convert(*corner) for own in bounds for corner in (own[:2], own[2:]))
    across, down = ([min(max(n / size, 0), 1) for n in own] for own in zip(*corners, strict=True))
    return min(across), min(down), max(across), max(down)


def _lines(page: Any) -> list[list[list[object]]]:
    """The words of each line, with their boxes."""
    # PDFium orders the lines as they lie on the screen, which on a turned page is backwards.
    turn = page.get_rotation()
    page.set_rotation(0)
    characters = page.get_textpage()
    page.set_rotation(turn)
    codes = (raw.FPDFText_GetUnicode(characters, n) for n in range(characters.count_chars()))
    text, lines = "".join(chr(code) if 0 < code < 0x110000 else " " for code in codes), []
    for line in re.finditer(r"[^\r\n]+", text):
        words = []
        for word in re.compile(r"\S+").finditer(text, *line.span()):
            ends = word.start(), word.start() + max(len(word[0].partition(_HYPHEN)[0]) - 1, 0)
            box = _upright(page, *(characters.get_charbox(end, loose=True) for end in ends))
            # A character beyond 16 bits comes as two.
            units = word[0].replace(_HYPHEN, "").encode("utf-16", "surrogatepass")
            words.append([units.decode("utf-16", "replace"), *box])
        lines += [words] if words else []
    return lines
