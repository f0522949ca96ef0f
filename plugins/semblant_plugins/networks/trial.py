"""Trying a model before any view depends on it."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from semblant import Array, SemblantError
from semblant_plugins.networks import cache, runtime

PHRASES = ("cat", "a photo of a red bus, in the rain.", "żółw 🐢 and/or <2 cafés")
_FAITHFUL = 0.9999


class UnfitError(Exception):
    """Why a tower cannot work, in words that follow the model's name."""

    def __init__(self, cause: str, remedy: str = "use another model") -> None:
        super().__init__(cause)
        self.remedy = remedy


def squares(side: int) -> Array:
    """Three unlike pictures with detail all over, as photographs have: discs, and two of noise."""
    random, discs = np.random.default_rng(0), Image.new("RGB", (512, 512))
    for x, y, share in random.random((2000, 3)):
        radius, colour = 4 / np.sqrt(share + 0.001), tuple(random.integers(256, size=3))
        ImageDraw.Draw(discs).circle((512 * x, 512 * y), radius, colour)
    noises = (random.integers(256, size=size, dtype=np.uint8) for size in [(100, 100, 3), (60, 60)])
    images = discs, *map(Image.fromarray, noises)
    return np.stack([np.asarray(image.convert("RGB").resize((side, side))) for image in images])


def of_image_tower(
    target: Path, side: int, weights: Path | None = None, originals: Sequence[Array] = ()
) -> dict[str, float]:
    """How close int8 comes to float32, which must give the `originals` if there are any."""
    graphs, pictures = cache.graphs(target, "image").values(), squares(side)
    exact, rough = (runtime.ImageTower(graph, weights).look(pictures) for graph in graphs)
    outputs = zip(("image", "patches"), originals or exact, exact, rough, strict=True)
    return {name: int8_cosine(*versions) for name, *versions in outputs}


def of_text_tower(
    target: Path, weights: Path | None = None, original: Array | None = None
) -> dict[str, float]:
    graphs = cache.graphs(target, "text").values()
    exact, rough = (runtime.TextTower(graph, weights).read(PHRASES) for graph in graphs)
    return {"text": int8_cosine(exact if original is None else original, exact, rough)}


def int8_cosine(original: Array, exact: Array, rough: Array) -> float:
    if not np.isfinite(original).all():
        raise UnfitError("gives no finite vector")
    if not _lowest_cosine(original, exact) >= _FAITHFUL:
        raise UnfitError("gives other vectors once it is exported")
    # Some models put all pictures in a narrow cone, where any error would look small.
    centre = original.reshape(-1, original.shape[-1]).mean(axis=0)
    return _lowest_cosine(original - centre, rough - centre)


def _lowest_cosine(first: Array, second: Array) -> float:
    """Among the inputs. For one with patches, the cosine is their mean."""
    lengths = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    cosines = (first * second).sum(axis=-1) / np.maximum(lengths, 1e-30)
    return float(cosines.reshape(len(cosines), -1).mean(axis=1).min())


@contextlib.contextmanager
def failing_to(what: str, remedy: str = "") -> Iterator[None]:
    try:
        yield
    except (UnfitError, SemblantError, MemoryError):
        raise
    except Exception as error:  # A model's code may raise anything.
        if isinstance(error, OSError) and error.errno:  # The disk's fault, and not the model's.
            raise
        root: BaseException = error
        while root.__cause__:  # transformers and the exporter wrap it in words that say nothing.
            root = root.__cause__
        cause = str(root).strip().partition("\n")[0][:200]
        raise UnfitError(f"{what} ({type(root).__name__}: {cause})", remedy) from error
