from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

import numpy as np

from semblant import Array, Arrays, Between, Density, Domain, Sparse, SpecError

MAX_CELLS = 64**3
_DEFAULT_BINS = 8
_EMBEDDED_CELLS = 1024
# Keeps every cell of the background above zero, for a colour that the collection has never held.
_UNIFORM_SHARE = 0.1


@dataclass(frozen=True)
class Histogram(Density):
    """The share of samples in each cell of a grid, mixed with a little of a background.

    A `joint` histogram has a cell for each combination of bins. Otherwise each feature has a
    histogram of its own, and the density is their product. Settings left as None follow from
    the extractor. A model has `p`, the smoothed probabilities, and the raw `shares`.
    """

    bins: Annotated[int, Between(2, 4096)] | None = None
    smoothing: Annotated[float, Between(1e-12, 1)] = 0.001
    background: Literal["collection", "uniform"] = "collection"
    joint: bool | None = None
    range: tuple[float, float] | None = None

    family = "histogram"
    whole_criterion = "kl(symmetric=True)"

    def adapt(self, domain: Domain | None) -> Self:
        limits = self.range or (domain and (float(domain.low), float(domain.high)))
        if not limits or limits[0] >= limits[1]:
            raise SpecError("a histogram needs bounded features, or histogram(range=(LOW, HIGH))")
        codes = int(domain.high) if domain and domain.discrete else None
        if codes and self.bins not in (None, codes):
            raise SpecError(f"these features are {codes} codes, not {self.bins} bins")
        bins = self.bins or codes or _DEFAULT_BINS
        few = domain is not None and domain.dimensions <= 3 and not codes
        adapted = replace(
            self, bins=bins, joint=few if self.joint is None else self.joint, range=limits
        )
        if domain is not None:
            adapted._width(domain.dimensions)
        return adapted

    def fit(self, samples: Array) -> Arrays:
        counts = np.bincount(self._cells(samples).ravel(), minlength=self._width(samples.shape[1]))
        shares = (counts / len(samples)).astype(np.float32)
        return {"count": np.float32(len(samples)), "shares": Sparse.of(shares)}

    def calibrate(self, statistics: Arrays) -> Arrays:
        shares = statistics["shares"]
        uniform = np.full(shares.width, 1 / (shares.width if self.joint else self._bins))
        if self.background == "uniform":
            return {"background": uniform}
        mean = np.bincount(shares.cells, shares.values, shares.width) / len(shares)
        return {"background": (1 - _UNIFORM_SHARE) * mean + _UNIFORM_SHARE * uniform}

    def smooth(self, statistics: Arrays, calibration: Arrays) -> Arrays:
        shares = replace(statistics["shares"], values=statistics["shares"].values.astype(float))
        kept, floor = (
            (1 - self.smoothing) * shares.values,
            self.smoothing * calibration["background"],
        )
        return {"shares": shares, "p": replace(shares, values=kept, floor=floor)}

    def log_density(self, models: Arrays, samples: Array) -> Array:
        cells, p = self._cells(samples), models["p"]
        return np.array([np.log(p[n : n + 1].dense()[0])[cells].sum(axis=0) for n in range(len(p))])

    def draw(self, model: Arrays, count: int, random: "np.random.Generator") -> Array:
        # Evenly spaced quantiles in random order: far less noisy than independent draws.
        histograms = model["p"].reshape(1 if self.joint else -1, -1 if self.joint else self._bins)
        bins = [
            np.searchsorted(total, total[-1] * (random.permutation(count) + 0.5) / count)
            for total in histograms.cumsum(axis=1)
        ]
        if self.joint:
            dimensions = round(np.log(histograms.size) / np.log(self._bins))
            bins = list(np.unravel_index(bins[0], (self._bins,) * dimensions))
        low, high = self._range
        return np.asarray(low + (np.transpose(bins) + 0.5) * (high - low) / self._bins)

    def pool(self, statistics: Arrays) -> Arrays:
        counts, shares = statistics["count"].astype(float), statistics["shares"]
        weights = np.repeat(counts / counts.sum(), np.diff(shares.starts))
        pooled = np.bincount(shares.cells, weights * shares.values, shares.width)
        return {"count": np.float32(counts.sum()), "shares": Sparse.of(pooled.astype(np.float32))}

    def embed(self, models: Arrays, calibration: Arrays) -> Array:
        """The roots of the shares in the collection's commonest cells: Hellinger's distance."""
        common = np.sort(np.argsort(-calibration["background"], kind="stable")[:_EMBEDDED_CELLS])
        shares = models["shares"]
        steps = range(0, len(shares), 64)
        return np.asarray(
            np.sqrt(np.vstack([shares[n : n + 64].dense()[:, common] for n in steps]))
        )

    @property
    def _bins(self) -> int:
        assert self.bins is not None, "adapt fills this in"
        return self.bins

    @property
    def _range(self) -> tuple[float, float]:
        assert self.range is not None, "adapt fills this in"
        return self.range

    def _width(self, dimensions: int) -> int:
        width: int = self._bins**dimensions if self.joint else self._bins * dimensions
        if width > MAX_CELLS:
            raise SpecError(
                f"{self._bins} bins for each of {dimensions} features is past the limit of "
                f"{MAX_CELLS:,} cells; use fewer bins, or joint=False"
            )
        return width

    def _cells(self, samples: Array) -> Array:
        """The cell of each sample in each histogram, as `(histograms, n)`."""
        low, high = self._range
        scaled = (np.ascontiguousarray(samples.T, dtype=np.float32) - low) * (
            self._bins / (high - low)
        )
        bins: Array = scaled.clip(0, self._bins - 1, out=scaled).astype(np.int32)
        if not self.joint:
            return bins + self._bins * np.arange(len(bins), dtype=np.int32)[:, None]
        for feature in bins[1:]:
            bins[0] *= self._bins
            bins[0] += feature
        return bins[:1]
