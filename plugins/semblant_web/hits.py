"""A query and its hits as the JSON routes have them, and the way from one to the other."""

import dataclasses
import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlencode

from pydantic import BaseModel, Field, FiniteFloat, model_validator

import semblant
from semblant_web.browsing import Filter
from semblant_web.errors import MalformedError, NotFoundError
from semblant_web.pictures import Item
from semblant_web.site import Site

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
    image: int | str | None = Field(
        default=None, description="An item's number, or an upload's key."
    )
    id: str | None = Field(default=None, description="An item's id, in place of `image`.")
    version: str = Field(default="", description="The item's. It is refused if that has changed.")
    region: Box | None = None

    @model_validator(mode="after")
    def _names_one_picture(self) -> Self:
        if (self.image is None) == (self.id is None):
            raise ValueError("an example has either `image` or `id`; give just one")
        if self.version and isinstance(self.image, str):
            raise ValueError("an upload has no `version`; leave that out")
        return self


class SearchOptions(Filter):
    text: str | None = Field(default=None, max_length=500)
    unlike_text: str | None = Field(default=None, max_length=500)
    ocr: str | None = Field(default=None, max_length=500, description="Words in the pictures.")
    varied: bool = Field(default=False, description="Move repeats of a better hit back.")
    part: bool = Field(default=False, description="It is a part of the pictures sought.")
    view: str | None = None
    criterion: str | None = Field(default=None, max_length=200)
    fusion: str | None = Field(default=None, max_length=200)
    feedback: str | None = Field(default=None, max_length=200)
    reranker: str | None = Field(default=None, max_length=200, description='A spec, or "none".')
    k: int = Field(default=40, ge=1, le=1000)
    offset: int = Field(default=0, ge=0, description="How many hits to pass over first.")
    max_distance: FiniteFloat | None = Field(
        default=None, description="What `sources` finds is given whatever its distance."
    )
    fields: list[str] = Field(default=[], description="Those that each hit is to show.")
    sources: bool = Field(
        default=False,
        description="Put first what `trace` finds, however large the collection is: for a first "
        "example that is a whole upload, in any view, or a region, in the default search.",
    )
    explain: bool = Field(default=False, description="Give each view's share in each hit.")


class Query(SearchOptions):
    like: list[Example] = Field(default=[], max_length=_MOST_EXAMPLES)
    unlike: list[Example] = Field(default=[], max_length=_MOST_EXAMPLES)

    def check(self) -> None:
        """Refuse keys that are wrong only together."""
        if not (self.like or self.text or self.ocr):
            raise semblant.InputError("there is nothing to search for; give a picture or words")
        if self.sources and not (self.traced or self.traces_a_region):
            raise MalformedError(
                "`sources` is for one whole file, or for one region with no view or stage chosen; "
                "leave it out"
            )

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
    def unrefined(self) -> Self:
        """With its first example alone."""
        cleared = {"unlike": [], "text": "", "unlike_text": "", "offset": 0}
        return self.model_copy(update={"like": self.like[:1], **cleared})

    @property
    def _to_trace(self) -> Example | None:
        return self.like[0] if self.sources and self.like and not self.ocr else None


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
    located: bool = Field(default=False, description="Whether its box is that of a like object.")
    words: list[Box] = Field(default=[], description="Where the words of `ocr` are.")
    verdict: Literal["source", "related"] | None = Field(description="As `trace` gives it.")
    overlap: Overlap | None = Field(default=None, description="Given with `sources`.")
    shares: dict[str, float] | None = Field(default=None, description="Given with `explain`.")
    fields: dict[str, Any] | None = Field(default=None, description="Those that were asked for.")


class Hits(BaseModel):
    hits: list[Hit]
    indexed: int = Field(description="How many pictures the collection had for this search.")
    found: bool | None = Field(description="Whether any hit is likely to contain the part.")
    sources: int | None = Field(default=None, description="How many, if they were looked for.")
    caveats: list[str] = Field(default=[], description="Sentences on what was not searched.")


def trace(site: Site, key: str, asked: SearchOptions) -> Hits:
    """An upload's sources, and then the items that are related to it."""
    data, indexed = _upload(site, key), len(site.collection)
    matches = site.collection.trace(data, within=asked.within, where=asked.expression)
    items = site.pictures.items(match.id for match in matches)
    fields = _fields(site, [*items], asked.fields)
    shown = [
        Hit(
            item=items[match.id],
            distance=None,
            box=None,
            contains=None,
            verdict=match.verdict,
            overlap=_overlap(key, items[match.id], match.placement),
            fields=fields.get(match.id),
        )
        for match in matches
        if match.id in items
    ]
    sources = sum(hit.verdict == "source" for hit in shown)
    return Hits(hits=shown, indexed=indexed, found=None, sources=sources, caveats=matches.caveats)


def search(site: Site, query: Query, *, trace: bool | None) -> Hits:
    regions = [example.region for example in query.like]
    part, indexed = query.part or any(regions), len(site.collection)
    images = [_image(site, example) for example in query.like]
    asked: dict[str, Any] = {
        "region": regions,
        "unlike": [_image(site, example) for example in query.unlike],
        "unlike_region": [example.region for example in query.unlike],
        "text": query.text or None,
        "unlike_text": query.unlike_text or None,
        **({"ocr": query.ocr} if query.ocr else {}),
    }
    stages: dict[str, Any] = {
        "part": part,
        "locate": part or bool(query.ocr),
        "views": query.view or (),
        "criterion": query.criterion,
        "fusion": query.fusion,
        "feedback": query.feedback,
        "rerankers": query.reranker,
        "trace": trace,
    }
    if query.varied:
        # Added to the plan, as a re-ranker that is named takes the place of the default stages.
        plan = site.collection.plan(images, **asked, **stages, k=query.k, offset=query.offset)
        fusion, rerankers = plan.fusion or "saturating", (*plan.rerankers, "diverse")
        plan = dataclasses.replace(plan, fusion=fusion, rerankers=rerankers)
        stages = {"pipeline": plan, "locate": stages["locate"]}
    hits = site.collection.search(
        images,
        **asked,
        **stages,
        k=query.k,
        offset=query.offset,
        max_distance=query.max_distance,
        fields=query.fields,
        within=query.within,
        where=query.expression,
        explain=query.explain,
    )
    rerankers = hits.pipeline.rerankers if hits.pipeline else ()
    is_by_objects = any(spec.startswith("objects(") for spec in rerankers)
    items = site.pictures.items(hit.id for hit in hits)
    fields = _fields(site, [*items], query.fields)
    shown = [
        Hit(
            item=items[hit.id],
            distance=hit.distance,
            box=hit.box if part else None,
            words=[*hit.boxes] if query.ocr else [],
            contains=hit.contains,
            located=is_by_objects and hit.box is not None,
            verdict=hit.verdict,
            shares={name: view.share for name, view in hit.views.items()} if hit.views else None,
            fields=fields.get(hit.id),
        )
        for hit in hits
        if hit.id in items
    ]
    return Hits(hits=shown, indexed=indexed, found=hits.found, caveats=hits.caveats)


def led_by(traced: Hits, alike: Hits, page: slice, without: list[Example]) -> Hits:
    """A trace's matches, each with what the search says of it, and then the other hits."""
    rest = {hit.item.number: hit for hit in alike.hits}
    marked = {example.image if example.id is None else example.id for example in without}
    first = [
        rest.pop(match.item.number, match).model_copy(
            update={"verdict": match.verdict, "overlap": match.overlap}
            | ({"box": match.box, "contains": match.contains} if match.box else {})
        )
        for match in traced.hits
        if match.verdict and not {match.item.number, match.item.id} & marked
    ]
    sources = sum(hit.verdict == "source" for hit in first)
    return Hits(
        hits=[*first, *rest.values()][page],
        indexed=traced.indexed,
        found=True if sources and alike.found is not None else alike.found,
        sources=None if traced.sources is None else sources,
        caveats=[*dict.fromkeys(traced.caveats + alike.caveats)],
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


def _upload(site: Site, key: str) -> bytes:
    if not re.fullmatch(r"u[\da-f]{20}", key):
        raise NotFoundError(f"{key!r} is no upload's key; give an item's id as `id`")
    return site.uploads.get(key)[0]


def _image(site: Site, example: Example) -> semblant.Id | bytes:
    if isinstance(example.image, str):
        return _upload(site, example.image)
    key = example.id or "" if example.image is None else example.image
    return semblant.Id(site.pictures.entry(key, example.version).id)


def _fields(site: Site, ids: list[str], names: list[str]) -> dict[str, dict[str, Any]]:
    """By id, written as in an item's details."""
    if not (ids and names):
        return {}
    rows = site.collection.items([*map(semblant.Id, ids)], fields=names).to_json()
    return {row["id"]: {name: row.get(name) for name in names} for row in rows}
