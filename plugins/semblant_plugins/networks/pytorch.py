"""A model's towers in PyTorch: what is exported, and what runs if that fails."""

import contextlib
import functools
import inspect
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from semblant import Array
from semblant_plugins.networks import hub

_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


class Network:
    """In float32, on the CPU."""

    def __init__(self, folder: Path, side: int | None) -> None:
        self.folder = folder
        settings = hub.settings(folder)
        with _silence():
            model, loading = transformers.AutoModel.from_pretrained(
                folder,
                config=_config(folder),
                use_safetensors=True,
                dtype=torch.float32,
                output_loading_info=True,
                **_LOCAL,
            )
            processor = _processor(folder, settings)
        self.missing_weights = sorted(loading["missing_keys"])
        self.has_text_side = hasattr(model, "get_text_features") and "text_config" in settings
        trained_side = _trained_side(processor)
        self.side = side or trained_side
        self.image_tower = ImageTower(model, processor, self.side, self.side != trained_side)
        self.text_tower = TextTower(model)
        for tower in (self.image_tower, self.text_tower):
            tower.eval().requires_grad_(False)

    def look(self, squares: Array) -> tuple[Array, Array]:
        vectors, patches = self.image_tower(torch.tensor(squares))
        return vectors.numpy(), patches.numpy()

    def read(self, phrases: Sequence[str]) -> Array:
        vectors: Array = self.text_tower(**self.tokens(phrases)).numpy()
        return vectors

    def tokens(self, phrases: Sequence[str]) -> dict[str, torch.Tensor]:
        tokens = self.tokenizer(
            list(phrases),
            padding="max_length",  # As SigLIP was trained.
            max_length=self.text_tower.model.config.text_config.max_position_embeddings,
            truncation=True,
            return_tensors="pt",
        )
        return {name: tokens[name] for name in ("input_ids", "attention_mask") if name in tokens}

    @functools.cached_property
    def tokenizer(self) -> Any:
        with _silence():
            return transformers.AutoTokenizer.from_pretrained(self.folder, **_LOCAL)


class ImageTower(torch.nn.Module):  # type: ignore[misc]
    """From bytes `(n, side, side, 3)` to vectors `(n, d)` and patches `(n, patches, d)`, row by row."""

    def __init__(self, model: Any, processor: Any, side: int, is_resized: bool) -> None:
        super().__init__()
        self.model = model
        self._is_dual = hasattr(model, "get_image_features")
        self._timm = getattr(model, "timm_model", None)
        self._call = model.get_image_features if self._is_dual else model.forward
        self._takes = set(inspect.signature(self._call).parameters)
        self._options = {}
        if is_resized and "interpolate_pos_encoding" in self._takes:
            self._options["interpolate_pos_encoding"] = True
        if is_resized and hasattr(self._timm, "set_input_size"):
            model.timm_model.set_input_size(img_size=(side, side))
        mixing, black = _colour_map(processor)
        self.register_buffer("mixing", mixing)
        self.register_buffer("black", black)

    def forward(self, squares: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        pixels = torch.einsum("nyxc,cd->ndyx", squares.float(), self.mixing) + self.black
        output = self._call(**self._inputs(pixels), **self._options)
        tokens = output.last_hidden_state
        if tokens.ndim == 4:  # A convolutional network's map.
            has_channels_last = getattr(self._timm, "output_fmt", None) == "NHWC"
            tokens = tokens.flatten(1, 2) if has_channels_last else tokens.flatten(2).mT
        prefix = getattr(self._timm, "num_prefix_tokens", 0)
        prefix += getattr(self.model.config, "num_register_tokens", 0)
        patches = tokens[:, -(math.isqrt(tokens.shape[1] - prefix) ** 2) :]
        if self._is_dual or self._timm is not None:
            return output.pooler_output, patches
        has_class_token = tokens.shape[1] > patches.shape[1]
        return tokens[:, 0] if has_class_token else patches.mean(dim=1), patches

    def _inputs(self, pixels: torch.Tensor) -> dict[str, torch.Tensor]:
        if "spatial_shapes" not in self._takes:
            return {"pixel_values": pixels}
        # NaFlex takes a sequence of patches, and the shape of their grid.
        config = self.model.config
        size = getattr(config, "vision_config", config).patch_size
        count, across = len(pixels), pixels.shape[2] // size
        grid = pixels[..., : across * size, : across * size].reshape(
            count, 3, across, size, across, size
        )
        return {
            "pixel_values": grid.permute(0, 2, 4, 3, 5, 1).reshape(count, across**2, -1),
            "pixel_attention_mask": pixels.new_ones((count, across**2), dtype=torch.int32),
            "spatial_shapes": pixels.new_full((count, 2), across, dtype=torch.int64),
        }


class TextTower(torch.nn.Module):  # type: ignore[misc]
    """From tokens to vectors `(n, d)`, in the space of the images' vectors."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor | None = None
    ) -> torch.Tensor:
        features = self.model.get_text_features(input_ids=input_ids, attention_mask=attention_mask)
        return features.pooler_output


def _config(folder: Path) -> Any:
    config = transformers.AutoConfig.from_pretrained(folder, **_LOCAL)
    # timm saves the size of a model's head there, and transformers then gives it twice.
    (getattr(config, "model_args", None) or {}).pop("num_classes", None)
    return config


def _processor(folder: Path, settings: dict[str, Any]) -> Any:
    """The model's own, or a plain one for those whose own needs torchvision or gives no image."""
    plain, kind = transformers.ViTImageProcessorPil, settings.get("model_type", "")
    if timm := settings.get("pretrained_cfg"):
        return plain(size=timm["input_size"][-1], image_mean=timm["mean"], image_std=timm["std"])
    if kind.startswith("dinov3"):
        return plain.from_pretrained(folder, **_LOCAL)
    processor = transformers.AutoImageProcessor.from_pretrained(folder, **_LOCAL)
    if kind.startswith("siglip2"):
        side = math.isqrt(processor.max_num_patches) * processor.patch_size
        return plain(size=side, image_mean=processor.image_mean, image_std=processor.image_std)
    return processor


def _trained_side(processor: Any) -> int:
    size = processor.crop_size if getattr(processor, "do_center_crop", False) else processor.size
    return int(size.get("height") or size["shortest_edge"])


def _colour_map(processor: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """A processor scales, shifts and may swap the channels. Black and the primaries show how."""
    colours = [(0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255)]
    images = [Image.new("RGB", (64, 64), colour) for colour in colours]
    pixels = processor(images, do_resize=False, do_center_crop=False, return_tensors="np")
    black, *primaries = np.asarray(pixels.pixel_values, np.float32)[:, :, 0, 0]
    return torch.tensor((primaries - black) / 255), torch.tensor(black[:, None, None])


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
