"""An example is one picture of a query, whichever way the user named it."""

import numbers
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from semblant.arrays import Arrays
from semblant.components.extractor import Extractor, Samples
from semblant.errors import ImageError, InputError
from semblant.images.pixels import Pixels
from semblant.images.reader import Box, ImageLike, Reader
from semblant.storage.catalog import Catalog, Item


@dataclass(eq=False)
class Example:
    name: str
    reader: Reader
    image: ImageLike | None = None
    """None if there are no pixels to be had."""
    region: Box | None = None
    item: Item | None = None
    """The item that it is, if any, which is left out of its own hits."""
    is_stored: bool = False
    """Whether the item's stored models are this example's."""
    statistics: Arrays | None = None
    """The caller's own features, as a block of one."""
    samples: dict[Extractor | None, Samples] = field(default_factory=dict)

    @cached_property
    def pixels(self) -> Pixels:
        assert self.image is not None
        try:
            return self.reader.read(self.image, self.region)
        except ImageError as error:
            raise ImageError(f"{self.name}: {error}") from error

    def release(self) -> None:
        """Free the pixels and samples. They are made again if they are needed."""
        self.samples.clear()
        self.__dict__.pop("pixels", None)


def of_item(item: Item, items: Catalog, reader: Reader) -> Example:
    return Example(item.id, reader, _unchanged(item, items.file(item)), item=item, is_stored=True)


def of_image(
    image: ImageLike, items: Catalog, reader: Reader, region: Box | None = None, name: str = "image"
) -> Example:
    """An example from pixels, a path, or the id of an item."""
    region = _checked(region)
    if not isinstance(image, str | os.PathLike):
        return Example(name, reader, image, region)
    name, number = os.fspath(image), items.at_path(image) if "\0" not in str(image) else None
    if number is None and not os.path.isfile(image):
        number = items.with_id(name)
    if number is None:
        if not os.path.exists(image):
            raise ImageError(f"{name} is neither a file nor the id of an item; check the path")
        return Example(name, reader, image, region)
    [item] = items.get([number])
    file = items.file(item)
    if file is not None and file.exists():
        is_stored = region is None and _unchanged(item, file) is not None
        return Example(item.id, reader, file, region, item, is_stored)
    if region is not None:
        raise ImageError(f"{name} has no file at hand to take a region from; give the image itself")
    return of_item(item, items, reader)


def _unchanged(item: Item, file: Path | None) -> Path | None:
    """`file`, if it is still what was indexed."""
    try:
        status = file.stat() if file else None
    except OSError:
        return None
    same = status is not None and (status.st_size, status.st_mtime_ns) == (item.size, item.modified)
    return file if same else None


def _checked(region: Box | None) -> Box | None:
    if region is None:
        return None
    if len(region) != 4 or not all(isinstance(value, numbers.Real) for value in region):
        raise InputError(f"{region!r} is no region; give four numbers: x, y, width and height")
    x, y, width, height = (round(float(value)) for value in region)
    return x, y, width, height
