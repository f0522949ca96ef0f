"""Large collections: models of real patches, each varied by about its distance to its nearest neighbour."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path

import faiss
import numpy as np

import semblant
from benchmarks import derived
from benchmarks.common import scratch

PATCHES, SIDE = 50_000, 64
TEXTURE, COLOUR = "mrsar(stride=3)/gaussian", "yuv/histogram"
DENSITIES = {"gaussian": "gaussian", "colour": "histogram(bins=8, joint=True, range=(0, 256))"}
CRITERIA = {"gaussian": "ml", "colour": "ml", "vectors": "euclidean"}
_UPPER = np.triu_indices(15)


def samples(count: int, seed: int) -> Iterator[dict[str, np.ndarray]]:
    """Each patch's samples in the two views."""
    registry = semblant.Registry()
    views = [semblant.View.parse(spec, registry) for spec in (TEXTURE, COLOUR)]
    for _, patch in derived.patches(count, SIDE, seed):
        pixels = semblant.Pixels(patch, patch.size)
        yield {
            name: v.extract([pixels])[0].values for name, v in zip(DENSITIES, views, strict=True)
        }


def originals() -> dict[str, np.ndarray]:
    def make(folder: Path) -> None:
        gaussian, colour = map(semblant.Registry().densities.build, DENSITIES.values())
        fits = [
            gaussian.fit(own["gaussian"])
            | {"shares": colour.fit(own["colour"])["shares"].dense()[0].astype("f")}
            for own in samples(PATCHES, 0)
        ]
        found = {name: np.array([fit[name] for fit in fits]) for name in fits[0]}
        calibration = gaussian.calibrate(found)
        places = gaussian.embed(gaussian.smooth(found, calibration), calibration).astype("f")
        gaps = {"gap": _gaps(places), "colour_gap": _gaps(np.sqrt(found["shares"]))}
        np.savez(
            folder / "patches.npz", **found, **gaps, places=places, pooled=calibration["pooled"]
        )

    return dict(np.load(derived.made("patches", make) / "patches.npz"))


def crowd(count: int) -> semblant.Collection:
    """With the views gaussian, colour, and vectors: the Gaussians' embeddings, padded to 136 floats."""
    collection = semblant.open(scratch() / f"crowd-{count}", create=True)
    if len(collection) == count:
        return collection
    with collection.batch():
        found = originals()
        chosen = np.random.default_rng(0).permutation(PATCHES)[:count]
        found = {
            name: array if name == "pooled" else array[chosen] for name, array in found.items()
        }
        for start in range(len(collection), count, PATCHES):
            random, ids = (
                np.random.default_rng(start),
                [f"{start + n:07}" for n in range(len(chosen))],
            )
            collection.add_statistics(
                "gaussian", DENSITIES["gaussian"], ids, _gaussians(found, random)
            )
            collection.add_statistics(
                "colour", DENSITIES["colour"], ids, _histograms(found, random)
            )
            steps = random.normal(size=found["places"].shape) * found["gap"][:, None] / 135**0.5
            collection.add_vectors("vectors", ids, padded(found["places"] + steps))
        # These are not the usual searches, so each has to ask for its index.
        for (view, criterion), exact in itertools.product(CRITERIA.items(), (True, False)):
            collection.search(ids[0], views=view, criterion=criterion, exact=exact)
    return collection


def padded(vectors: np.ndarray) -> np.ndarray:
    return np.pad(vectors, [(0, 0), (0, 1)]).astype("f")


def _gaps(points: np.ndarray) -> np.ndarray:
    return np.sqrt(faiss.knn(points, points, 2)[0][:, 1].clip(0))


def _gaussians(found: dict[str, np.ndarray], random: np.random.Generator) -> dict[str, np.ndarray]:
    """Each is moved and warped, in the units in which the pooled covariance is white."""
    count, lower = len(found["gap"]), np.linalg.cholesky(found["pooled"])
    step = found["gap"][:, None] / 255**0.5
    warp = (
        lower
        @ (np.eye(15) + step[..., None] * random.normal(size=(count, 15, 15)))
        @ np.linalg.inv(lower)
    )
    covariance = np.zeros((count, 15, 15))
    covariance[:, *_UPPER] = covariance[:, *_UPPER[::-1]] = found["covariance"]
    mean = found["mean"] + step * random.normal(size=(count, 15)) @ lower.T
    return {
        "count": found["count"],
        "mean": mean,
        "covariance": (warp @ covariance @ warp.mT)[:, *_UPPER],
    }


def _histograms(found: dict[str, np.ndarray], random: np.random.Generator) -> dict[str, object]:
    shares = semblant.Sparse.of(found["shares"])
    cells = np.diff(shares.starts)
    varied = shares.values * np.exp(
        2 * found["colour_gap"].repeat(cells) * random.normal(size=cells.sum())
    )
    varied /= shares.add_up(varied).repeat(cells)
    return {
        "count": np.full(len(cells), SIDE**2),
        "shares": dataclasses.replace(shares, values=varied),
    }
