"""A query, and the examples that it is made of."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from semblant.components.extractor import Extractor, Samples
from semblant.components.pixels import Pixels
from semblant.images.previews import Preview
from semblant.images.reader import Box, ImageLike, Reader, rereadable
from semblant.storage.items import Item, ItemTable
from semblant.utils.arguments import check_text
from semblant.utils.arrays import Array, Arrays
from semblant.utils.digests import digest_of, digest_of_file
from semblant.utils.errors import ImageError, InputError
from semblant.utils.names import Id, existing, may_be_path

_USUAL_PART = 3 / 8
_SMALLEST_PART = 64
ID_PREFIX = "id:"


@dataclass
class ExampleCache:
    """What has been computed from an example, kept for the later stages of its search."""

    pixels: dict[int | None, Pixels] = field(default_factory=dict)
    """By the longest side asked for. None is the collection's working size."""
    samples: dict[Extractor | None, Samples] = field(default_factory=dict)
    statistics: dict[int, Arrays] = field(default_factory=dict)
    """By the view's key, each as a block of one."""


@dataclass(eq=False)
class Example:
    """One thing that a query was given: an `image` or `item`, a `text`, or `features`."""

    name: str
    reader: Reader
    image: ImageLike | None = None
    """None if there are no pixels to be had."""
    region: Box | None = None
    item: Item | None = None
    """The item that it is, if any, which is left out of its own hits."""
    is_stored: bool = False
    """Whether the item's stored models are this example's."""
    features: Array | None = None
    """The caller's own samples, `(n, d)`."""
    text: str | None = None
    source_side: float | None = None
    """If it was cut from an unknown picture: the longer side that those of the collection have."""
    preview: Preview | None = None
    """What shows it if there is no `image`."""
    cache: ExampleCache = field(default_factory=ExampleCache, init=False, repr=False)

    @property
    def pixels(self) -> Pixels:
        return self.pixels_at(None)

    def pixels_at(self, side: int | None) -> Pixels:
        """With that longest side at most, in place of the collection's working size."""
        if side not in self.cache.pixels:
            self.cache.pixels[side] = self._at_side(side) if side else self._at_working_size()
        return self.cache.pixels[side]

    @property
    def is_part(self) -> bool:
        return self.region is not None or self.source_side is not None

    def as_part(self, source_side: float) -> "Example":
        if self.region is not None or self.image is None:
            return self
        return Example(self.name, self.reader, self.image, item=self.item, source_side=source_side)

    def release(self) -> None:
        """Free what was computed. It is computed again if it is needed."""
        self.cache = ExampleCache()

    def _at_working_size(self) -> Pixels:
        pixels = self._read(self.reader)
        if self.source_side is None:
            return pixels
        # Its source may have been reduced far more than it was, so it is given a likely size.
        decoding = self.reader.decoding
        side = _USUAL_PART * min(self.source_side, decoding.max_side or self.source_side)
        factor = min(1, max(side, _SMALLEST_PART) / max(pixels.size))
        return pixels.scaled(factor, decoding.coarseness(self.source_side))

    def _at_side(self, side: int) -> Pixels:
        # The reader's limit is that of the whole image.
        whole = max(self.pixels.full_size) / max(self.region[2:]) if self.region else 1
        decoding = replace(self.reader.decoding, max_side=round(side * whole))
        return self._read(replace(self.reader, decoding=decoding))

    def _read(self, reader: Reader) -> Pixels:
        assert self.image is not None
        try:
            return reader.read(self.image, self.region)
        except ImageError as error:
            raise ImageError(f"{self.name}: {error}") from error


@dataclass(frozen=True)
class SearchQuery:
    """One query: what is sought is like some examples, and unlike others."""

    like: Sequence[Example]
    unlike: Sequence[Example] = ()
    terms: Sequence[Example] = ()
    """Words that no view reads. They are for the first stage that is named in `stage`."""
    stage: str | None = None

    @property
    def examples(self) -> list[Example]:
        return [*self.like, *self.unlike]

    def followed_by(self, later: "SearchQuery") -> "SearchQuery":
        """Both rounds. What the later one says of an item stands."""
        again = {(e.item.number, e.region) for e in later.examples if e.item}
        like, unlike = (
            [e for e in earlier if not (e.item and (e.item.number, e.region) in again)]
            for earlier in (self.like, self.unlike)
        )
        worded = later if later.terms else self
        return replace(worded, like=[*like, *later.like], unlike=[*unlike, *later.unlike])


def of_item(item: Item, items: ItemTable, reader: Reader) -> Example:
    return Example(item.id, reader, items.original(item), item=item, is_stored=True)


def of_text(text: str, reader: Reader) -> Example:
    check_text(text, "the text")
    if not text.strip():
        raise InputError("there are no words to search by; give some")
    return Example(text, reader, text=text)


def of_features(sets: Sequence[Array], reader: Reader) -> list[Example]:
    """One for each of the caller's own sets of samples. A vector is a set of one."""
    return [Example(f"query-{n}", reader, features=own) for n, own in enumerate(sets, start=1)]


def of_image(
    image: ImageLike,
    items: ItemTable,
    reader: Reader,
    region: Box | None = None,
    name: str = "image",
) -> Example:
    """An example from pixels, a path, or the id of an item."""
    region = _checked(region)
    if not isinstance(image, str | os.PathLike):
        return Example(name, reader, rereadable(image), region)
    # `id:NAME` is how a command line writes `Id(NAME)`, unless an item or a file is called that.
    is_prefixed = isinstance(image, str) and image.startswith(ID_PREFIX) and may_be_path(image)
    if is_prefixed and items.with_id(str(image)) is None and existing(image) is None:
        image = Id(str(image).removeprefix(ID_PREFIX))
    name, found = os.fspath(image), existing(image)
    is_file, by_id = found is not None and os.path.isfile(found), items.with_id(name)
    number = items.at_path(name) if may_be_path(name) else None
    if number is None and not is_file:
        number = by_id
    if isinstance(image, str) and by_id is not None and by_id != number:
        [other] = items.get([by_id])
        if not (found and is_file and _may_be_file_of(found, other)):
            raise ambiguous(name, "file", other, items)
    if number is None:
        if not may_be_path(name):
            raise ImageError(f"no item has the id {name!r}; check it")
        if found is None:
            raise ImageError(f"{name} is neither a file nor the id of an item; check the path")
        is_picture = os.path.splitext(found)[1].lower() in reader.suffixes
        return Example(
            name, reader, (not is_picture and items.sources.part(found)) or found, region
        )
    [item] = items.get([number])
    # An id means the item, and not whatever file now lies at its path.
    file = items.file(item) if may_be_path(name) else items.unchanged_file(item)
    if file is not None and file.exists():
        is_stored = region is None and items.unchanged_file(item) is not None
        return Example(item.id, reader, file, region, item, is_stored)
    example = of_item(item, items, reader)
    if region is not None and example.image is None:
        raise ImageError(f"{name} has no file at hand to take a region from; give the image itself")
    return replace(example, region=region, is_stored=region is None, preview=items.preview(item))


def ambiguous(name: str, kind: str, item: Item, items: ItemTable) -> InputError:
    as_path = f"/.{name}" if name.startswith("/") else os.path.join(os.curdir, name)
    as_item = " or ".join(filter(None, [items.address(item), ID_PREFIX + item.id]))
    return InputError(
        f"{name} is both a {kind} and another picture's id; "
        f"write {as_path} for the {kind}, and {as_item} for that picture"
    )


def _may_be_file_of(file: str, item: Item) -> bool:
    """An item that has only vectors has its id's digest, and is often named after its file."""
    with contextlib.suppress(OSError):
        return item.digest in (digest_of(item.id), digest_of_file(file))
    return False


def _checked(region: Box | None) -> Box | None:
    if region is None:
        return None
    try:
        x, y, width, height = (round(value) for value in region)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"{region!r} is no region; give four numbers: x, y, width and height"
        ) from None
    return x, y, width, height
