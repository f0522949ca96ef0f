from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from semblant import Array, Arrays, Component, PictureFile


@dataclass(frozen=True)
class Likeness:
    """What a comparer says of two files that are copies."""

    error: float
    """How far apart they still are, from 0 to 1."""
    preference: int = 0
    """1 if the first is the better one to keep, -1 if the second is, and 0 if neither."""
    lost: str | None = None
    """What the worse picture still has over the better, if anything: "more of the scene"."""


class Comparer(Component):
    """Finds copies for `duplicates`: first likely pairs among stored models, then by the files."""

    kind: ClassVar[str] = "comparer"
    view: ClassVar[str]
    """The view whose models it works on. Any other of that density's family does too."""
    plausible: ClassVar[float]
    """The distance from `screen` below which the files are compared."""
    certain: ClassVar[float]
    """The distance below which a pair is reported, as unconfirmed, if a file is not at hand."""

    def outline(self, models: Arrays) -> tuple[Array, Arrays]:
        """A block of outlines, one or more for each model, after the row that each comes from."""
        raise NotImplementedError("a comparer defines outline")

    def embed(self, outlines: Arrays) -> Sequence[Array]:
        """Points `(n, d)` in one or more spaces. Copies must be neighbours in one of them."""
        raise NotImplementedError("a comparer defines embed")

    def screen(self, first: Arrays, second: Arrays) -> Array:
        """The distances `(n,)` between the outlines of two blocks, row by row."""
        raise NotImplementedError("a comparer defines screen")

    def prepare(self, file: PictureFile) -> Any:
        """A file in the form that `compare` and `sketch` want. The result is cached."""
        return file

    def compare(self, first: Any, second: Any) -> Likeness | None:
        """None, unless one of two prepared files could go with nothing lost but quality."""
        raise NotImplementedError("a comparer defines compare")

    def sketch(self, file: Any, reference: Any) -> Array:
        """A point for how a file differs from one that looks much the same, such as a like form.

        Among many such files, only those whose points are neighbours are compared.
        """
        raise NotImplementedError("a comparer defines sketch")

    def aligned(self, first: Array, second: Array) -> Array | None:
        """The second of two RGB pictures as it lies on the first, for a person to compare them.

        It is RGBA of the first's size, and clear where it shows nothing; None if they do not align.
        """
        return None
