"""Items as the page sees them. It names one only by its number, so no text of its can be a path."""

import functools
import io
from collections.abc import Iterable
from typing import Literal, TypeAlias

from fastapi import Response
from pydantic import BaseModel, Field

import semblant
from semblant_web.errors import NotFoundError

Size: TypeAlias = Literal["small", "large"]

SIDES: dict[Size, int] = {"small": 320, "large": 1280}
_THUMBNAILS_KEPT = 2048
_ADDRESS = "/api/items/{}/picture?v={}"


class Item(BaseModel):
    number: int = Field(description="It stays when the file is moved.")
    id: str
    size: tuple[int, int] | None = Field(description="Of the upright, full-size image.")
    picture: str | None = Field(description="Where its picture is, if it has a file or a preview.")


class Jpeg(Response):
    media_type = "image/jpeg"


class Pictures:
    def __init__(self, gallery: semblant.Gallery) -> None:
        self._gallery = gallery
        # Every participant asks for the same ones.
        self._thumbnail = functools.lru_cache(_THUMBNAILS_KEPT)(
            lambda number, digest: encoded(gallery.picture(number, SIDES["small"]))
        )

    def items(self, keys: Iterable[int | str]) -> dict[str, Item]:
        """Those of some numbers or ids that the collection still has, in order, by their ids."""
        return {
            entry.id: Item(
                number=entry.number,
                id=semblant.shown(entry.id),
                size=entry.size,
                picture=_ADDRESS.format(entry.number, entry.digest[:12])
                if entry.address or entry.has_preview
                else None,
            )
            for entry in self._gallery.entries(keys)
        }

    def require(self, number: int) -> tuple[str, Item]:
        """An item's exact id, and the item."""
        for found in self.items([number]).items():
            return found
        raise NotFoundError(f"the collection has no item {number}; choose another picture")

    def jpeg(self, number: int, size: Size) -> bytes:
        """The error names no file, as a participant may see it."""
        try:
            for entry in self._gallery.entries([number]):
                if size == "small":
                    return self._thumbnail(number, entry.digest)
                return encoded(self._gallery.picture(number, SIDES[size]))
        except semblant.ImageError as error:
            raise NotFoundError("the picture's file cannot be read; bring it back") from error
        raise NotFoundError("the picture is not in the collection; choose another")


def encoded(pixels: semblant.Pixels) -> bytes:
    """Only the pixels: a file's own bytes could hold its name, or be a script."""
    file = io.BytesIO()
    pixels.image.save(file, "JPEG", quality=85, comment=b"")
    return file.getvalue()


def lasting(jpeg: bytes) -> Jpeg:
    """For an address that changes when its picture does."""
    return Jpeg(jpeg, headers={"Cache-Control": "private, max-age=86400"})
