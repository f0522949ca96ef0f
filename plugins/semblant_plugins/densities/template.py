from typing import Self

import numpy as np

from semblant import Array, Arrays, Density, Domain, SpecError
from semblant_plugins.extractors import layout

_FREQUENCIES = 4


class Template(Density):
    """The image itself, very small: a model has its `aspect`, 40 x 40 `grey` and 8 x 8 `chroma`."""

    family = "template"
    whole_criterion = "copy"
    part_criterion = "match"
    finds_wholes = False
    part_weight = 10.0

    def adapt(self, domain: Domain | None) -> Self:
        if domain != layout.DOMAIN:
            raise SpecError("a template is made from the extractor layout")
        return self

    def fit(self, samples: Array) -> Arrays:
        aspect, chroma, grey = layout.taken_apart(samples[0])
        return {
            "aspect": np.float32(aspect),
            "chroma": chroma.astype(np.uint8),
            "grey": reduced(grey, 2).round().astype(np.uint8),
        }

    def embed(self, models: Arrays, calibration: Arrays) -> Array:
        """What neither turning nor mirroring changes, and a slight crop changes little."""
        grey, chroma = reduced(models["grey"], 2), models["chroma"].astype(float)
        places = (np.arange(grey.shape[1]) + 0.5) / grey.shape[1]
        # The edges, which a crop takes, count least.
        taper = np.sqrt(np.sin(np.pi * places))
        waves = np.cos(np.pi * np.outer(np.arange(_FREQUENCIES), places)) * taper / taper.sum()
        mean = waves[0] @ grey @ waves[0]
        strengths = np.abs(waves @ (grey - mean[:, None, None]) @ waves.T)
        upper = np.triu_indices(_FREQUENCIES, 1)
        both = [f(strengths, strengths.mT)[:, *upper] for f in (np.maximum, np.minimum)]
        levels = np.quantile(grey[:, 1:-1, 1:-1], [0.1, 0.3, 0.5, 0.7, 0.9], axis=(1, 2)).T
        inner = chroma[..., 1:-1, 1:-1]
        colours = [inner.mean(axis=(2, 3)), inner.std(axis=(2, 3)), chroma.mean(axis=(2, 3))]
        return np.hstack([*both, strengths.diagonal(0, 1, 2)[:, 1:], levels / 3, *colours])


def reduced(grids: Array, factor: int) -> Array:
    """Square grids, with the mean of each `factor` x `factor` cells."""
    side = grids.shape[-1] // factor
    shares = np.repeat(np.eye(side, dtype=np.float32), factor, axis=1) / factor
    return np.asarray(shares @ grids.astype(np.float32) @ shares.T)
