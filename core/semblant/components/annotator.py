from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

from PIL.Image import Image

from semblant.components.component import Component
from semblant.components.pixels import Pixels


@dataclass(frozen=True)
class Picture:
    """What an annotator is given. It is valid only during `annotate`, and must not be changed."""

    pixels: Pixels
    """At the collection's working size."""
    pixels_at: Callable[[int | None], Pixels]
    """Decodes it again with this longest side, or at full size for None. It never enlarges."""
    image: Image
    """As its decoder opened it, for `format`, `info` and `getexif()`."""
    read: Callable[[], bytes] | None
    """Gives the bytes of its file. None for an array or a Pillow image."""
    companions: Mapping[str, Callable[[], bytes]]
    """By file name, what reads each of its sidecars, and the other half of a RAW and JPEG pair."""
    warn: Callable[[str], None]
    """Lists a problem, as "cause; remedy", in the run's report. The fields are still kept."""


class Annotator(Component):
    """Gives each picture some fields. Set `fields` and write `annotate`.

    Raise `version` when the values would change: the next `index` then annotates every file again.
    """

    kind: ClassVar[str] = "annotator"
    fields: ClassVar[Mapping[str, Literal["number", "text", "date", "tags", "boolean"]]] = {}
    """The type of each field that it gives, by name. One that begins with `_` is hidden from users."""
    is_optional: ClassVar[bool] = False
    """Whether it runs only in collections that have asked for it."""
    is_slow: ClassVar[bool] = False
    """Whether `index` runs it in a second pass, once the pictures can be searched."""
    is_derived: ClassVar[bool] = False
    """Whether its values follow from the pixels, so that nothing is lost with a copy that has them."""
    uses_companions: ClassVar[bool] = False
    """Whether it runs again when one of a picture's companions comes, goes or is edited."""

    def annotate(self, picture: Picture) -> Mapping[str, object]:
        """The values by field. One that is left out or None is missing. It may run in a worker."""
        raise NotImplementedError("an annotator defines annotate")
