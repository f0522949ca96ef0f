"""A model as the extractors use it, and the choice of what runs it."""

import functools
import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import xxhash
from PIL import Image

from semblant import Array, SpecError, require_extra
from semblant_plugins.networks import hub, runtime
from semblant_plugins.networks.cache import Entry, Record, graphs

if TYPE_CHECKING:
    from semblant_plugins.networks.pytorch import Network

Precision = Literal["int8", "float32"]

# A bare noun is unlike the captions that these models were trained on, so it is put in one too.
_PHRASINGS = ("{}", "a photo of {}.")
# The least cosine to float32 at which int8 is used unasked: a little below SigLIP's, whose mAP is known.
_CLOSE = 0.96

log = logging.getLogger("semblant.neural")
_loading = threading.RLock()


def best_precision(record: Record, tokens: str) -> Precision:
    """int8 if the trial found it close. A GPU is faster still, but gives float32."""
    is_close = record.int8_cosines.get(tokens, 0) >= _CLOSE
    return "int8" if is_close and not runtime.has_gpu() else "float32"


class Model:
    def __init__(self, entry: Entry, precision: Precision) -> None:
        self._entry, self._precision = entry, precision
        self._refusal: SpecError | None = None
        self._recent: dict[int, tuple[Array, Array]] = {}

    def look(self, images: Sequence[Image.Image]) -> tuple[Array, Array]:
        """Each image's vector `(n, d)`, and those of its patches `(n, patches, d)`, row by row.

        The last batch's are kept, so that views of the vectors and of the patches share one pass.
        """
        with _loading:
            record = self._record
            tower = self._image_tower if "image" in record.int8_cosines else self._network
        size = record.side, record.side
        squares = [np.asarray(image.resize(size, Image.Resampling.BICUBIC)) for image in images]
        keys, known = [xxhash.xxh3_128_intdigest(square.data) for square in squares], self._recent
        if new := {key: own for key, own in zip(keys, squares, strict=True) if key not in known}:
            outputs = zip(*tower.look(np.stack([*new.values()])), strict=True)
            known = known | dict(zip(new, outputs, strict=True))
        self._recent = {key: known[key] for key in keys}
        vectors, patches = map(np.stack, zip(*(known[key] for key in keys), strict=True))
        return vectors, patches

    def read(self, texts: Sequence[str]) -> Array:
        """A vector for each text, in the space of the images' vectors."""
        with _loading:
            tower = self._text_tower if "text" in self._record.int8_cosines else self._network
        vectors = tower.read([form.format(text.lower()) for text in texts for form in _PHRASINGS])
        units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(units.reshape(len(texts), len(_PHRASINGS), -1).mean(axis=1))

    @functools.cached_property
    def _record(self) -> Record:
        return self._intact()

    @functools.cached_property
    def _image_tower(self) -> runtime.ImageTower:
        on_gpu = self._precision == "float32" and runtime.has_gpu()
        return runtime.ImageTower(*self._files("image", self._precision), on_gpu=on_gpu)

    @functools.cached_property
    def _text_tower(self) -> runtime.TextTower:
        precision = self._precision if self._record.int8_cosines["text"] >= _CLOSE else "float32"
        return runtime.TextTower(*self._files("text", precision, runtime.TOKENIZER))

    @functools.cached_property
    def _network(self) -> "Network":
        require_extra("transformers")
        from semblant_plugins.networks.pytorch import Network

        return Network(hub.folder(self._entry.model, self._entry.revision), self._entry.side)

    def _files(self, tower: str, precision: str, *others: str) -> tuple[Path, Path | None]:
        weights = self._intact(f"{tower}-{precision}", *others).weights
        return graphs(self._entry.folder, tower)[precision], Path(weights) if weights else None

    def _intact(self, *prefixes: str) -> Record:
        if record := self._entry.record(*prefixes):
            return record
        if self._refusal:  # Or it would be tried again for every picture.
            raise self._refusal
        hub.folder(self._entry.model, self._entry.revision)
        log.warning("%s is being exported for ONNX Runtime, which is done once", self._entry.model)
        try:
            return self._entry.make()
        except SpecError as error:
            self._refusal = error
            raise


def load(entry: Entry, precision: Precision) -> Model:
    """The same one for all threads."""
    with _loading:
        return _load(entry, precision)


_load = functools.lru_cache(maxsize=4)(Model)
