"""Items as the page sees them. It names one only by its number, so no text of its can be a path."""

import functools
import io
import math
from collections.abc import Iterable
from typing import Annotated, Literal, Self, TypeAlias

from fastapi import Query, Response
from PIL import Image
from pydantic import BaseModel, Field

import semblant
from semblant_drawing import Entry, Gallery
from semblant_web.errors import ConflictError, NotFoundError

Size: TypeAlias = Literal["small", "large", "full"]
Version: TypeAlias = Annotated[
    str, Query(description="The item's `version`. It is refused if the item now has another.")
]

SIDES = {"small": 320, "large": 1280}
# What a browser can still show, on a phone too.
_MOST_PIXELS, _LONGEST_SIDE = 50e6, 32_000
_THUMBNAILS_KEPT = 2048


class Item(BaseModel):
    number: int = Field(description="It stays when the file is moved.")
    id: str
    version: str = Field(description="It changes when the item is indexed with other content.")
    size: tuple[int, int] | None = Field(description="Of the upright, full-size image.")
    picture: str | None = Field(description="Where its picture is, if it has a file or a preview.")

    @classmethod
    def of(cls, entry: Entry) -> Self:
        number, version = entry.number, entry.digest[:12]
        address = f"/api/items/{number}/picture?v={version}"
        return cls(
            number=number,
            id=semblant.shown(entry.id),
            version=version,
            size=entry.size,
            picture=address if entry.address or entry.has_preview else None,
        )


class Jpeg(Response):
    media_type = "image/jpeg"

    @classmethod
    def lasting(cls, jpeg: bytes) -> Self:
        """For an address that changes when its picture does, so that browsers may keep it."""
        return cls(jpeg, headers={"Cache-Control": "private, max-age=86400"})


class Pictures:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        # Every participant asks for the same ones. An entry has the digest, so none goes stale.
        self._thumbnail = functools.lru_cache(_THUMBNAILS_KEPT)(self._encoded)

    def items(self, keys: Iterable[int | str]) -> dict[str, Item]:
        """Those of some numbers or ids that the collection still has, in order, by their ids."""
        return {entry.id: Item.of(entry) for entry in self._gallery.entries(keys)}

    def entry(self, key: int | str, version: str = "") -> Entry:
        """The item with a number or an id. With a `version`, only while it is still that picture."""
        for entry in self._gallery.entries([key]):
            if not entry.digest.startswith(version):
                raise ConflictError(
                    f"its file has changed, so {entry.id} is no longer the picture that was shown; "
                    "search again"
                )
            return entry
        which = f"item {key!r}" if isinstance(key, str) else "such picture"
        raise NotFoundError(f"the collection has no {which}; choose another")

    def jpeg(self, number: int, size: Size, version: str = "") -> bytes:
        """`version` is how its digest must start. No error names a file, as participants see them."""
        entries = self._gallery.entries([number])
        if not (entries and entries[0].digest.startswith(version)):
            raise NotFoundError("the picture is not in the collection; choose another")
        try:
            return (self._thumbnail if size == "small" else self._encoded)(entries[0], size)
        except semblant.ImageError as error:
            raise NotFoundError("the picture's file cannot be read; bring it back") from error

    def _encoded(self, entry: Entry, size: Size) -> bytes:
        return encoded(self._gallery.picture(entry, side_of(size, entry.size or (1, 1))).image)


def side_of(size: Size, full_size: tuple[int, int]) -> int:
    """The most that a picture's longer side may be."""
    if size != "full":
        return SIDES[size]
    return min(_LONGEST_SIDE, round(math.sqrt(_MOST_PIXELS * max(full_size) / min(full_size))))


def encoded(image: Image.Image) -> bytes:
    """Only the pixels: a file's own bytes could hold its name, or be a script."""
    file = io.BytesIO()
    image.save(file, "JPEG", quality=85, comment=b"")
    return file.getvalue()
