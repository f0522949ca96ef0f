"""The pictures that components are tried on."""

import io

import numpy as np
from PIL import Image

from semblant import Pixels


def ordinary() -> dict[str, Pixels]:
    """Scenes of several sizes, each with its own colours and with detail at every scale."""
    sizes = (96, 72), (72, 96), (80, 80), (97, 61), (96, 72)
    return {f"scene {seed}": _pixels(scene(seed, size)) for seed, size in enumerate(sizes)}


def awkward() -> dict[str, Pixels]:
    """Flat, tiny and colourless ones, by what a message calls them."""
    images = {
        "a black image": Image.new("RGB", (48, 40)),
        "a white image": Image.new("RGB", (48, 40), "white"),
        "a plain red image": Image.new("RGB", (48, 40), "red"),
        "an image of one pixel": scene(5, (1, 1)),
        "an image of 3 x 2 pixels": scene(6, (3, 2)),
        "an image one pixel high": scene(7, (50, 1)),
        "an image one pixel wide": scene(8, (1, 50)),
        "a grey image": scene(9, (48, 40)).convert("L"),
        "a deep grey image": scene(10, (48, 40)).convert("F"),
    }
    return {name: _pixels(image) for name, image in images.items()}


def scene(seed: int, size: tuple[int, int] = (64, 48)) -> Image.Image:
    """A picture to test with. The seed decides its colours and its detail."""
    random = np.random.default_rng(seed)
    layers = [
        Image.fromarray(random.integers(256, size=(cells, cells, 3), dtype=np.uint8))
        for cells in (1, 3, 9, 27)
    ]
    grown = [np.asarray(layer.resize(size, Image.Resampling.BICUBIC)) for layer in layers]
    return Image.fromarray(np.average(grown, axis=0, weights=(3, 3, 2, 1)).astype(np.uint8))


def encoded(image: Image.Image, kind: str = "PNG") -> bytes:
    """A picture as the bytes of a file."""
    image.save(file := io.BytesIO(), kind)
    return file.getvalue()


def contents(image: Pixels) -> list[bytes]:
    """All of it that a component could change."""
    return [p.tobytes() for size in (image, image.coarse) for p in (size.source, size.image)]


def _pixels(image: Image.Image) -> Pixels:
    return Pixels(image, image.size, coarseness=0.5)
