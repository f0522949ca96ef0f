"""Running a Hugging Face model, on a GPU if there is one."""

import contextlib
import functools
import math
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

from semblant import Array

# A bare noun is unlike the captions that these models were trained on, so it is put in one too.
_PHRASINGS = ("{}", "a photo of {}.")
_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}

_loading = threading.Lock()


class Network:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        with _silence():
            self._processor = transformers.AutoImageProcessor.from_pretrained(folder, **_LOCAL)
            model = transformers.AutoModel.from_pretrained(
                folder, use_safetensors=True, dtype=_precision(), **_LOCAL
            )
        self._model: Any = model.to(self._device).eval().requires_grad_(False)

    def look(self, images: Sequence[Image.Image], side: int | None) -> tuple[Array, Array]:
        """Each image's vector `(n, d)`, and those of its patches `(n, patches, d)`, row by row."""
        side = side or self._trained_side()
        squares = [image.resize((side, side), Image.Resampling.BICUBIC) for image in images]
        pixels = self._processor(
            squares, do_resize=False, do_center_crop=False, return_tensors="pt"
        ).pixel_values.to(self._device, self._model.dtype)
        is_dual = hasattr(self._model, "get_image_features")
        output = (self._model.get_image_features if is_dual else self._model)(pixel_values=pixels)
        tokens = output.last_hidden_state
        if tokens.ndim == 4:  # A convolutional network's map.
            tokens = tokens.flatten(2).mT
        patches = tokens[:, -(math.isqrt(tokens.shape[1]) ** 2) :]
        if is_dual:
            vectors = output.pooler_output
        else:
            has_class_token = tokens.shape[1] > patches.shape[1]
            vectors = tokens[:, 0] if has_class_token else patches.mean(dim=1)
        return _array(vectors), _array(patches)

    def read(self, texts: Sequence[str]) -> Array:
        """A vector for each text, in the space of the images' vectors."""
        tokens = self._tokenizer(
            [phrasing.format(text.lower()) for text in texts for phrasing in _PHRASINGS],
            padding="max_length",  # As SigLIP was trained.
            max_length=self._model.config.text_config.max_position_embeddings,
            truncation=True,
            return_tensors="pt",
        )
        vectors = self._model.get_text_features(**tokens.to(self._device)).pooler_output
        units = torch.nn.functional.normalize(vectors.float())
        return _array(units.reshape(len(texts), len(_PHRASINGS), -1).mean(dim=1))

    @functools.cached_property
    def _tokenizer(self) -> Any:
        with _silence():
            return transformers.AutoTokenizer.from_pretrained(self._folder, **_LOCAL)

    def _trained_side(self) -> int:
        size = getattr(self._processor, "crop_size", None) or self._processor.size
        return int(size.get("height") or size["shortest_edge"])


def load(folder: Path) -> Network:
    """Loaded once for all threads."""
    with _loading:
        return _load(folder)


@functools.lru_cache(maxsize=4)
def _load(folder: Path) -> Network:
    return Network(folder)


def _precision() -> torch.dtype:
    """bfloat16 only where the hardware has it: emulated, it is slower than float32."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = not torch.accelerator.is_available() and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def _array(tensor: torch.Tensor) -> Array:
    array: Array = tensor.float().cpu().numpy()
    return array


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    """The library prints nothing, and leaves the host's settings as they were."""
    logging: Any = transformers.utils.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
