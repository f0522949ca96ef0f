from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from semblant.components.component import Component
from semblant.components.pixels import Pixels
from semblant.utils.arrays import Array
from semblant.utils.errors import SpecError


@dataclass(frozen=True)
class Samples:
    """Feature vectors `(n, d)`, and the x, y `(n, 2)` of each one's centre in working pixels."""

    values: Array
    positions: Array | None = None
    size: tuple[int, int] | None = None
    """The picture's width and height in the units of `positions`. Core fills it in if it is None."""

    @property
    def relative_positions(self) -> Array:
        """Each x, y as a share of the picture's width and height, from 0 to 1."""
        if self.positions is None or self.size is None:
            raise SpecError(
                "these samples have no positions; use an extractor that gives them, such as dct"
            )
        return self.positions / self.size


@dataclass(frozen=True)
class Domain:
    """Where an extractor's features lie: each of `dimensions` is in [low, high).

    `discrete` features are codes 0 .. high - 1, whose order means nothing.
    """

    dimensions: int
    low: float
    high: float
    discrete: bool = False


class Extractor(Component):
    """Turns an image into feature samples. Write `extract`, or `extract_batch` if that is faster."""

    kind: ClassVar[str] = "extractor"
    weight: ClassVar[float] = 1.0
    """How much its views count among others, until `tune` says otherwise."""
    finds_parts: ClassVar[bool] = True
    """Whether a search for a part uses its views unasked. Not if they change much with scale."""
    is_slow: ClassVar[bool] = False
    """Whether `index` fills its views last, once the collection can be searched in the others."""

    # Not annotated, as it is only a default. Declare it as a field to make it a setting.
    query_side = 0
    """If not 0, a query is read with this longest side, and goes to `extract_query`."""

    @property
    def domain(self) -> Domain | None:
        """The features' bounds, if they have any. A histogram takes its range from them."""
        return None

    @property
    def reads_text(self) -> bool:
        """Whether `extract_text` works."""
        return type(self).extract_text is not Extractor.extract_text

    def fetch(self) -> Self:
        """Download what it needs, and pin that in its settings. Only a user's request calls this."""
        return self

    def extract(self, image: Pixels) -> Samples | Array:
        """At least one sample, as `(n, d)`, for an image of any size down to one pixel."""
        if type(self).extract_batch is Extractor.extract_batch:
            raise NotImplementedError("an extractor defines extract or extract_batch")
        [samples] = self.extract_batch([image])
        return samples

    def extract_batch(self, images: Sequence[Pixels]) -> Iterable[Samples | Array]:
        """The samples of each image, in order."""
        return map(self.extract, images)

    def extract_query(self, image: Pixels) -> Samples | Array:
        """The samples of a query, where it needs more than an item keeps. Set `query_side` too."""
        return self.extract(image)

    def projection(self, other: "Extractor") -> Callable[[Array], Array] | None:
        """A function from its samples `(n, d)` into the space of another's, if there is one."""
        return None

    def extract_text(self, texts: Sequence[str]) -> Array:
        """One sample for each text, `(n, d)`, like those of the images that it describes."""
        raise NotImplementedError
