"""Dropped pictures."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from PIL import Image
from pydantic import BaseModel, FiniteFloat

import semblant
from semblant_web.pictures import SIDES, Jpeg, Size, encoded, side_of
from semblant_web.site import SiteDep

router = APIRouter(prefix="/uploads", tags=["Search"])

FILE_AS_BODY = {
    "requestBody": {"required": True, "content": {"image/*": {"schema": {"format": "binary"}}}}
}


class Uploaded(BaseModel):
    key: str
    size: tuple[int, int]
    picture: str


@router.post("", status_code=201, openapi_extra=FILE_AS_BODY)
async def upload(site: SiteDep, request: Request) -> Uploaded:
    """Keep a picture in memory for a while, to search with. The body is the file itself."""
    data = await request.body()
    try:
        pixels = await run_in_threadpool(site.gallery.picture, data, SIDES["small"])
    except semblant.ImageError as error:
        # Its cause is the same message without a name, which an upload does not have.
        raise semblant.ImageError(f"cannot search by that: {error.__cause__}") from error
    # The prefix keeps a key from ever being a number.
    return uploaded(site, site.uploads.add((data, pixels.full_size), data, 20, prefix="u"))


@router.get("/{key}")
def uploaded(site: SiteDep, key: str) -> Uploaded:
    """An upload, if the server still has it."""
    _, size = site.uploads.get(key)
    return Uploaded(key=key, size=size, picture=f"/api/uploads/{key}/picture")


@router.get("/{key}/picture", response_class=Jpeg)
def uploaded_picture(site: SiteDep, key: str, size: Size = "small") -> Jpeg:
    """An upload as the collection reads it, which a browser may not be able to."""
    data, full_size = site.uploads.get(key)
    pixels = site.gallery.picture(data, side_of(size, full_size))
    return Jpeg.lasting(encoded(pixels.image))


@router.get("/{key}/aligned", response_class=Jpeg)
def aligned_picture(
    site: SiteDep,
    key: str,
    ratio: Annotated[float, Query(gt=0, description="The item's width over its height.")],
    homography: Annotated[list[FiniteFloat], Query(min_length=9, max_length=9)],
) -> Jpeg:
    """An upload in the frame of an item, to lay over it. A hit's `overlap` has the address."""
    side = SIDES["large"]
    query = site.gallery.picture(site.uploads.get(key)[0], 2 * side).image
    size = max(1, round(side * min(ratio, 1))), max(1, round(side / max(ratio, 1)))
    # The homography takes shares of the item to shares of the query, and Pillow takes pixels.
    matrix = np.diag([*query.size, 1]) @ np.reshape(homography, (3, 3)) / [*size, 1]
    if not matrix[2, 2]:
        raise semblant.InputError("that homography places nothing; use the address in a hit")
    coefficients = (matrix / matrix[2, 2]).ravel()[:8].tolist()
    warped = query.transform(
        size, Image.Transform.PERSPECTIVE, coefficients, Image.Resampling.BICUBIC, fillcolor="grey"
    )
    return Jpeg.lasting(encoded(warped))
