"""Browsing the items."""

import itertools
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

import semblant
from semblant.utils import parts
from semblant_web import archives, exports
from semblant_web.browsing import MOST_SELECTED, GridFilter
from semblant_web.errors import NotFoundError
from semblant_web.pictures import Item, Jpeg, Size, Version
from semblant_web.site import SiteDep

router = APIRouter(tags=["Browse"])

_MOST_ZIPPED = 10_000


class Paging(GridFilter):
    start: int = Field(default=0, ge=0)
    count: int = Field(default=200, ge=0, le=1000)


class Page(BaseModel):
    total: int
    items: list[Item]


class Exporting(GridFilter):
    format: exports.Format = "csv"


class Zipping(GridFilter):
    dataset: str = Field(default="", description="A format of `dataset export`, to add the labels.")


class Details(BaseModel):
    path: str | None = Field(description="It may go on inside an archive, or be a URL.")
    original: str | None = Field(description="Where its file is, unless that is away or changed.")
    fields: dict[str, Any] = Field(description="Those that it has.")
    place: dict[str, float] = Field(description="The `time` of a frame, or the `page`.")
    container: str | None = Field(description="Where the video or document is, if at hand.")


class Chosen(BaseModel):
    items: list[int] = Field(max_length=MOST_SELECTED, description="Their numbers.")


class Selection(BaseModel):
    key: str
    total: int


@router.get("/items")
def page(site: SiteDep, asked: Annotated[Paging, Query()]) -> Page:
    """Some of the items that a filter leaves, in the order that they were added."""
    numbers = site.numbers(asked)
    items = site.pictures.items(numbers[asked.start : asked.start + asked.count])
    return Page(total=len(numbers), items=list(items.values()))


@router.get("/items/export", response_class=Response)
def export_items(site: SiteDep, asked: Annotated[Exporting, Query()]) -> Response:
    """All the items that a filter leaves, as a list to download, with their paths and fields."""
    entries = site.gallery.entries(site.numbers(asked))
    rows: dict[str, exports.Row] = {entry.id: {} for entry in entries}
    return exports.listed(site.collection, rows, asked.format, "pictures")


@router.get("/items/numbers")
def numbers(site: SiteDep, asked: Annotated[GridFilter, Query()]) -> list[int]:
    """The numbers of all the items that a filter leaves."""
    return site.numbers(asked)


@router.get("/items/zip", response_class=StreamingResponse)
def zip_items(site: SiteDep, asked: Annotated[Zipping, Query()]) -> StreamingResponse:
    """The files of the items that a filter leaves, 10,000 at most. `notes.txt` names any left out."""
    if not 0 < len(chosen := site.numbers(asked)) <= _MOST_ZIPPED:
        raise semblant.InputError(
            f"a zip holds 1 to {_MOST_ZIPPED:,} pictures, and these are {len(chosen):,}; "
            "choose others, or use `semblant list --copy-to`"
        )
    entries = site.gallery.entries(chosen)
    chunks = archives.zipped(
        archives.dataset(site.collection, [entry.id for entry in entries], asked.dataset)
        if asked.dataset
        else archives.originals(site.gallery, entries)
    )
    first = next(chunks)  # While a refusal can still be the reply.
    headers = exports.attachment(f"{asked.dataset or 'pictures'}.zip")
    return StreamingResponse(itertools.chain([first], chunks), headers=headers)


@router.post("/items/lookup")
def look_up(site: SiteDep, numbers: Annotated[list[int], Body(max_length=1000)]) -> list[Item]:
    """Those of the items with some numbers that the collection still has."""
    return list(site.pictures.items(numbers).values())


@router.get("/items/{number}")
def item(site: SiteDep, number: int, v: Version = "") -> Item:
    """One item."""
    return Item.of(site.pictures.entry(number, v))


@router.get("/items/{number}/details")
def details(site: SiteDep, number: int, v: Version = "") -> Details:
    """An item's file and fields."""
    entry = site.pictures.entry(number, v)
    [fields] = site.collection.items(semblant.Id(entry.id)).to_json()
    is_at_hand = site.gallery.has_original(entry)
    place, version = parts.place(entry.address), Item.of(entry).version
    return Details(
        path=fields["path"] and semblant.shown(fields["path"]),
        original=f"/api/items/{number}/original?v={version}" if is_at_hand else None,
        fields={
            k: v for k, v in fields.items() if k not in ("id", "path", *place) and v is not None
        },
        place=place,
        container=f"/api/items/{number}/container?v={version}" if place and is_at_hand else None,
    )


@router.get("/items/{number}/picture", response_class=Jpeg)
def picture(site: SiteDep, number: int, size: Size = "small", v: Version = "") -> Jpeg:
    """An item's picture, upright and in sRGB."""
    jpeg = site.pictures.jpeg(number, size, v)
    # A preview that stands in for a file must not be kept in its place.
    is_final = v and (size == "small" or site.gallery.has_original(number))
    return Jpeg.lasting(jpeg) if is_final else Jpeg(jpeg)


@router.get("/items/{number}/original", response_class=Response)
def original(site: SiteDep, number: int, v: Version = "") -> Response:
    """An item's file, byte for byte as it was indexed."""
    entry = site.pictures.entry(number, v)
    try:
        data = site.gallery.original(entry)
    except semblant.ImageError as error:
        raise NotFoundError(
            f"its file has changed or is away, so {entry.id} cannot be given as it was indexed; "
            "bring it back, or run `semblant index`"
        ) from error
    return exports.download(data, site.gallery.file_name(entry))


@router.post("/selections", status_code=201)
def select(site: SiteDep, chosen: Chosen) -> Selection:
    """Keep a set of items in memory for a while, to browse, export or study."""
    numbers = list(dict.fromkeys(chosen.items))
    key = site.selections.add(numbers, repr(numbers).encode(), 16)
    return Selection(key=key, total=len(numbers))
