"""SigLIP's pooling head, which takes patch tokens into the space of words."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from semblant import Array
from semblant_plugins.networks import hub
from semblant_plugins.networks.weights import mapped

_PREFIX = "vision_model.head."
_AT_ONCE = 512


@functools.lru_cache(maxsize=2)
def head(folder: Path) -> Callable[[Array], Array] | None:
    """A function that pools each token alone, or None if the model has no such head."""
    if not hub.settings(folder).get("model_type", "").startswith("siglip"):
        return None
    own = ((name, array) for name, array in mapped(folder).items() if name.startswith(_PREFIX))
    weights = {name.removeprefix(_PREFIX): array.astype("f4") for name, array in own}
    if not weights:
        return None
    # Attention to one token gives that token's value, whatever the query and the key.
    for part in ("weight", "bias"):
        weights[f"value.{part}"] = np.split(weights[f"attention.in_proj_{part}"], 3)[2]
    return lambda tokens: np.concatenate(
        [_pooled(weights, tokens[n : n + _AT_ONCE]) for n in range(0, len(tokens), _AT_ONCE)]
    )


def _pooled(weights: dict[str, Array], tokens: Array) -> Array:
    def linear(name: str, values: Array) -> Array:
        return np.asarray(values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"])

    pooled = linear("attention.out_proj", linear("value", tokens))
    centred = pooled - pooled.mean(axis=1, keepdims=True)
    normal = centred / np.sqrt(pooled.var(axis=1, keepdims=True) + 1e-6)
    x = linear("mlp.fc1", normal * weights["layernorm.weight"] + weights["layernorm.bias"])
    gelu = 0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x)))
    return np.asarray(pooled + linear("mlp.fc2", gelu))
