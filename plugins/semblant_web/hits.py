"""A query and its hits as the JSON routes have them, and the way from one to the other."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from pydantic import BaseModel, Field

import semblant
from semblant_web.browsing import Filter
from semblant_web.pictures import Item
from semblant_web.services import Services

Pixel = Annotated[int, Field(ge=0, lt=2**31)]
Box = Annotated[
    tuple[Pixel, Pixel, Pixel, Pixel],
    Field(description="x, y, width and height, in pixels of the upright, full-size image."),
]
Polygon = Annotated[
    list[tuple[float, float]], Field(description="In shares of the picture's width and height.")
]

_MOST_EXAMPLES = 50


class Example(BaseModel):
    image: int | str = Field(description="An item's number, or an upload's key.")
    region: Box | None = None


class Query(Filter):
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
    sources: bool = Field(
        default=False,
        description="Put first what `trace` finds, however large the collection is: for one whole "
        "upload in any view, and for one region in the default search.",
    )
    explain: bool = Field(default=False, description="Give each view's share in each hit.")

    @property
    def traced(self) -> str | None:
        """The key of the whole upload whose sources are asked for."""
        if (example := self._to_trace) and isinstance(example.image, str) and not example.region:
            return example.image
        return None

    @property
    def traces_a_region(self) -> bool:
        choices = self.view, self.criterion, self.fusion, self.feedback, self.reranker
        return bool((example := self._to_trace) and example.region and not any(choices))

    @property
    def _to_trace(self) -> Example | None:
        is_one = len(self.like) == 1 and not (self.unlike or self.text)
        return self.like[0] if self.sources and is_one else None


class Overlap(BaseModel):
    """What a traced picture and an item have in common."""

    in_query: Polygon
    in_item: Polygon
    mirrored: bool
    aligned: str = Field(description="Where the query is, drawn as it lies in the item.")


class Hit(BaseModel):
    item: Item
    distance: float | None = Field(description="Null only for what `sources` alone has found.")
    box: Box | None
    contains: bool | None = Field(description="Whether it very likely holds that very part.")
    verdict: Literal["source", "related"] | None = Field(description="As `trace` gives it.")
    overlap: Overlap | None = Field(default=None, description="Given with `sources`.")
    shares: dict[str, float] | None = Field(default=None, description="Given with `explain`.")


class Hits(BaseModel):
    hits: list[Hit]
    found: bool | None = Field(description="Whether any hit is likely to contain the part.")
    sources: int | None = Field(default=None, description="How many, if they were looked for.")
    caveats: list[str] = Field(default=[], description="Sentences on what was not searched.")


def trace(services: Services, key: str, asked: Filter) -> Hits:
    """An upload's sources, and then the items that are related to it."""
    data = services.uploads.get(key).data
    matches = services.collection.trace(data, within=asked.within, where=asked.expression)
    items = services.pictures.items(match.id for match in matches)
    shown = [
        Hit(
            item=items[match.id],
            distance=None,
            box=None,
            contains=None,
            verdict=match.verdict,
            overlap=_overlap(key, items[match.id], match.placement),
        )
        for match in matches
        if match.id in items
    ]
    sources = sum(hit.verdict == "source" for hit in shown)
    return Hits(hits=shown, found=None, sources=sources, caveats=matches.caveats)


def search(services: Services, query: Query, *, trace: bool | None) -> Hits:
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
        within=query.within,
        where=query.expression,
        trace=trace,
        explain=query.explain,
    )
    items = services.pictures.items(hit.id for hit in hits)
    shown = [
        Hit(
            item=items[hit.id],
            distance=hit.distance,
            box=hit.box,
            contains=hit.contains,
            verdict=hit.verdict,
            shares={name: view.share for name, view in hit.views.items()} if hit.views else None,
        )
        for hit in hits
        if hit.id in items
    ]
    return Hits(hits=shown, found=hits.found, caveats=hits.caveats)


def led_by(traced: Hits, alike: Hits, k: int) -> Hits:
    """A trace's matches, each with what the search says of it, and then the other hits."""
    rest = {hit.item.number: hit for hit in alike.hits}
    first = [
        rest.pop(match.item.number, match).model_copy(
            update={"verdict": match.verdict, "overlap": match.overlap}
        )
        for match in traced.hits
    ]
    return Hits(
        hits=[*first, *rest.values()][:k],
        found=True if traced.sources and alike.found is not None else alike.found,
        sources=traced.sources,
        caveats=traced.caveats + alike.caveats,
    )


def _overlap(key: str, item: Item, placement: semblant.Placement) -> Overlap:
    width, height = item.size or (1, 1)
    homography = placement.homography.ravel().tolist()
    parameters = urlencode({"ratio": width / height, "homography": homography}, doseq=True)
    return Overlap(
        in_query=placement.in_query.round(4).tolist(),
        in_item=placement.in_item.round(4).tolist(),
        mirrored=placement.mirrored,
        aligned=f"/api/uploads/{key}/aligned?{parameters}",
    )


def _image(services: Services, image: int | str) -> semblant.Id | bytes:
    if isinstance(image, str):
        return services.uploads.get(image).data
    return semblant.Id(services.pictures.entry(image).id)
