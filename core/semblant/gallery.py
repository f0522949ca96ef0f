"""`Collection.gallery`: the items as pictures, for a program that shows them."""

import dataclasses

from semblant.errors import ImageError
from semblant.images.pixels import Pixels
from semblant.images.reader import ImageLike
from semblant.ranking import examples
from semblant.workspace import Workspace


class Gallery:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def picture(self, image: ImageLike, max_side: int | None = None) -> Pixels:
        """An item, by its id, or any other image, read as the collection reads it."""
        with self._workspace.read() as contents:
            decoding = dataclasses.replace(contents.manifest.decoding, max_side=max_side)
            example = examples.of_image(image, contents.items, self._workspace.reader(decoding))
        if example.image is None:
            raise ImageError(f"{example.name} has no file at hand; bring it back")
        return example.pixels
