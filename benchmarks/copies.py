"""`duplicates` against imagehash's perceptual hash."""

import itertools
import shutil
from collections.abc import Callable
from pathlib import Path

import imagehash
import numpy as np
from PIL import Image

import semblant
from benchmarks import derived
from benchmarks.common import data, new_collection, table

ORIGINALS = 200
Pairs = set[tuple[str, str]]


def _cropped(image: Image.Image, random: np.random.Generator) -> Image.Image:
    left, top = random.uniform(0, 0.1, 2)
    box = np.multiply([left, top, left + 0.9, top + 0.9], image.size * 2)
    return image.crop(tuple(box.round()))


CHANGES: dict[str, Callable[[Image.Image, np.random.Generator], Image.Image]] = {
    "halved": lambda image, _: image.reduce(2),
    "quality 40": lambda image, _: image,
    "turned": lambda image, _: image.transpose(Image.Transpose.ROTATE_90),
    "mirrored": lambda image, _: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "cropped": _cropped,
}


def run() -> None:
    rows = []
    for name, source in (("corel", data("corel")), ("scenes", data("sorts/scenes/images"))):
        folder = with_copies(name, source)
        files = sorted(folder.glob("*/*"))
        truth = pairs_in([[_id(f) for f in files if f.name == n] for n in {f.name for f in files}])
        found = {"`duplicates`": ours(folder)} | phash(files, (4, 10, 16))
        for system, pairs in found.items():
            recalls = [
                float(
                    np.mean(
                        [pair in pairs for pair in truth if _folders(pair) == {"original", change}]
                    )
                )
                for change in CHANGES
            ]
            right = len(pairs & truth)
            rows.append([name, system, f"{right / len(pairs):.4f}", right / len(truth), *recalls])
    table("Pairs of copies", ["Set", "System", "Precision", "Recall", *CHANGES], rows)
    rows = []
    for name in ("coil", "brodatz"):
        found = {"`duplicates`": ours(data(name))} | phash(sorted(data(name).glob("*/*")), (4, 10))
        rows.append([name, *map(len, found.values())])
    table("Pairs of look-alikes taken for copies", ["Set", *found], rows)


def with_copies(name: str, source: Path) -> Path:
    """All of a set, and five copies each of some of it."""

    def make(folder: Path) -> None:
        random, files = np.random.default_rng(0), sorted(source.rglob("*.jpg"))
        (folder / "original").mkdir()
        for file in files:
            shutil.copy(file, folder / "original")
        for chosen in random.permutation(len(files))[:ORIGINALS]:
            with Image.open(files[chosen]) as image:
                for title, change in CHANGES.items():
                    quality = 40 if title == "quality 40" else 90
                    derived.saved(
                        change(image, random), folder / title / files[chosen].name, quality=quality
                    )

    return derived.made(f"{name}-copies", make)


def ours(folder: Path) -> Pairs:
    with new_collection() as collection:
        collection.index(folder, views="layout/template")
        groups: semblant.Duplicates = collection.duplicates()
        return pairs_in([[copy.id for copy in group] for group in groups])


def phash(files: list[Path], limits: tuple[int, ...]) -> dict[str, Pairs]:
    """Every pair whose hashes differ in at most so many bits."""
    bits = np.array([imagehash.phash(Image.open(file)).hash.ravel() for file in files], dtype=float)
    differences = bits @ (1 - bits).T + (1 - bits) @ bits.T
    return {
        f"`phash`, {limit} bits": pairs_in(
            [
                [_id(files[a]), _id(files[b])]
                for a, b in np.argwhere(np.triu(differences <= limit, 1))
            ]
        )
        for limit in limits
    }


def pairs_in(groups: list[list[str]]) -> Pairs:
    return {pair for group in groups for pair in itertools.combinations(sorted(group), 2)}


def _id(file: Path) -> str:
    return f"{file.parent.name}/{file.name}"


def _folders(pair: tuple[str, str]) -> set[str]:
    return {name.partition("/")[0] for name in pair}
