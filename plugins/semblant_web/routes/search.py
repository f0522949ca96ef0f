"""Searching, by items, dropped pictures and words."""

from typing import Annotated, Literal

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

import semblant
from semblant_web.pictures import SIDES, Item, Jpeg, Size, encoded, lasting
from semblant_web.services import Services, Using
from semblant_web.uploads import Upload

router = APIRouter(tags=["Search"])

Pixel = Annotated[int, Field(ge=0, lt=2**31)]
Box = Annotated[
    tuple[Pixel, Pixel, Pixel, Pixel],
    Field(description="x, y, width and height, in pixels of the upright, full-size image."),
]

_MOST_EXAMPLES = 50
_RAW_BODY = {"required": True, "content": {"image/*": {"schema": {"format": "binary"}}}}


class Example(BaseModel):
    image: int | str = Field(description="An item's number, or an upload's key.")
    region: Box | None = None


class Query(BaseModel):
    like: list[Example] = Field(default=[], max_length=_MOST_EXAMPLES)
    unlike: list[Example] = Field(default=[], max_length=_MOST_EXAMPLES)
    text: str | None = Field(default=None, max_length=500)
    part: bool = Field(default=False, description="It is a part of the pictures sought.")
    view: str | None = None
    criterion: str | None = Field(default=None, max_length=200)
    fusion: str | None = Field(default=None, max_length=200)
    feedback: str | None = Field(default=None, max_length=200)
    reranker: str | None = Field(default=None, max_length=200, description='A spec, or "none".')
    k: int = Field(default=40, ge=1, le=1000)


class Hit(BaseModel):
    item: Item
    distance: float
    box: Box | None
    contains: bool | None = Field(description="Whether it very likely holds that very part.")
    verdict: Literal["source", "related"] | None = Field(description="As `trace` gives it.")


class Hits(BaseModel):
    hits: list[Hit]
    found: bool | None = Field(description="Whether any hit is likely to contain the part.")


class Uploaded(BaseModel):
    key: str
    size: tuple[int, int]
    picture: str


@router.post("/search")
async def search(services: Using, query: Query) -> Hits:
    """The closest items. If the query is a part or has a region, each hit says where it is."""
    if not (query.like or query.text):
        raise semblant.InputError("there is nothing to search for; give a picture or words")
    async with services.searching:
        return await run_in_threadpool(_hits, services, query)


@router.post("/uploads", status_code=201, openapi_extra={"requestBody": _RAW_BODY})
async def upload(services: Using, request: Request) -> Uploaded:
    """Keep a picture in memory for a while, to search with. The body is the file itself."""
    data = await request.body()
    try:
        pixels = await run_in_threadpool(services.collection.gallery.picture, data, SIDES["small"])
    except semblant.ImageError as error:
        # Its cause is the same message without a name, which an upload does not have.
        raise semblant.ImageError(f"cannot search by that: {error.__cause__}") from error
    return uploaded(services, services.uploads.add(Upload(data, pixels.full_size)))


@router.get("/uploads/{key}")
def uploaded(services: Using, key: str) -> Uploaded:
    """An upload, if the server still has it."""
    size = services.uploads.get(key).size
    return Uploaded(key=key, size=size, picture=f"/api/uploads/{key}/picture")


@router.get("/uploads/{key}/picture", response_class=Jpeg)
def uploaded_picture(services: Using, key: str, size: Size = "small") -> Jpeg:
    """An upload as the collection reads it, which a browser may not be able to."""
    data = services.uploads.get(key).data
    return lasting(encoded(services.collection.gallery.picture(data, SIDES[size])))


def _hits(services: Services, query: Query) -> Hits:
    regions = [example.region for example in query.like]
    part = query.part or any(regions)
    hits = services.collection.search(
        [_image(services, example.image) for example in query.like],
        region=regions,
        part=part,
        locate=part,
        unlike=[_image(services, example.image) for example in query.unlike],
        unlike_region=[example.region for example in query.unlike],
        text=query.text or None,
        views=query.view or (),
        criterion=query.criterion,
        fusion=query.fusion,
        feedback=query.feedback,
        rerankers=query.reranker,
        k=query.k,
    )
    items = services.pictures.items(hit.id for hit in hits)
    shown = [
        Hit(
            item=items[hit.id],
            distance=hit.distance,
            box=hit.box,
            contains=hit.contains,
            verdict=hit.verdict,
        )
        for hit in hits
        if hit.id in items
    ]
    return Hits(hits=shown, found=hits.found)


def _image(services: Services, image: int | str) -> semblant.Id | bytes:
    if isinstance(image, str):
        return services.uploads.get(image).data
    return semblant.Id(services.pictures.require(image)[0])
