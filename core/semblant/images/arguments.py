"""The forms in which users give several images."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, TypeAlias

import numpy as np

from semblant.images.reader import Box, ImageLike, rereadable
from semblant.utils.arguments import listed
from semblant.utils.errors import InputError

Images: TypeAlias = ImageLike | Sequence[ImageLike]
Regions: TypeAlias = Box | Sequence[Box | None] | None


def pairs_of(images: Any) -> Iterable[tuple[str, ImageLike]]:
    """Ids with their images, from a mapping or from pairs. A stream of them stays one."""

    def pairs() -> Iterator[tuple[str, ImageLike]]:
        for pair in images.items() if isinstance(images, Mapping) else images:
            if len(parts := list(pair) if isinstance(pair, np.ndarray) else listed(pair)) != 2:
                raise InputError(
                    f"{pair!r:.60} is no id with an image; give such pairs, or a mapping"
                )
            yield parts[0], rereadable(parts[1])

    if not isinstance(images, Iterable):
        raise InputError(f"{images!r:.60} has no ids; give pairs of id and image, or a mapping")
    return list(pairs()) if isinstance(images, Sized) else pairs()
