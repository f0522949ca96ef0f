"""Large collections with every view of `--neural`, derived from real pictures that are described.

The real ones come first. Each later item blends the statistics of two of them, with noise that
has the real ones' covariance, so that no two are alike in any view. No query is of a blended picture.
"""

import csv
import dataclasses
import functools
import shutil
from pathlib import Path

import numpy as np

import semblant
from benchmarks import collages
from benchmarks.common import data, scratch
from semblant.storage.items import Item
from semblant.utils.digests import digest_of
from semblant.views import calibration
from semblant_plugins import normal

_AT_ONCE = 4096
# The noise, in standard deviations of the real pictures: for neural vectors, and for the rest.
_VECTOR_NOISE, _NOISE = 0.6, 0.15
# The chance that a keypoint's bit is flipped: in its visual word, and after it.
_FLIPS = np.r_[np.full(20, 0.08), np.full(52, 0.2)]


def boxes() -> list[tuple[Path, tuple[int, ...]]]:
    """Every twelfth query of `logos` and `things`."""
    found = []
    for folder in (data("objects/logos"), data("objects/things")):
        with (folder / "queries.csv").open() as file:
            rows = list(csv.reader(file))[1::12]
        found += [(folder / "photos" / row[0], tuple(map(int, row[-4:]))) for row in rows]
    return found


def real() -> Path:
    """The store of the real pictures."""
    with semblant.open(scratch() / "blends-real", create=True) as collection:
        if not (done := collection.path / "done").exists():
            folders = [
                "objects/logos/photos",
                "objects/things/photos",
                "sightings/covers/collection",
            ]
            collection.index(map(data, folders), neural=True, previews=False)
            done.touch()
        return collection.path


def collection(count: int) -> semblant.Collection:
    """With no index yet. A run that was stopped is taken up again."""
    if not (path := scratch() / f"blends-{count}").exists():
        shutil.copytree(real(), path, ignore=shutil.ignore_patterns("cache"))
    found = semblant.open(path)
    if len(found) < count:
        add = functools.partial(_add, _parents(), count)
        while len(found) < count:
            found._workspace.write(add)
        found._workspace.write(calibration.renew)
    return found


def _parents() -> dict[str, semblant.Arrays]:
    asked = {file.name for file, _ in boxes()}
    with semblant.open(real()) as collection, collection.snapshot() as snapshot:
        items = ((item.number, snapshot.items.file(item)) for item in snapshot.items)
        numbers = [n for n, file in items if file.name not in asked and "covers" not in file.parts]
        return {v.name: snapshot.statistics(v).get(numbers)[1] for v in snapshot.manifest.views}


def _add(parents: dict[str, semblant.Arrays], count: int, snapshot: object) -> None:
    held = snapshot.manifest.count
    random, size = np.random.default_rng(held), min(_AT_ONCE - held % _AT_ONCE, count - held)
    pairs = random.integers(len(next(iter(parents.values()))["count"]), size=(2, size))
    share = random.uniform(0.5, 0.95, (size, 1)).astype("f")
    numbers = np.array([snapshot.items.new_number() for _ in range(size)])
    items = [
        Item(n, f"{n:07}", digest_of(f"{n:07}"), width=500, height=375) for n in numbers.tolist()
    ]
    for item in items:
        snapshot.items.enter(item)
    snapshot.items.put(items)
    for view in snapshot.manifest.views:
        own = parents[view.name]
        blend = next(blend for column, blend in _BLENDS.items() if column in own)
        blended = blend(own, pairs, share, random)
        block = {name: blended[name] if name in blended else own[name][pairs[0]] for name in own}
        snapshot.put_statistics(view, numbers, block)


def _noise(rows: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """With the rows' covariance: the sum of four of them, each less their mean and of either sign."""
    centred = rows - rows.mean(axis=0)
    a, b, c, d = (centred[chosen] for chosen in random.integers(len(rows), size=(4, size)))
    return (a - b + c - d) / 2


def _vectors(rows: np.ndarray, pairs: np.ndarray, share: np.ndarray, random: object) -> np.ndarray:
    """As widely spread as the real ones. Each has noise in all directions, so it is no sum of few."""
    centred = rows - (centre := rows.mean(axis=0))
    _, spreads, axes = _axes(centred.tobytes(), centred.shape)
    noise = random.standard_normal((len(share), len(axes)), "f") * spreads @ axes
    blend = share * centred[pairs[0]] + (1 - share) * centred[pairs[1]] + _VECTOR_NOISE * noise
    return centre + blend / np.sqrt(share**2 + (1 - share) ** 2 + _VECTOR_NOISE**2)


@functools.cache
def _axes(centred: bytes, shape: tuple[int, int]) -> tuple:
    return np.linalg.svd(np.frombuffer(centred, "f").reshape(shape) / shape[0] ** 0.5, False)


def _points(own: semblant.Arrays, *how: object) -> dict:
    return {"point": _vectors(own["point"], *how)}


def _regions(own: semblant.Arrays, pairs: np.ndarray, share: np.ndarray, random: object) -> dict:
    """Each region is one of either parent's about the new mean, with a quarter of another's bytes."""
    mean = _vectors(own["mean"] * own["step"], pairs, share, random)
    step = np.abs(mean).max(axis=1, keepdims=True) / 127
    places = np.arange(own["spreads"].shape[1])
    parent = np.where(random.random((len(share), len(places))) < share, *pairs[..., None])
    offsets = own["offsets"][parent, places]
    for start in random.choice(16, 4, replace=False):
        others = random.integers(len(own["offsets"]), size=parent.shape)
        offsets[..., start::16] = own["offsets"][..., start::16][others, places]
    mean = np.rint(mean / step).astype(np.int8)
    return {
        "mean": mean,
        "step": step,
        "offsets": offsets,
        "spreads": own["spreads"][parent, places],
    }


def _keypoints(own: semblant.Arrays, pairs: np.ndarray, _: object, random: object) -> dict:
    """As many as the first parent has, in its places, with the varied codes of any real keypoints."""
    codes = own["codes"][pairs[0]]
    masks = np.packbits(random.random((20_000, len(_FLIPS))) < _FLIPS, axis=1, bitorder="little")
    drawn, flipped = (
        rows.take(random.integers(len(rows), size=len(codes.values)), axis=0)
        for rows in (own["codes"].values, masks)
    )
    return {"codes": dataclasses.replace(codes, values=drawn ^ flipped)}


def _histograms(own: semblant.Arrays, pairs: np.ndarray, share: np.ndarray, random: object) -> dict:
    """Counted again from as many samples, so that rare cells drop out as they do in a picture."""
    shares = collages.pooled_histograms(own, pairs, share)["shares"]
    cells, samples = np.diff(shares.starts), own["count"][pairs[0]]
    varied = shares.values * np.exp(2 * _NOISE * random.standard_normal(cells.sum(), "f"))
    counts = np.rint(varied * samples.repeat(cells))
    starts = np.r_[0, (kept := counts > 0).cumsum()][shares.starts]
    values = counts * (shares.sum() / shares.add_up(counts)).repeat(cells)
    shares = semblant.Sparse(starts, shares.cells[kept], values[kept].astype("f"), shares.width)
    return {"shares": shares}


def _gaussians(own: semblant.Arrays, pairs: np.ndarray, share: np.ndarray, random: object) -> dict:
    pooled = collages.pooled_gaussians(own, pairs, share)
    scales = np.exp(_NOISE / 2 * random.standard_normal(pooled["mean"].shape, "f"))
    return {
        "mean": pooled["mean"] + _NOISE * _noise(own["mean"], len(share), random),
        "covariance": pooled["covariance"] * normal.packed(scales[:, :, None] * scales[:, None]),
    }


def _mixtures(own: semblant.Arrays, pairs: np.ndarray, share: np.ndarray, random: object) -> dict:
    """Each component is either parent's, moved by a share of its spread."""
    places = np.arange(own["weights"].shape[1])
    parent = np.where(random.random((len(share), len(places))) < share, *pairs[..., None])
    weights, means, variances = (own[n][parent, places] for n in ("weights", "means", "variances"))
    means += 2 * _NOISE * np.sqrt(variances) * random.standard_normal(means.shape, "f")
    weights += np.float32(1e-6)
    return {"weights": weights / weights.sum(1)[:, None], "means": means, "variances": variances}


def _layouts(own: semblant.Arrays, pairs: np.ndarray, share: np.ndarray, _: object) -> dict:
    """The second parent shows through the first."""
    first, second = own["grey"][pairs]
    return {"grey": (share[..., None] * first + (1 - share[..., None]) * second).astype(np.uint8)}


# By a column that only that density has.
_BLENDS = {
    "point": _points,
    "offsets": _regions,
    "codes": _keypoints,
    "shares": _histograms,
    "covariance": _gaussians,
    "variances": _mixtures,
    "grey": _layouts,
}
