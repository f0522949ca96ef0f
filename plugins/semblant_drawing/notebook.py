"""Results as HTML, for a notebook. Pictures are inline, and every name is text."""

import base64
import io
from collections.abc import Sequence

from semblant import Reader
from semblant.utils.reports import html_of, html_page
from semblant_drawing import sheets
from semblant_drawing.sheets import Band, Heading, Tile

# Each picture is decoded on every display, and saved in the notebook.
_MAX_BANDS, _MAX_TILES = 10, 100
_BAND = "display:flex;flex-wrap:wrap;gap:8px;margin-bottom:12px"
_FIGURE = f"margin:0;padding:4px;width:{sheets.SIDE}px;font-size:12px;overflow-wrap:anywhere"
_FRAME = f"display:flex;align-items:center;justify-content:center;height:{sheets.SIDE}px"
_LEAD = ";background:rgba(128,128,128,.15)"


def notebook_html(
    bands: Sequence[Band], reader: Reader, notes: Sequence[str], noun: str = "hits"
) -> str:
    """The first few bands, with the notes below them. `noun` says what the tiles are."""
    drawn, rows, count = bands[:_MAX_BANDS], [], 0
    for band in drawn:
        most = _MAX_TILES // len(drawn)
        rows.append(band_html(Band(band.lead[:most], band.tiles[:most]), reader))
        count += min(most, len(band.tiles))
    if count < (total := sum(len(band.tiles) for band in bands)):
        notes = [*notes, f"The first {count} of {total:,} {noun}; rows() has all."]
    return html_page(rows, notes)


def band_html(band: Band, reader: Reader) -> str:
    """One band, with all its tiles."""
    figures = [_figure(lead, reader, _LEAD) for lead in band.lead]
    figures += [_figure(tile, reader) for tile in band.tiles]
    return f'<div style="{_BAND}">{"".join(figures)}</div>'


def _figure(tile: Tile | Heading, reader: Reader, style: str = "") -> str:
    if isinstance(tile, Heading):
        content, lines = html_of(tile.text, "q"), [tile.footnote]
    else:
        content, lines = _image(tile, reader), [tile.title, tile.caption]
    caption = "".join(html_of(line, "div") for line in lines)
    return (
        f'<figure style="{_FIGURE}{style}"><div style="{_FRAME}">{content}</div>'
        f"<figcaption>{caption}</figcaption></figure>"
    )


def _image(tile: Tile, reader: Reader) -> str:
    thumbnail = sheets.thumbnail(tile, reader)
    if thumbnail is None:
        return sheets.NO_PICTURE
    file = io.BytesIO()
    thumbnail.save(file, "JPEG", quality=85, subsampling=0)
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}">'
