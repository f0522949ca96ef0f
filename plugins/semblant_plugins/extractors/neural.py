"""Hugging Face vision models as extractors. They need the extra `neural`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Literal, Self

from semblant import Array, Between, Extractor, Pixels, Samples, require_extra
from semblant_plugins.extractors import hub
from semblant_plugins.extractors.windows import centres

if TYPE_CHECKING:
    from semblant_plugins.extractors.network import Network

_BATCH = 16


@dataclass(frozen=True)
class Neural(Extractor):
    """A vision `model`, by its name on the hub or its folder: one vector, or one for each patch.

    The whole image is made `side` pixels square, by default the size that the model was trained on.
    """

    model: str
    tokens: Literal["image", "patches"] = "image"
    side: Annotated[int, Between(32, 1024)] | None = None
    revision: str | None = field(default=None, repr=False)

    weight = 5.0

    @property
    def reads_text(self) -> bool:
        return self.tokens == "image" and hub.has_text_side(self.model, self.revision)

    def fetch(self) -> Self:
        require_extra("neural")
        return replace(self, revision=hub.fetch(self.model, self.revision))

    def extract_batch(self, images: Sequence[Pixels]) -> Iterator[Samples]:
        network = self._network()
        for start in range(0, len(images), _BATCH):
            batch = images[start : start + _BATCH]
            vectors, patches = network.look([image.image for image in batch], self.side)
            across = math.isqrt(patches.shape[1])
            for image, vector, own in zip(batch, vectors, patches, strict=True):
                if self.tokens == "image":
                    yield Samples(vector[None])
                else:
                    yield Samples(own, centres(across, across, 0.5, 1) * image.size / across)

    def extract_text(self, texts: Sequence[str]) -> Array:
        return self._network().read(texts)

    def _network(self) -> "Network":
        require_extra("neural")
        from semblant_plugins.extractors import network

        return network.load(hub.folder(self.model, self.revision))


@dataclass(frozen=True)
class Dinov2(Neural):
    """DINOv2 (Oquab et al., 2023), which was trained on pictures alone."""

    model: str = "facebook/dinov2-small"


@dataclass(frozen=True)
class Siglip(Neural):
    """SigLIP (Zhai et al., 2023), which was trained on captions, and so can be searched by words."""

    model: str = "google/siglip-base-patch16-224"

    weight = 4.0
