"""Hugging Face vision models as extractors. They need the extra `neural`."""

import contextlib
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, Self

from semblant import (
    Array,
    Between,
    Extractor,
    Pixels,
    PluginError,
    Samples,
    SpecError,
    require_extra,
)
from semblant_plugins.extractors.windows import centres
from semblant_plugins.networks import hub, pooling
from semblant_plugins.networks.cache import Entry
from semblant_plugins.networks.model import Model, Precision, best_precision, load

_BATCH = 16

log = logging.getLogger("semblant.neural")


@dataclass(frozen=True)
class Neural(Extractor):
    """A vision `model`, by its name on the hub or its folder: one vector, or one for each patch.

    The whole image is made `side` pixels square, by default the size that the model was trained on.
    Unless `precision` or `revision` is given, a new view is int8 where that is close to float32.
    """

    model: str
    tokens: Literal["image", "patches"] = "image"
    side: Annotated[int, Between(32, 1024)] | None = None
    revision: str | None = field(default=None, repr=False)
    precision: Precision | None = field(default=None, repr=False)

    weight = 5.0
    is_slow = True

    @property
    def reads_text(self) -> bool:
        if self.tokens != "image":
            return False
        try:
            record = self._entry().record()
            return record.reads_text if record else hub.has_text_side(self.model, self.revision)
        except (PluginError, OSError, ValueError):
            return False

    def fetch(self) -> Self:
        require_extra("neural")
        pinned = replace(self, revision=hub.fetch(self.model, self.revision))
        record = pinned._entry().make()
        if self.precision == "int8" and self.tokens not in record.int8_cosines:
            raise SpecError(f"the model {self.model} {record.caveats[0]}; leave out `precision`")
        for caveat in record.caveats:
            log.warning("the model %s %s", self.model, caveat)
        # Views from before there was a choice have a revision and no precision.
        # Patches take the precision of the whole vector, so that the two share a forward pass.
        if self.precision or self.revision:
            return replace(pinned, precision=self.precision or "float32")
        return replace(pinned, precision=best_precision(record, "image"))

    def extract_batch(self, images: Sequence[Pixels]) -> Iterator[Samples]:
        model = self._model()
        for start in range(0, len(images), _BATCH):
            batch = images[start : start + _BATCH]
            vectors, patches = model.look([image.image for image in batch])
            across = math.isqrt(patches.shape[1])
            for image, vector, own in zip(batch, vectors, patches, strict=True):
                if self.tokens == "image":
                    yield Samples(vector[None])
                else:
                    yield Samples(own, centres(across, across, 0.5, 1) * image.size / across)

    def extract_text(self, texts: Sequence[str]) -> Array:
        return self._model().read(texts)

    def projection(self, other: Extractor) -> Callable[[Array], Array] | None:
        """From patches to the same model's vectors of whole images, which words are compared with."""
        whole = replace(self, tokens="image")
        if self.tokens == "patches" and other == whole:
            with contextlib.suppress(PluginError):  # Only its export may be at hand.
                return pooling.head(hub.folder(self.model, self.revision))
        return None

    def _entry(self) -> Entry:
        return Entry.of(self.model, self.revision, self.side)

    def _model(self) -> Model:
        require_extra("neural")
        return load(self._entry(), self.precision or "float32")


@dataclass(frozen=True)
class Dinov2(Neural):
    """DINOv2 (Oquab et al., 2023), which was trained on pictures alone."""

    model: str = "facebook/dinov2-small"


@dataclass(frozen=True)
class Siglip(Neural):
    """SigLIP (Zhai et al., 2023), which was trained on captions, and so can be searched by words."""

    model: str = "google/siglip-base-patch16-224"

    weight = 8.0
