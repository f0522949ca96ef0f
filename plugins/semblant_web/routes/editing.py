"""Adding and removing items, and setting their fields. No file is ever touched."""

from datetime import date, datetime
from typing import Annotated, Any, TypeAlias

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import (
    BaseModel,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    TypeAdapter,
)

import semblant
from semblant_web import keys
from semblant_web.browsing import GridFilter
from semblant_web.errors import NotFoundError
from semblant_web.pictures import Item, Version
from semblant_web.routes.uploads import FILE_AS_BODY
from semblant_web.site import Site, SiteDep

router = APIRouter(tags=["Edit"])


class Date(BaseModel, extra="forbid"):
    """JSON has no dates. A field that holds dates already also takes one as plain text."""

    moment: datetime | date = Field(alias="date")


Values: TypeAlias = dict[str, StrictBool | StrictInt | StrictFloat | str | list[str] | Date | None]


class Removed(BaseModel):
    removed: int


class Tagging(BaseModel):
    tag: str = Field(max_length=200)
    selection: str = Field(min_length=1, description="A key from `/api/selections`.")
    remove: bool = False


class Tagged(BaseModel):
    changed: int


@router.post("/tags")
def tag(site: SiteDep, asked: Tagging) -> Tagged:
    """Add a tag to a selection's items, or remove it from them. Their other tags stay."""
    entries = site.gallery.entries(site.numbers(GridFilter(selection=asked.selection)))
    change = site.collection.tags.remove if asked.remove else site.collection.tags.add
    return Tagged(changed=len(change(asked.tag, [semblant.Id(e.id) for e in entries]).changed))


@router.post("/items", status_code=201, openapi_extra=FILE_AS_BODY)
async def add(
    site: SiteDep,
    request: Request,
    item_id: Annotated[str, Query(alias="id")],
    fields: Annotated[str, Query(description="A JSON object, by name.")] = "{}",
) -> Item:
    """Add a picture under an id, or replace the one that has it. The body is the file itself."""
    try:
        values = TypeAdapter[Values](Values).validate_python(keys.parsed(fields))
    except ValueError as error:
        raise semblant.InputError(
            'the fields cannot be read; give a JSON object, such as {"price": 12.5}'
        ) from error
    data = await request.body()
    async with site.searching:
        return await run_in_threadpool(_added, site, item_id, data, values)


@router.delete("/items")
def remove(site: SiteDep, ids: Annotated[list[str], Query(alias="id")]) -> Removed:
    """Remove the items with these ids: all of them, or none."""
    _require(site, ids)
    return Removed(removed=site.collection.remove([*map(semblant.Id, ids)]).removed)


@router.delete("/items/{number}")
def remove_one(site: SiteDep, number: int, v: Version = "") -> Removed:
    """Remove the item with this number."""
    return remove(site, [site.pictures.entry(number, v).id])


@router.patch("/fields", status_code=204)
def set_fields(site: SiteDep, fields: dict[str, Values]) -> None:
    """Set fields, by id and then by name: all of them, or none. Null takes a value away."""
    _require(site, [*fields])
    site.collection.fields.set({item_id: _plain(own) for item_id, own in fields.items()})


def _added(site: Site, item_id: str, data: bytes, fields: Values) -> Item:
    report = site.collection.add({item_id: data}, fields={item_id: _plain(fields)})
    if not (report.added or report.updated):
        raise semblant.ImageError(f"cannot add {item_id}: {report.failed[0].reason}")
    [item] = site.pictures.items([item_id]).values()
    return item


def _require(site: Site, ids: list[str]) -> None:
    gallery = site.gallery
    if len(gallery.entries(ids)) < len(ids):
        unknown = next(item_id for item_id in ids if not gallery.entries([item_id]))
        raise NotFoundError(f"no item has the id {unknown!r}, so nothing was changed; check it")


def _plain(values: Values) -> dict[str, Any]:
    return {name: v.moment if isinstance(v, Date) else v for name, v in values.items()}
