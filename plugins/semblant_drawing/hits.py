"""Hits as pictures: a contact sheet, or HTML for a notebook."""

from PIL import Image

from semblant import Example, Hit, Hits, ImageLike, InputError, Rankings, Reader, shown
from semblant.utils.arguments import PathLike
from semblant.utils.reports import html_page
from semblant_drawing.notebook import notebook_html
from semblant_drawing.sheets import Band, Heading, Tile, draw_sheet


def sheet(found: Hits | Rankings, path: PathLike | None = None) -> Image.Image:
    """Each query beside its hits, as one picture, saved if `path` is given."""
    if not (rankings := [found] if isinstance(found, Hits) else found):
        raise InputError("there is no query to draw; search for something first")
    longest, reader = max(map(len, rankings)), _reader(rankings[0])
    columns = 5 if len(rankings) == 1 and longest <= 20 else 10
    return draw_sheet([*map(_band, rankings)], max(1, min(columns, longest)), reader, path)


def to_html(found: Hits | Rankings) -> str:
    """The same as HTML with inline pictures, as a notebook shows it."""
    if not (rankings := [found] if isinstance(found, Hits) else found):
        return html_page([], found.notes())
    return notebook_html([*map(_band, rankings)], _reader(rankings[0]), found.notes())


def _reader(hits: Hits) -> Reader:
    return (hits.inquiry.like or hits.inquiry.terms)[0].reader


def _band(hits: Hits) -> Band:
    """A query's examples, and its hits."""
    lead = [_lead(example, "query") for example in (*hits.inquiry.like, *hits.inquiry.terms)]
    lead += [_lead(example, "unlike") for example in hits.inquiry.unlike]
    return Band(lead, [_tile(hit, hits.thumbnail(hit)) for hit in hits])


def _tile(hit: Hit, picture: ImageLike | None) -> Tile:
    is_confirmed = hit.contains or hit.verdict == "source"
    mark = "contains it" if hit.contains else hit.verdict or ""
    title = f"{hit.rank}.  {shown(hit.distance)}  {mark}".rstrip()
    box = None if hit.box in hit.boxes else hit.box
    return Tile(picture, title, hit.id, box, is_guess=not is_confirmed, marks=hit.boxes)


def _lead(example: Example, title: str) -> Tile | Heading:
    if example.text is not None:
        return Heading("Words", example.text, title)
    return Tile(
        example.preview if example.image is None else example.image,
        title,
        example.name,
        example.region,
    )
