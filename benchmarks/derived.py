"""Sets that are made, with fixed seeds, from the public ones."""

import csv
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.common import data, scratch

ENLARGEMENT = 8
CROPS = 200


def made(name: str, make: Callable[[Path], None]) -> Path:
    """The folder `name`, filled by `make` unless an earlier run finished it."""
    folder, draft = scratch() / "sets" / name, scratch() / "sets" / f"{name}.draft"
    if not folder.exists():
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        make(draft)
        draft.rename(folder)
    return folder


def saved(image: Image.Image, path: Path, **options: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)


def enlarged_corel() -> Path:
    def make(folder: Path) -> None:
        for file in sorted(data("corel").glob("*/*")):
            with Image.open(file) as image:
                size = image.width * ENLARGEMENT, image.height * ENLARGEMENT
                large = image.resize(size, Image.Resampling.BICUBIC)
            saved(large, folder / file.relative_to(data("corel")), quality=90)

    return made("enlarged", make)


def crops_of(name: str, source: Path) -> Path:
    """Crops of a fifth to a half of each side, saved as JPEG, with their boxes in truth.csv."""

    def make(folder: Path) -> None:
        random, files = np.random.default_rng(0), sorted(source.rglob("*.jpg"))
        rows = [("query", "source", "x", "y", "width", "height")]
        for n, chosen in enumerate(random.permutation(len(files))[:CROPS]):
            with Image.open(files[chosen]) as image:
                width, height = (int(side * random.uniform(0.2, 0.5)) for side in image.size)
                x, y = random.integers(image.width - width), random.integers(image.height - height)
                saved(image.crop((x, y, x + width, y + height)), folder / f"{n:03}.jpg", quality=85)
            origin = files[chosen].relative_to(source).as_posix()
            rows.append((f"{n:03}.jpg", origin, x, y, width, height))
        with (folder / "truth.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)

    return made(f"{name}-crops", make)


def patches(count: int, side: int, seed: int = 0) -> Iterator[tuple[str, Image.Image]]:
    """Distinct squares from the photographs, objects and textures, each with an id."""
    random = np.random.default_rng(seed)
    files = [
        file for name in ("corel", "coil", "brodatz") for file in sorted(data(name).glob("*/*"))
    ]
    areas = [6 if file.parents[1].name == "corel" else 1 for file in files]
    shares = random.multinomial(count, np.divide(areas, sum(areas)))
    for n, (file, share) in enumerate(zip(files, shares, strict=True)):
        if share:
            with Image.open(file) as image:
                room = image.width - side + 1, image.height - side + 1
                for corner in random.choice(room[0] * room[1], share, replace=False).tolist():
                    y, x = divmod(corner, room[0])
                    yield f"{n}-{x}-{y}", image.crop((x, y, x + side, y + side))


def at_scales() -> Path:
    """Forty textures, each in six tiles that are magnified from 1 to 2.7 times."""

    def make(folder: Path) -> None:
        for texture in sorted(data("brodatz").glob("*/"))[::2][:40]:
            for step, file in enumerate(sorted(texture.iterdir())[:6]):
                with Image.open(file) as tile:
                    side = tile.width / 1.22**step
                    zoomed = tile.resize(tile.size, Image.Resampling.BICUBIC, (0, 0, side, side))
                saved(zoomed, folder / texture.name / file.name)

    return made("scales", make)


def in_grey() -> Path:
    """Thirty objects on their one backdrop, without the colour that tells them apart."""

    def make(folder: Path) -> None:
        for thing in sorted(data("coil").glob("*/"))[::3][:30]:
            for file in thing.iterdir():
                with Image.open(file) as image:
                    saved(image.convert("L"), folder / thing.name / f"{file.stem}.png")

    return made("grey", make)


def montages(count: int) -> Path:
    """Pictures of full working size, each of four pieces of photographs, scaled, turned and bent.

    The bending gives a piece other keypoints each time that it is used.
    """

    def make(folder: Path) -> None:
        files = sorted([*data("corel").glob("*/*"), *data("sorts/scenes/images").iterdir()])
        pool, random = [cv2.imread(str(file)) for file in files], np.random.default_rng(0)
        for n in range(count):
            pieces = [_piece(pool[chosen], random) for chosen in random.integers(len(pool), size=4)]
            picture = np.vstack([np.hstack(pieces[:2]), np.hstack(pieces[2:])])
            path = folder / f"{n // 1000:03}" / f"{n % 1000:03}.jpg"
            saved(Image.fromarray(picture[..., ::-1]), path, quality=85)

    return made(f"montages-{count}", make)


def _piece(photograph: np.ndarray, random: np.random.Generator) -> np.ndarray:
    width, height = 192, 144
    y, x = np.mgrid[-1:1:7j, -1:1:9j] * np.reshape([height / 2, width / 2], (2, 1, 1))
    knots = (x + 1j * y + random.normal(0, 3, (*x.shape, 2)) @ (1, 1j)) * random.uniform(0.7, 1.4)
    knots *= np.exp(1j * random.normal(0, 0.3))
    knots += (random.uniform(0.3, 0.7, 2) * photograph.shape[1::-1]) @ (1, 1j)
    knots = np.dstack([knots.real, knots.imag]).astype(np.float32)
    # The outermost knots are half a cell from the edge.
    places = cv2.resize(knots, (width + 24, height + 24), interpolation=cv2.INTER_CUBIC)
    places = places[12:-12, 12:-12]
    return cv2.remap(photograph, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
