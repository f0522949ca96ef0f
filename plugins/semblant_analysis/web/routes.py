"""The collection or a study, laid out in the plane."""

import io
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

import semblant
from semblant_analysis.web.mapping import MapRequest, Maps
from semblant_web import JobStatus, SiteDep, download, service

router = APIRouter(prefix="/maps", tags=["Maps"])
MapsDep = Annotated[Maps, service(Maps)]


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


class MapStatus(JobStatus):
    key: str
    layout: Layout | None


class LegendEntry(BaseModel):
    name: str
    colour: str | None = Field(description="Null for the items that have no value.")
    numbers: list[int]


class Colours(BaseModel):
    colours: list[str | None] = Field(description="In the order of the layout.")
    legend: list[LegendEntry]


@router.get("/mappers")
def mappers(site: SiteDep) -> list[str]:
    """The ways to lay items out."""
    return site.collection.registry.mappers.names()


@router.post("")
def start(maps: MapsDep, asked: MapRequest) -> MapStatus:
    """Start to make a map, unless it is made already. Any other that is under way is given up."""
    return status(maps, maps.start(asked))


@router.get("/{key}")
def status(maps: MapsDep, key: str) -> MapStatus:
    """How far a map has come, or the map. The reply waits a moment for it."""
    so_far = (job := maps.job(key)).status()
    layout = None if job.result is None else _layout(job.result)
    return MapStatus(**dict(so_far), key=key, layout=layout)


@router.get("/{key}/colours")
def colours(maps: MapsDep, key: str, colour_by: str) -> Colours:
    """A map's colours by `folder`, `label` or a field, as that is now."""
    found = maps.finished(key, colour_by)
    assert found.colouring
    legend = [
        LegendEntry(name=semblant.shown(name), colour=colour, numbers=found.numbers[own].tolist())
        for name, colour, own in found.colouring.legend
    ]
    return Colours(colours=found.colouring.colours, legend=legend)


@router.get("/{key}/export", response_class=Response)
def export(
    maps: MapsDep,
    key: str,
    form: Annotated[Literal["csv", "png", "pdf"], Query(alias="format")],
    colour_by: str | None = None,
) -> Response:
    """A map's coordinates or its figure, as `semblant map` gives them."""
    found = maps.finished(key, colour_by)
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
