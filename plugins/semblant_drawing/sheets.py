"""Contact sheets: bands of captioned thumbnails."""

import dataclasses
import itertools
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from semblant import Box, ImageLike, Preview, Reader
from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant.utils.errors import ImageError, InputError
from semblant.utils.files import writing
from semblant.utils.reports import shown

MAX_TILES = 2000
SIDE = 168
NO_PICTURE = "no picture at hand"
_GAP, _CAPTION = 12, 36
_PAPER, _PANEL, _INK, _FAINT, _MARK = "white", "#eceff3", "#1b1f24", "#59636e", "#ff2d55"
_GUESS, _DASH = "#ffb000", 5


@dataclass(frozen=True)
class Tile:
    image: ImageLike | None
    title: str
    caption: str
    box: Box | None = None
    outline: Array | None = None
    """A polygon, in shares of the picture's width and height."""
    is_guess: bool = False
    """Whether its box or outline is unconfirmed, and so drawn in dashes."""
    marks: Sequence[Box] = ()
    """Small things, such as words, whose frames go around them."""


@dataclass(frozen=True)
class Heading:
    """Words in place of a picture."""

    title: str
    text: str
    footnote: str


@dataclass(frozen=True)
class Band:
    """A row of the sheet: some tiles, and in a column on their left the `lead`, such as a query."""

    lead: Sequence[Tile | Heading]
    tiles: Sequence[Tile]


def draw_sheet(
    bands: Sequence[Band],
    columns: int,
    reader: Reader,
    path: PathLike | None,
    side: int = SIDE,
) -> Image.Image:
    """The bands as one picture, saved if `path` is given. `side` is that of a tile, in pixels."""
    count = sum(len(band.lead) + len(band.tiles) for band in bands)
    if count > MAX_TILES:
        raise InputError(f"a sheet holds {MAX_TILES:,} pictures, not {count:,}; ask for fewer")
    across, down = side + _GAP, side + _CAPTION + _GAP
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
                _place(sheet, lead, _GAP, top + row * down, reader, side)
        for index, tile in enumerate(band.tiles):
            row, column = divmod(index, columns)
            _place(sheet, tile, (column + 1) * across + 2 * _GAP, top + row * down, reader, side)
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


def _place(sheet: Image.Image, tile: Tile, left: int, top: int, reader: Reader, side: int) -> None:
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    pen.text((left, top + side + 4), _fitted(tile.title, font, side), _INK, font)
    below = top + side + (20 if tile.title else 4)
    pen.text((left, below), _fitted(tile.caption, font, side), _FAINT, font)
    picture = thumbnail(tile, reader, side)
    if picture is None:
        pen.rectangle((left, top, left + side - 1, top + side - 1), outline="#d1d9e0")
        pen.text((left + side / 2, top + side / 2), NO_PICTURE, _FAINT, font, "mm")
    else:
        sheet.paste(
            picture, (left + (side - picture.width) // 2, top + (side - picture.height) // 2)
        )


def thumbnail(tile: Tile, reader: Reader, side: int = SIDE) -> Image.Image | None:
    """The tile's picture with its box or outline drawn on it, or None if it cannot be read."""
    if tile.image is None:
        return None
    decoding = dataclasses.replace(reader.decoding, max_side=side)
    try:
        pixels = dataclasses.replace(reader, decoding=decoding).read(tile.image)
    except ImageError:
        return None
    full_size = tile.image.full_size if isinstance(tile.image, Preview) else pixels.full_size
    scale = side / max(full_size)
    width, height = (max(1, round(side * scale)) for side in full_size)
    picture = pixels.image.resize((width, height), Image.Resampling.BICUBIC)
    outline = tile.outline
    if outline is None and tile.box is not None:
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        outline = (tile.box[:2] + corners * tile.box[2:]) / full_size
    if outline is not None:
        points = (outline * picture.size).clip(1, np.subtract(picture.size, 2).clip(1))
        _outline(ImageDraw.Draw(picture), points, is_guess=tile.is_guess)
    for x, y, width, height in tile.marks:
        frame = np.array([x, y, x + width, y + height]) * scale + (-3, -3, 2, 2)
        ImageDraw.Draw(picture).rectangle(frame.round().tolist(), outline=_MARK, width=2)
    return picture


def _outline(pen: ImageDraw.ImageDraw, points: Array, *, is_guess: bool) -> None:
    """Each colour lies on a contrasting line, so that it shows on any picture."""
    closed = [*map(tuple, points.tolist()), *map(tuple, points[:2].tolist())]
    pen.line(closed, _INK if is_guess else _PAPER, 2 if is_guess else 4, "curve")
    if not is_guess:
        pen.line(closed, _MARK, 2, "curve")
        return
    for start, end in itertools.pairwise(closed[:-1]):
        stops = np.linspace(start, end, 2 * math.ceil(math.dist(start, end) / _DASH / 2))
        for dash in stops.reshape(-1, 4).tolist():
            pen.line(dash, _GUESS, 2)


def _fitted(text: str, font: ImageFont.FreeTypeFont | ImageFont.ImageFont, side: int) -> str:
    """The end of `text`, where names differ, as much of it as fits under a tile."""
    text = shown(text)
    endings = (text, *(f"...{text[-length:]}" for length in range(60, 0, -1)))
    return next(ending for ending in endings if font.getlength(ending) <= side)
