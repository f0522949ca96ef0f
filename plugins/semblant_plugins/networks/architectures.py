"""The towers of DINOv2 and SigLIP, of any size, written as graphs straight from their weights."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from semblant import Array
from semblant_plugins.networks import hub, int8, weights
from semblant_plugins.networks.graph import Graph

# What transformers takes where a configuration is silent.
_DEFAULTS = {"num_attention_heads": 12, "num_hidden_layers": 12, "layer_norm_eps": 1e-6}
_GELUS = {"gelu": "none", "gelu_pytorch_tanh": "tanh"}
_FILES = {"dinov2": [], "siglip": ["tokenizer.json", "tokenizer_config.json"]}
_PROCESSOR = "preprocessor_config.json"


def is_known(folder: Path) -> bool:
    """Whether the model is one of these, with its files as their makers publish them."""
    own = hub.settings(folder)
    files = _FILES.get(own.get("model_type", ""))
    parts = own, own.get("vision_config", {}), own.get("text_config", {})
    return (
        files is not None
        and all((folder / name).exists() for name in (_PROCESSOR, *files))
        and all(part.get("hidden_act", "gelu") in _GELUS for part in parts)
        and {"size", "image_mean", "image_std"} <= _processor(folder).keys()
    )


def trained_side(folder: Path) -> int:
    own = _processor(folder)
    size = own["crop_size" if own.get("do_center_crop", "crop_size" in own) else "size"]
    return size if isinstance(size, int) else int(size.get("height") or size["shortest_edge"])


def image_tower(folder: Path, side: int, precision: str) -> Graph:
    """From bytes `(1, side, side, 3)` to a vector `(1, d)` and patches `(1, patches, d)`."""
    is_siglip = hub.settings(folder)["model_type"] == "siglip"
    tower = _Siglip(folder, precision, "vision") if is_siglip else _Dinov2(folder, precision)
    black, white = _levels(_processor(folder))
    pixels = tower("Cast", tower.input("squares", "uint8", (1, side, side, 3)), to=1)
    pixels = tower("Transpose", pixels, perm=[0, 3, 1, 2])
    pixels = tower("Add", tower("Mul", pixels, (white - black) / 255), black)
    vector, patches = tower.look(pixels, side)
    tower.output(vector)
    tower.output(tower("Unsqueeze", patches, [0]))
    return tower


def text_tower(folder: Path, precision: str) -> Graph:
    """From tokens `(1, length)` to a vector `(1, d)`, in the space of the images' vectors."""
    tower = _Siglip(folder, precision, "text")
    tower.output(tower.read(tower.input("input_ids", "int64", (1, text_length(folder)))))
    return tower


def text_length(folder: Path) -> int:
    return int(hub.settings(folder)["text_config"].get("max_position_embeddings", 64))


def _processor(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / _PROCESSOR).read_bytes()))


def _levels(processor: dict[str, Any]) -> Array:
    """What the processor makes of 0 and of 255, in each channel."""
    scale = processor.get("rescale_factor", 1 / 255) if processor.get("do_rescale", True) else 1
    levels = np.array([[0], [255 * scale]], np.float32)
    if processor.get("do_normalize", True):
        levels = (levels - np.float32(processor["image_mean"])) / np.float32(processor["image_std"])
    return levels[..., None, None]


class _Transformer(Graph):
    """Tokens are a matrix. With an axis for the batch, ONNX Runtime would fuse a slower norm."""

    def __init__(self, folder: Path, precision: str, prefix: str, settings: dict[str, Any]) -> None:
        super().__init__()
        self._weights, self._is_int8 = weights.mapped(folder), precision == "int8"
        self._prefix = prefix if any(name.startswith(prefix) for name in self._weights) else ""
        self._settings: dict[str, Any] = _DEFAULTS | settings

    def _weight(self, name: str) -> Array:
        return np.asarray(self._weights[self._prefix + name], np.float32)

    def _shared(self, name: str) -> str:
        """An input, which `runtime` gives from the maker's file, so that the graph holds no copy."""
        return self.input(self._prefix + name, "float32", self._weights[self._prefix + name].shape)

    def _linear(self, tokens: str, name: str, *, is_exact: bool = False) -> str:
        has_bias = f"{self._prefix}{name}.bias" in self._weights
        matrix = self._weight(f"{name}.weight")
        bias = self._weight(f"{name}.bias") if has_bias else np.zeros(len(matrix), np.float32)
        if self._is_int8 and not is_exact:
            return int8.product(self, tokens, matrix.T, bias)
        return self("Gemm", tokens, self._shared(f"{name}.weight"), bias, transB=1)

    def _norm(self, tokens: str, name: str) -> str:
        parts = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self("LayerNormalization", tokens, *parts, epsilon=self._settings["layer_norm_eps"])

    def _attention(self, tokens: str, *names: str) -> str:
        """The names are those of the queries, keys, values and output."""
        heads = self._settings["num_attention_heads"]
        parts = (self("Unsqueeze", self._linear(tokens, name), [0]) for name in names[:3])
        mixed = self("Attention", *parts, q_num_heads=heads, kv_num_heads=heads)
        return self._linear(self("Squeeze", mixed, [0]), names[3])

    def _mlp(self, tokens: str, name: str) -> str:
        kind = _GELUS[self._settings["hidden_act"]]
        wide = self("Gelu", self._linear(tokens, f"{name}.fc1"), approximate=kind)
        return self._linear(wide, f"{name}.fc2")

    def _patches(self, pixels: str, side: int, name: str, places: Array) -> str:
        """Row by row, each with its place, from a grid of those that is resized to theirs."""
        kernels, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        width, size, across = len(kernels), kernels.shape[-1], math.isqrt(len(places))
        grid, shape = places.T.reshape(1, width, across, across), [1, width, *[side // size] * 2]
        resized = self("Resize", grid, "", "", shape, mode="cubic")
        planes = self("Add", self("Conv", pixels, kernels, bias, strides=[size, size]), resized)
        return self("Transpose", self("Reshape", planes, [width, -1]))


class _Dinov2(_Transformer):
    def __init__(self, folder: Path, precision: str) -> None:
        super().__init__(
            folder, precision, "dinov2.", {"hidden_act": "gelu"} | hub.settings(folder)
        )

    def look(self, pixels: str, side: int) -> tuple[str, str]:
        [places], [first] = (
            self._weight(f"embeddings.{n}") for n in ("position_embeddings", "cls_token")
        )
        patches = self._patches(pixels, side, "embeddings.patch_embeddings.projection", places[1:])
        tokens = self("Concat", first + places[:1], patches, axis=0)
        for layer in (f"encoder.layer.{n}" for n in range(self._settings["num_hidden_layers"])):
            parts = "attention.query", "attention.key", "attention.value", "output.dense"
            names = (f"{layer}.attention.{part}" for part in parts)
            change = self._attention(self._norm(tokens, f"{layer}.norm1"), *names)
            tokens = self._added(tokens, change, f"{layer}.layer_scale1")
            change = self._mlp(self._norm(tokens, f"{layer}.norm2"), f"{layer}.mlp")
            tokens = self._added(tokens, change, f"{layer}.layer_scale2")
        tokens = self._norm(tokens, "layernorm")
        return self("Slice", tokens, [0], [1]), self("Slice", tokens, [1], [side**2])

    def _added(self, tokens: str, change: str, name: str) -> str:
        return self("Add", tokens, self("Mul", change, self._weight(f"{name}.lambda1")))

    def _mlp(self, tokens: str, name: str) -> str:
        if not self._settings.get("use_swiglu_ffn"):
            return super()._mlp(tokens, name)
        halves = self("Reshape", self._linear(tokens, f"{name}.weights_in"), [0, 2, -1])
        gate, value = (self("Gather", halves, np.array(half), axis=1) for half in (0, 1))
        wide = self("Mul", self("Mul", gate, self("Sigmoid", gate)), value)
        return self._linear(wide, f"{name}.weights_out")


class _Siglip(_Transformer):
    def __init__(self, folder: Path, precision: str, tower: str) -> None:
        own = {"hidden_act": "gelu_pytorch_tanh"} | hub.settings(folder).get(f"{tower}_config", {})
        super().__init__(folder, precision, f"{tower}_model.", own)

    def look(self, pixels: str, side: int) -> tuple[str, str]:
        places = self._weight("embeddings.position_embedding.weight")
        tokens = self._patches(pixels, side, "embeddings.patch_embedding", places)
        patches = self._norm(self._encoded(tokens), "post_layernorm")
        pooled = self._linear(self._probed(patches), "head.attention.out_proj", is_exact=True)
        change = self._mlp(self._norm(pooled, "head.layernorm"), "head.mlp")
        return self("Add", pooled, change), patches

    def read(self, numbers: str) -> str:
        table = self._shared("embeddings.token_embedding.weight")
        words = self("Gather", table, self("Squeeze", numbers, [0]))
        tokens = self("Add", words, self._weight("embeddings.position_embedding.weight"))
        last = self("Gather", self._encoded(tokens), [-1])
        return self._linear(self._norm(last, "final_layer_norm"), "head", is_exact=True)

    def _encoded(self, tokens: str) -> str:
        for layer in (f"encoder.layers.{n}" for n in range(self._settings["num_hidden_layers"])):
            names = (f"{layer}.self_attn.{part}_proj" for part in ("q", "k", "v", "out"))
            change = self._attention(self._norm(tokens, f"{layer}.layer_norm1"), *names)
            tokens = self("Add", tokens, change)
            change = self._mlp(self._norm(tokens, f"{layer}.layer_norm2"), f"{layer}.mlp")
            tokens = self("Add", tokens, change)
        return tokens

    def _probed(self, patches: str) -> str:
        """Attention from one fixed query, which needs no key or value of each patch."""
        probe, heads = self._weight("head.probe").ravel(), self._settings["num_attention_heads"]
        q, k, v = self._weight("head.attention.in_proj_weight").reshape(3, heads, -1, len(probe))
        biases = self._weight("head.attention.in_proj_bias").reshape(3, heads, -1)
        queries = np.einsum("hc,hcd->hd", q @ probe + biases[0], k) / math.sqrt(k.shape[1])
        shares = self("Softmax", self("Gemm", queries, patches, transB=1))
        means = self("Unsqueeze", self("MatMul", shares, patches), [1])
        values = self("Reshape", self("MatMul", means, v.mT), [1, -1])
        return self("Add", values, biases[2].ravel())
