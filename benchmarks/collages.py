"""Large collections of pictures of full working size, in the four views of the default search.

A collage is a crop of one real picture with a crop of another laid over it, each zoomed, turned and
lit anew. The first 40,000 items are collages, drawn and indexed. Each later one stands for two
of those side by side: its statistics are theirs pooled, which takes a hundredth of the time.
"""

import dataclasses
import functools
import shutil
from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image
from scipy import sparse

import semblant
from benchmarks.common import data, scratch
from semblant.storage.items import Item
from semblant.utils.digests import digest_of
from semblant.views import calibration
from semblant_plugins import normal

DRAWN = 40_000
VIEWS = semblant.DEFAULT_VIEWS[:4]
_SETS = ("corel", "coil", "brodatz", "sorts", "ratings", "sightings", "triplets")
_SIZES = ((384, 288), (384, 256), (288, 384), (384, 216))
# One real picture in this many is in no collage, and so can be a query from outside.
_HELD_OUT = 20
_POOLED_AT_ONCE = 16_384


def files(*, held_out: bool) -> list:
    found = [file for name in _SETS for file in sorted(data(name).rglob("*.[jp][pn]g"))]
    return [file for n, file in enumerate(found) if (n % _HELD_OUT == 0) == held_out]


def collection(count: int) -> semblant.Collection:
    path = scratch() / f"collages-{count}"
    if count > DRAWN and not path.exists():
        with collection(DRAWN) as drawn:
            shutil.copytree(drawn.path, path, ignore=shutil.ignore_patterns("cache"))
    found = semblant.open(path, create=True)
    if (held := len(found)) < min(count, DRAWN):
        found.add(collages(held, min(count, DRAWN)), views=VIEWS, previews=False, jobs=None)
    if len(found) < count:
        _add_pooled(found, count)
    found.prepare()
    return found


def collages(start: int, stop: int) -> Iterator[tuple[str, Image.Image]]:
    pool = [_reduced(file) for file in files(held_out=False)]
    for n in range(start, stop):
        random = np.random.default_rng(n)
        size = np.array(_SIZES[random.integers(len(_SIZES))])
        under, over = (pool[chosen] for chosen in random.integers(len(pool), size=2))
        picture = _shot(under, size, random)
        width, height = inset = (size * random.uniform(0.15, 0.7, 2)).astype(int)
        x, y = random.integers(size - inset)
        picture[y : y + height, x : x + width] = _shot(over, inset, random)
        yield f"{n:07}", Image.fromarray(picture)


def _reduced(file: object) -> np.ndarray:
    with Image.open(file) as image:
        image.thumbnail((512, 512))
        return np.asarray(image.convert("RGB"))


def _shot(picture: np.ndarray, size: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A part of the picture, with another exposure and white balance. A small one is repeated."""
    own = np.array(picture.shape[1::-1])
    zoom = min(max(size / own), 1.5) * random.uniform(1, 1.8)
    centre = own * random.uniform(0.3, 0.7, 2)
    matrix = cv2.getRotationMatrix2D(tuple(centre), random.normal(0, 12), zoom)
    matrix[:, 2] += size / 2 - centre
    warped = cv2.warpAffine(picture, matrix, tuple(size), borderMode=cv2.BORDER_REFLECT)
    gains = np.exp(random.normal(0, 0.15) + random.normal(0, 0.06, 3))
    return cv2.transform(warped, np.diag(gains))


def _add_pooled(collection: semblant.Collection, count: int) -> None:
    workspace = collection._workspace
    with workspace.read() as snapshot:
        drawn = [snapshot.statistics(v).get(np.arange(DRAWN))[1] for v in snapshot.manifest.views]

    def add(size: int, snapshot: object) -> None:
        random = np.random.default_rng(snapshot.manifest.count)
        pairs, share = random.integers(DRAWN, size=(2, size)), random.uniform(0.5, 0.95, (size, 1))
        numbers = np.array([snapshot.items.new_number() for _ in range(size)])
        items = [Item(n, f"{n:07}", digest_of(f"{n:07}")) for n in numbers.tolist()]
        for item in items:
            snapshot.items.enter(item)
        snapshot.items.put(items)
        for view, statistics in zip(snapshot.manifest.views, drawn, strict=True):
            pool = pooled_histograms if "shares" in statistics else pooled_gaussians
            block = {"count": statistics["count"][pairs[0]], **pool(statistics, pairs, share)}
            snapshot.put_statistics(view, numbers, block)

    while (held := len(collection)) < count:
        size = min(_POOLED_AT_ONCE - held % _POOLED_AT_ONCE, count - held)
        workspace.write(functools.partial(add, size))
    workspace.write(lambda snapshot: calibration.renew(snapshot))


def pooled_histograms(statistics: semblant.Arrays, pairs: np.ndarray, share: np.ndarray) -> dict:
    own = statistics["shares"]
    first, second = (
        sparse.csr_array((rows.values, rows.cells, rows.starts), shape=rows.shape)
        for rows in map(own.__getitem__, pairs)
    )
    both = sparse.diags_array(share[:, 0]) @ first + sparse.diags_array(1 - share[:, 0]) @ second
    both.sort_indices()
    starts, cells = both.indptr.astype(np.int64), both.indices.astype(own.cells.dtype)
    shares = dataclasses.replace(own, starts=starts, cells=cells, values=both.data.astype("f"))
    return {"shares": shares}


def pooled_gaussians(statistics: semblant.Arrays, pairs: np.ndarray, share: np.ndarray) -> dict:
    means, covariances = statistics["mean"][pairs], statistics["covariance"][pairs]
    gap = means[0] - means[1]
    within = share * covariances[0] + (1 - share) * covariances[1]
    between = share * (1 - share) * normal.packed(gap[:, :, None] * gap[:, None])
    return {
        "mean": (means[1] + share * gap).astype("f"),
        "covariance": (within + between).astype("f"),
    }
