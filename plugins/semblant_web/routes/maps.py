"""The collection or a study, laid out in the plane."""

import io
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query, Response
from pydantic import BaseModel, Field

import semblant
from semblant_web.errors import ConflictError
from semblant_web.exports import download
from semblant_web.jobs import Progress
from semblant_web.mapping import MapRequest
from semblant_web.pictures import Item
from semblant_web.services import Using

router = APIRouter(prefix="/maps", tags=["Maps"])


class Layout(BaseModel):
    numbers: list[int] = Field(description="-1 for a study's item that has no image.")
    x: list[float]
    y: list[float]
    names: dict[int, str] = Field(
        description="Of those with no image, by their place in the lists."
    )
    stress: float = Field(description="Kruskal's stress-1.")
    accuracy: float | None = Field(description="The share of a study's triplets that it obeys.")
    warnings: list[str]


class MapStatus(BaseModel):
    key: str
    progress: Progress | None = Field(description="Null once there is a layout or an error.")
    error: str | None
    layout: Layout | None


@router.get("/mappers")
def mappers(services: Using) -> list[str]:
    """The ways to lay items out."""
    return services.collection.registry.mappers.names()


@router.post("/items")
def items(services: Using, numbers: Annotated[list[int], Body(max_length=1000)]) -> list[Item]:
    """The items with some numbers, such as those in sight."""
    return list(services.pictures.items(numbers).values())


@router.post("")
def start(services: Using, asked: MapRequest) -> MapStatus:
    """Start to make a map, unless it is made already. Any other that is under way is given up."""
    return status(services, services.mapping.start(asked))


@router.get("/{key}")
def status(services: Using, key: str) -> MapStatus:
    """How far a map has come, or the map. The reply waits a moment for it."""
    (job := services.mapping.job(key)).wait()
    progress, found = job.progress, job.result
    layout = None if found is None else _layout(found)
    return MapStatus(key=key, progress=progress, error=job.error, layout=layout)


@router.get("/{key}/export", response_class=Response)
def export(
    services: Using, key: str, form: Annotated[Literal["csv", "png", "pdf"], Query(alias="format")]
) -> Response:
    """A map's coordinates or its figure, as `semblant map` gives them."""
    if (found := services.mapping.job(key).result) is None:
        raise ConflictError("that map is not finished; wait for it")
    file = io.BytesIO()
    if form == "csv":
        file.write(found.to_csv().encode("utf-8-sig", "surrogateescape"))
    else:
        found.plot().savefig(file, format=form, dpi=200)
    return download(file.getvalue(), f"{found.study or 'collection'}-map.{form}")


def _layout(found: semblant.Map) -> Layout:
    numbers = found.numbers.tolist()
    x, y = (found.points / (abs(found.points).max() or 1)).round(6).T.tolist()
    names = {place: semblant.shown(found.ids[place]) for place, n in enumerate(numbers) if n < 0}
    return Layout(
        numbers=numbers,
        x=x,
        y=y,
        names=names,
        stress=found.stress,
        accuracy=found.accuracy,
        warnings=[*map(semblant.shown, found.warnings)],
    )
