"""Trying a model before any view depends on it."""

from collections.abc import Callable

import numpy as np
from PIL import Image
from skimage import data

from semblant import Array
from semblant_plugins.networks.pytorch import Network

PHRASES = ("cat", "a photo of a red bus, in the rain.", "żółw 🐢 and/or <2 cafés")
# Rounding moves a vector by less than this, and chance or another picture by more.
_SAME = 1e-4


class UnfitError(Exception):
    """Why a tower cannot work, in words that follow the model's name."""

    def __init__(self, cause: str, remedy: str = "use another model") -> None:
        super().__init__(cause)
        self.remedy = remedy


def squares(side: int) -> Array:
    """Some of scikit-image's sample pictures, as an image tower takes them."""
    samples = data.chelsea(), data.rocket(), data.brick()
    images = (Image.fromarray(sample).convert("RGB").resize((side, side)) for sample in samples)
    return np.stack([np.asarray(image) for image in images])


def check(network: Network, embed: Callable[[Network], Array], noun: str) -> None:
    """Raise UnfitError unless `embed` gives vectors that depend on its inputs, and on nothing else."""
    vectors = embed(network)
    if vectors.ndim != 2 or not np.isfinite(vectors).all():
        raise UnfitError(f"gives no finite vector for a {noun}")
    if not is_same(vectors, embed(network)):
        raise UnfitError(f"gives one {noun} another vector each time, as if it masked it at random")
    # Many checkpoints lack weights that are never used here, such as a pooler's.
    missing = network.missing_weights
    if missing and not is_same(vectors, embed(Network(network.folder, network.side))):
        raise UnfitError(
            f"lacks {len(missing)} of its weights, such as {missing[-1]}, "
            f"so a {noun}'s vector would be random"
        )
    if is_same(vectors[0], vectors[1]):
        raise UnfitError(f"gives every {noun} the same vector")


def is_same(first: Array, second: Array) -> bool:
    return bool(np.linalg.norm(first - second) <= _SAME * np.linalg.norm(first))


def lowest_cosine(first: Array, second: Array) -> float:
    """Among the inputs. For one with patches, the cosine is their mean."""
    lengths = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    cosines = (first * second).sum(axis=-1) / np.maximum(lengths, 1e-30)
    return float(cosines.reshape(len(cosines), -1).mean(axis=1).min())
