"""Contact sheets: bands of captioned thumbnails."""

import dataclasses
import math
import os
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFont

from semblant.base.errors import ImageError, InputError
from semblant.base.files import writing
from semblant.base.reports import shown
from semblant.images.reader import Box, ImageLike, Reader

MAX_TILES = 2000
SIDE = 168
NO_PICTURE = "no picture at hand"
_GAP, _CAPTION = 12, 36
_PAPER, _PANEL, _INK, _FAINT, _MARK = "white", "#eceff3", "#1b1f24", "#59636e", "#ff2d55"


@dataclass(frozen=True)
class Tile:
    image: ImageLike | None
    title: str
    caption: str
    box: Box | None = None


@dataclass(frozen=True)
class Heading:
    """Words in place of a picture."""

    title: str
    text: str
    footnote: str


@dataclass(frozen=True)
class Band:
    """Tiles that belong together, with those that stand for them in a column on the left."""

    lead: Sequence[Tile | Heading]
    tiles: Sequence[Tile]


def draw(
    bands: Sequence[Band], columns: int, reader: Reader, path: str | os.PathLike[str] | None
) -> Image.Image:
    count = sum(len(band.lead) + len(band.tiles) for band in bands)
    if count > MAX_TILES:
        raise InputError(f"a sheet holds {MAX_TILES:,} pictures, not {count:,}; ask for fewer")
    across, down = SIDE + _GAP, SIDE + _CAPTION + _GAP
    heights = [max(len(band.lead), math.ceil(len(band.tiles) / columns), 1) for band in bands]
    size = (columns + 1) * across + 2 * _GAP, sum(heights) * down + len(bands) * _GAP
    sheet = Image.new("RGB", size, _PAPER)
    pen = ImageDraw.Draw(sheet)
    pen.rectangle((0, 0, across + _GAP - 1, sheet.height), _PANEL)
    top = _GAP
    for band, height in zip(bands, heights, strict=True):
        pen.line((0, top - _GAP - 1, sheet.width, top - _GAP - 1), "#d1d9e0")
        for row, lead in enumerate(band.lead):
            if isinstance(lead, Heading):
                _write(pen, lead, _GAP, top + row * down)
            else:
                _place(sheet, lead, _GAP, top + row * down, reader)
        for index, tile in enumerate(band.tiles):
            row, column = divmod(index, columns)
            _place(sheet, tile, (column + 1) * across + 2 * _GAP, top + row * down, reader)
        top += height * down + _GAP
    if path is not None:
        with writing(path) as file:
            sheet.save(file)
    return sheet


def _write(pen: ImageDraw.ImageDraw, heading: Heading, left: int, top: int) -> None:
    pen.text((left, top), heading.title, _INK, ImageFont.load_default(20))
    pen.text((left, top + 28), heading.footnote, _FAINT, ImageFont.load_default(13))
    lines = textwrap.fill(shown(heading.text), 18, max_lines=6, placeholder="...")
    pen.multiline_text((left, top + 54), lines, _INK, ImageFont.load_default(15))


def _place(sheet: Image.Image, tile: Tile, left: int, top: int, reader: Reader) -> None:
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    pen.text((left, top + SIDE + 4), _fitted(tile.title, pen, font), _INK, font)
    below = top + SIDE + (20 if tile.title else 4)
    pen.text((left, below), _fitted(tile.caption, pen, font), _FAINT, font)
    picture = thumbnail(tile, reader)
    if picture is None:
        pen.rectangle((left, top, left + SIDE - 1, top + SIDE - 1), outline="#d1d9e0")
        pen.text((left + SIDE / 2, top + SIDE / 2), NO_PICTURE, _FAINT, font, "mm")
    else:
        sheet.paste(
            picture, (left + (SIDE - picture.width) // 2, top + (SIDE - picture.height) // 2)
        )


def thumbnail(tile: Tile, reader: Reader) -> Image.Image | None:
    """The tile's picture with its box drawn on it, or None if it cannot be read."""
    if tile.image is None:
        return None
    decoding = dataclasses.replace(reader.decoding, max_side=SIDE)
    try:
        pixels = dataclasses.replace(reader, decoding=decoding).read(tile.image)
    except ImageError:
        return None
    scale = SIDE / max(pixels.full_size)
    width, height = (max(1, round(side * scale)) for side in pixels.full_size)
    picture = pixels.image.resize((width, height), Image.Resampling.BICUBIC)
    if tile.box is not None:
        x, y, across, down = (value * scale for value in tile.box)
        corners = x, y, max(x, min(x + across, width - 1)), max(y, min(y + down, height - 1))
        pen = ImageDraw.Draw(picture)
        pen.rectangle(corners, outline=_PAPER, width=3)
        pen.rectangle(corners, outline=_MARK, width=2)
    return picture


def _fitted(
    text: str, pen: ImageDraw.ImageDraw, font: ImageFont.FreeTypeFont | ImageFont.ImageFont
) -> str:
    """The end of `text`, where names differ, as much of it as fits under a tile."""
    text = shown(text)
    endings = (text, *(f"...{text[-length:]}" for length in range(60, 0, -1)))
    return next(ending for ending in endings if pen.textlength(ending, font) <= SIDE)
