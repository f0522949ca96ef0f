import math
from typing import Annotated

from fastapi import APIRouter, Query

from semblant_web import GridFilter, Item, SiteDep

router = APIRouter()


@router.get("/example-page")
def smallest(
    site: SiteDep, selection: str = "", count: Annotated[int, Query(ge=1)] = 48
) -> list[Item]:
    """The pictures with the fewest pixels, of the collection or of a selection."""
    entries = site.gallery.entries(site.numbers(GridFilter(selection=selection)))
    pixels = {entry: math.prod(entry.size) for entry in entries if entry.size}
    return [Item.of(entry) for entry in sorted(pixels, key=pixels.__getitem__)[:count]]
