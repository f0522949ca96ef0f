"""Browsing the collection."""

import contextlib
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

import semblant
from semblant_web.pictures import Item, Jpeg, Size, lasting
from semblant_web.services import Using

router = APIRouter(tags=["Browse"])


class View(BaseModel):
    name: str
    origin: str
    criteria: list[str] = Field(description="Those that work on it.")
    text: bool = Field(description="Whether it can be searched by words.")
    default: bool = Field(description="Whether a search that names no view uses it.")
    parts: bool = Field(description="The same, in a search for a part.")


class Stage(BaseModel):
    name: str
    needs_scale: bool = Field(description="If so, it does not work in a default search for a part.")


class Overview(BaseModel):
    name: str
    images: int
    views: list[View]
    stages: dict[str, list[Stage]] = Field(description="By kind: fusion, feedback and reranker.")
    max_upload: int = Field(description="In bytes.")


class Page(BaseModel):
    total: int
    items: list[Item]


@router.get("/collection")
def overview(services: Using) -> Overview:
    """The collection's size, and the views that can be searched."""
    info, store = services.collection.info(), services.collection.path
    folder = store and (store.parent if store.name == ".semblant" else store)
    return Overview(
        name=semblant.shown(folder.name if folder else "memory"),
        images=info.images,
        views=[View(**view) for view in info.views if view["images"] and not view["problem"]],
        stages=_stages(services.collection.registry),
        max_upload=services.max_upload,
    )


@router.get("/items")
def page(
    services: Using,
    start: Annotated[int, Query(ge=0)] = 0,
    count: Annotated[int, Query(ge=0, le=1000)] = 200,
    containing: str = "",
) -> Page:
    """Some of the items, in the order that they were added, or of those whose id has some text."""
    numbers = services.collection.gallery.numbers(containing)
    items = services.pictures.items(numbers[start : start + count])
    return Page(total=len(numbers), items=list(items.values()))


@router.get("/items/{number}")
def item(services: Using, number: int) -> Item:
    """One item."""
    return services.pictures.require(number)[1]


@router.get("/items/{number}/picture", response_class=Jpeg)
def picture(services: Using, number: int, size: Size = "small") -> Jpeg:
    """An item's picture, upright and in sRGB."""
    return lasting(services.pictures.jpeg(number, size))


def _stages(registry: semblant.Registry) -> dict[str, list[Stage]]:
    """Those that a menu can offer: they load, and need no setting."""
    found: dict[str, list[Stage]] = {}
    for catalogue in (registry.fusions, registry.feedback, registry.rerankers):
        found[catalogue.kind] = []
        for name in catalogue.names():
            with contextlib.suppress(semblant.SemblantError):
                needs_scale = getattr(catalogue.build(name), "needs_scale", False)
                found[catalogue.kind].append(Stage(name=name, needs_scale=needs_scale))
    return found
