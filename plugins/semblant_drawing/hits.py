"""Hits as pictures: a contact sheet, or HTML for a notebook."""

import os
from collections.abc import Sequence

from PIL import Image

from semblant.images.reader import ImageLike
from semblant.scoring.examples import Example
from semblant.search.hits import Hit, Hits
from semblant.utils.errors import InputError
from semblant.utils.reports import html_page, shown
from semblant_drawing import notebook, sheets
from semblant_drawing.sheets import Band, Heading, Tile


def sheet(rankings: Sequence[Hits], path: str | os.PathLike[str] | None) -> Image.Image:
    if not rankings:
        raise InputError("there is no query to draw; search for something first")
    bands = [_band(hits) for hits in rankings]
    longest = max(len(hits) for hits in rankings)
    columns = 5 if len(rankings) == 1 and longest <= 20 else 10
    return sheets.draw(
        bands, max(1, min(columns, longest)), rankings[0].inquiry.like[0].reader, path
    )


def html(rankings: Sequence[Hits], notes: Sequence[str]) -> str:
    if not rankings:
        return html_page([], notes)
    return notebook.of_bands(list(map(_band, rankings)), rankings[0].inquiry.like[0].reader, notes)


def _band(hits: Hits) -> Band:
    """A query's examples, and its hits."""
    lead = [_lead(example, "query") for example in hits.inquiry.like]
    lead += [_lead(example, "unlike") for example in hits.inquiry.unlike]
    return Band(lead, [_tile(hit, hits._files.thumbnails.get(hit.id, hit.path)) for hit in hits])


def _tile(hit: Hit, picture: ImageLike | None) -> Tile:
    is_confirmed = hit.contains or hit.verdict == "source"
    mark = "contains it" if hit.contains else hit.verdict or ""
    title = f"{hit.rank}.  {shown(hit.distance)}  {mark}".rstrip()
    return Tile(picture, title, hit.id, hit.box, is_guess=not is_confirmed)


def _lead(example: Example, title: str) -> Tile | Heading:
    if example.text is not None:
        return Heading("Words", example.text, title)
    return Tile(
        example.preview if example.image is None else example.image,
        title,
        example.name,
        example.region,
    )
