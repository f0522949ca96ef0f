"""`duplicates`: copies beside imagehash's perceptual hash, leaks, and its time as the count grows."""

import csv
import itertools
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

import semblant
from benchmarks import derived, edits
from benchmarks.common import data, new_collection, table, verdict

ORIGINALS, LEAKS_EACH, CLEAN = 200, 40, 200
COUNTS = (10_000, 30_000, 100_000)
Pairs = set[tuple[str, str]]
Change = Callable[[Image.Image, np.random.Generator], Image.Image]


def _cropped(image: Image.Image, random: np.random.Generator) -> Image.Image:
    left, top = random.uniform(0, 0.1, 2)
    box = np.multiply([left, top, left + 0.9, top + 0.9], image.size * 2)
    return image.crop(tuple(box.round()))


def _graded(image: Image.Image, random: np.random.Generator) -> Image.Image:
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        image = enhancer(image).enhance(random.uniform(0.7, 1.4))
    return image


CHANGES: dict[str, Change] = {
    "halved": lambda image, _: image.reduce(2),
    "quality 40": lambda image, _: image,
    "turned": lambda image, _: image.transpose(Image.Transpose.ROTATE_90),
    "mirrored": lambda image, _: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "cropped": _cropped,
}
HARDER: dict[str, Change] = {
    "doubled, quality 25": lambda image, _: ImageOps.scale(image, 2),
    "thumbnail": lambda image, _: ImageOps.contain(image, (96, 96)),
    "squashed": edits.squashed,
    "bars": lambda image, _: ImageOps.pad(image, (400, 400)),
    "framed": lambda image, random: ImageOps.expand(image, int(random.integers(4, 40)), "white"),
}
LARGE: dict[str, Change] = {
    "saved again": lambda image, _: image,
    "for the web": lambda image, _: image.resize((1600, 1200), Image.Resampling.LANCZOS),
    "another digit": lambda image, _: _numbered(image, "413.80"),
}
QUALITIES = {"quality 40": 40, "doubled, quality 25": 25}
EDITS: dict[str, Change] = edits.EDITS | {"graded": _graded}


def run() -> None:
    copies()
    look_alikes()
    leaks()
    growth()


def copies() -> None:
    for kind, changes in (("copies", CHANGES), ("harder-copies", HARDER)):
        rows = []
        for name, source in (("corel", data("corel")), ("scenes", data("sorts/scenes/images"))):
            folder = with_copies(f"{name}-{kind}", source, changes)
            files, groups = sorted(folder.glob("*/*")), ours(folder)
            names = {file.name for file in files}
            truth = pairs_in([[_id(f) for f in files if f.name == name] for name in names])
            found = {"`duplicates`": pairs_in(groups)} | phash(files, (4, 10, 16))
            firsts = {"`duplicates`": np.mean([g[0].startswith("original/") for g in groups])}
            for system, pairs in found.items():
                recalls = [
                    np.mean([pair in pairs for pair in truth if _folders(pair) == {"original", c}])
                    for c in changes
                ]
                right = len(pairs & truth)
                scores = f"{right / len(pairs):.4f}", right / len(truth)
                rows.append([name, system, *scores, *recalls, firsts.get(system, "")])
        header = ["Set", "System", "Precision", "Recall", *changes, "Original first"]
        table(f"Pairs of {kind.replace('-', ' ')}", header, rows)


def look_alikes() -> None:
    rows = []
    for name in ("coil", "brodatz"):
        found = {"`duplicates`": pairs_in(ours(data(name)))}
        found |= phash(sorted(data(name).glob("*/*")), (4, 10))
        rows.append([name, *map(len, found.values())])
    table("Pairs of look-alikes taken for copies", ["Set", *found], rows)


def leaks() -> None:
    folder = with_leaks()
    with (folder / "truth.csv").open(newline="") as file:
        sources = dict(csv.reader(file))
    rows = []
    with new_collection() as collection:
        collection.index(folder, jobs=1)
        for edited in (False, True):
            groups, cpu, wall = _timed(collection, against="test", edited=edited)
            homes = {name: group for group in groups for name in group}
            found = {name: source in homes.get(name, ()) for name, source in sources.items()}
            shares = [np.mean([v for k, v in found.items() if f"/{e}/" in k]) for e in EDITS]
            share = np.mean([*found.values()])
            clean = sum(name.startswith("test/clean/") for name in homes)
            mixed = sum(sum(name.startswith("train/") for name in group) > 1 for group in groups)
            goal = verdict(share, 0.95) if edited else ""
            rows.append([edited, share, goal, *shares, clean, mixed, f"{cpu:.0f}", f"{wall:.0f}"])
    wrong = [f"Clean pictures reported, of {CLEAN}", "Groups with several of train"]
    header = ["`--edited`", "Found", "Goal", *EDITS, *wrong, "CPU, s", "Wall, s"]
    table("Simulated leaks from train into test", header, rows)


def growth() -> None:
    folder, rows = mosaics(), []
    parts = sorted(folder.iterdir())
    with new_collection() as collection:
        for count in COUNTS:
            collection.index(parts[: count // 1000], views="layout/template", jobs=1)
            groups, cpu, wall = _timed(collection)
            pairs = pairs_in(groups)
            right = sum(Path(a).name[:6] == Path(b).name[:6] for a, b in pairs)
            scores = right / len(pairs), right / (count // 100)
            rows.append([f"{count:,}", f"{cpu:.1f}", f"{wall:.1f}", 1e3 * cpu / count, *scores])
    header = ["Pictures", "CPU, s", "Wall, s", "CPU for each, ms", "Precision", "Recall"]
    table("Time as the count grows", header, rows)


def with_copies(name: str, source: Path, changes: dict[str, Change]) -> Path:
    """All of a set, and a copy of each kind of some of it."""

    def make(folder: Path) -> None:
        random, files = np.random.default_rng(0), sorted(source.rglob("*.jpg"))
        (folder / "original").mkdir()
        for file in files:
            shutil.copy(file, folder / "original")
        for chosen in random.permutation(len(files))[:ORIGINALS]:
            with Image.open(files[chosen]) as image:
                for title, change in changes.items():
                    path, quality = folder / title / files[chosen].name, QUALITIES.get(title, 90)
                    derived.saved(change(image, random), path, quality=quality)

    return derived.made(name, make)


def with_leaks() -> Path:
    """Corel split in two, with edits of some of train added to test. truth.csv has their sources."""

    def make(folder: Path) -> None:
        random, files, rows = np.random.default_rng(0), sorted(data("corel").glob("*/*")), []
        files = [files[n] for n in random.permutation(len(files))]
        for name, part in (("test/clean", files[:CLEAN]), ("train", files[CLEAN:])):
            (folder / name).mkdir(parents=True)
            for file in part:
                shutil.copy(file, folder / name)
        for edit, file in zip([*EDITS] * LEAKS_EACH, files[CLEAN:], strict=False):
            with Image.open(file) as image:
                name = f"test/{edit}/{file.name}"
                derived.saved(EDITS[edit](image.convert("RGB"), random), folder / name, quality=75)
            rows.append((name, f"train/{file.name}"))
        with (folder / "truth.csv").open("w", newline="") as truth:
            csv.writer(truth).writerows(rows)

    return derived.made("leaks", make)


def mosaics() -> Path:
    """Folders of 1,000 files, each of four patches of corel. One in a hundred is a copy."""

    def make(folder: Path) -> None:
        random = np.random.default_rng(0)
        photos = [
            np.asarray(Image.open(f).convert("RGB")) for f in sorted(data("corel").glob("*/*"))
        ]

        def patch() -> np.ndarray:
            photo = photos[random.integers(len(photos))]
            top, left = random.integers(np.subtract(photo.shape[:2], 64))
            return photo[top : top + 64, left : left + 64]

        for n in range(max(COUNTS)):
            part = folder / f"{n // 1000:03}"
            if n % 100 < 99:
                image = Image.fromarray(
                    np.vstack([np.hstack([patch(), patch()]) for _ in range(2)])
                )
                derived.saved(image, part / f"{n:06}.jpg", quality=90)
            else:
                derived.saved(image.resize((96, 96)), part / f"{n - 1:06}-copy.jpg", quality=75)

    return derived.made("mosaics", make)


def large_photographs() -> Path:
    """Simulated: each is a hundred of corel's, with a sensor's noise and a number in small type."""

    def make(folder: Path) -> None:
        random, files = np.random.default_rng(0), sorted(data("corel").glob("*/*"))
        for n, (title, change) in enumerate([*CHANGES.items(), *LARGE.items()]):
            tiles = [Image.open(f).resize((400, 300)) for f in random.choice(files, (100,))]
            values = np.vstack([np.hstack(tiles[row::10]) for row in range(10)])
            values = values + 2 * random.standard_normal((3000, 4000, 1), dtype=np.float32)
            image = _numbered(Image.fromarray(values.clip(0, 255).astype(np.uint8)), "418.80")
            derived.saved(image, path := folder / "original" / f"{n}.jpg", quality=92)
            with Image.open(path) as image:
                quality = QUALITIES.get(title, 90)
                derived.saved(change(image, random), folder / title / path.name, quality=quality)

    return derived.made("large-photographs", make)


def _numbered(image: Image.Image, number: str) -> Image.Image:
    draw = ImageDraw.Draw(image)
    draw.rectangle((2490, 1690, 2570, 1730), "white")
    draw.text((2500, 1700), number, "black", font_size=14)
    return image


def ours(folder: Path) -> list[list[str]]:
    with new_collection() as collection:
        collection.index(folder, views="layout/template", jobs=1)
        return _timed(collection)[0]


def _timed(
    collection: semblant.Collection, *, against: str | None = None, edited: bool = False
) -> tuple[list[list[str]], float, float]:
    """The ids of each group, and the seconds of the processor and of the clock."""
    cpu, wall = time.process_time(), time.perf_counter()
    groups = collection.duplicates(against=against, edited=edited)
    ids = [[copy.id for copy in group] for group in groups]
    return ids, time.process_time() - cpu, time.perf_counter() - wall


def phash(files: list[Path], limits: tuple[int, ...]) -> dict[str, Pairs]:
    """Every pair whose hashes differ in at most so many bits."""
    import imagehash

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
