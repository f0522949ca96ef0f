"""What people do to a picture before they ask where it came from. All of it is simulated."""

import csv
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from benchmarks import derived
from benchmarks.common import data

EACH = 100
Random = np.random.Generator


def screenshot(image: Image.Image, random: Random) -> Image.Image:
    """A post on a phone, or a page on a desk."""
    is_phone = random.random() < 0.5
    page = Image.new("RGB", (720, 1440) if is_phone else (1440, 900), "white")
    pen = ImageDraw.Draw(page)
    pen.rectangle((0, 0, page.width, 70), tuple(random.integers(200, size=3)))
    for top in range(90, page.height, 34):
        pen.text((30, top), _words(random, 20), "black", ImageFont.load_default(22))
    side = int(random.uniform(480, 680) if is_phone else random.uniform(360, 640))
    _paste(page, ImageOps.expand(ImageOps.contain(image, (side, side)), 12, "white"), random)
    return page


def meme(image: Image.Image, random: Random) -> Image.Image:
    image = ImageOps.contain(image, (600, 600))
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(image.height // 8)
    for share in (0.1, 0.9):
        place, words = (image.width / 2, share * image.height), _words(random, 3).upper()
        pen.text(place, words, "white", font, "mm", stroke_width=3, stroke_fill="black")
    return ImageOps.expand(image, (0, 60, 0, 0), "white")


def collage(image: Image.Image, random: Random) -> Image.Image:
    """Among three photographs that are not in the collection."""
    tiles = [image, *(_stranger(random) for _ in range(3))]
    page = Image.new("RGB", (820, 820), "white")
    for tile, place in zip(tiles, random.permutation(4), strict=True):
        page.paste(ImageOps.fit(tile, (400, 400)), (5 + place % 2 * 410, 5 + place // 2 * 410))
    return page


def printed(image: Image.Image, random: Random) -> Image.Image:
    """A photograph of a print with a white border: askew, unevenly lit, blurred and noisy."""
    paper = ImageOps.expand(ImageEnhance.Color(image).enhance(0.7), 14, "white")
    scene = _on(_stranger(random), paper, random, turn=0.3, skew=0.07)
    light = np.linspace(*random.uniform(0.6, 1.15, 2), scene.width)[:, None]
    pixels = np.asarray(scene.filter(ImageFilter.GaussianBlur(1.2))) * light
    pixels = pixels * random.uniform(0.85, 1.05, 3) + random.normal(10, 5, pixels.shape)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def tilted(image: Image.Image, random: Random) -> Image.Image:
    """By any angle, and in perspective."""
    return _on(Image.new("RGB", (1, 1), "grey"), image, random, turn=np.pi, skew=0.12)


def grey_crop(image: Image.Image, random: Random) -> Image.Image:
    size = np.multiply(image.size, random.uniform(0.45, 0.7, 2))
    corner = random.uniform(0, image.size - size)
    return ImageOps.scale(image.crop((*corner, *(corner + size))), 1.5).convert("L")


def squashed(image: Image.Image, random: Random) -> Image.Image:
    factors = random.permutation([1, random.uniform(0.6, 0.75)])
    return image.resize((factors * image.size).astype(int).tolist())


def watermark(image: Image.Image, random: Random) -> Image.Image:
    marks = Image.new("L", (2 * max(image.size),) * 2)
    pen, words = ImageDraw.Draw(marks), _words(random, 2).upper()
    for top in range(0, marks.height, 70):
        pen.text((0, top), f"{words}   " * 8, 120, ImageFont.load_default(32))
    mask = ImageOps.fit(ImageOps.crop(marks.rotate(30), marks.width // 4), image.size)
    return Image.composite(Image.new("RGB", image.size, "white"), image, mask)


EDITS: dict[str, Callable[[Image.Image, Random], Image.Image]] = {
    "screenshot": screenshot,
    "meme": meme,
    "collage": collage,
    "print": printed,
    "tilted": tilted,
    "mirrored": lambda image, _: ImageOps.mirror(image),
    "quarter turn": lambda image, _: image.transpose(Image.Transpose.ROTATE_90),
    "grey crop": grey_crop,
    "squashed": squashed,
    "watermark": watermark,
}


def edited(name: str, seed: int = 0) -> Path:
    """A folder of corel's pictures with one edit, and their sources in truth.csv."""

    def make(folder: Path) -> None:
        random = np.random.default_rng([seed, [*EDITS].index(name)])
        files, rows = sorted(data("corel").glob("*/*")), [("photo", "source")]
        for n, chosen in enumerate(random.permutation(len(files))[:EACH]):
            with Image.open(files[chosen]) as image:
                changed = EDITS[name](image.convert("RGB"), random)
            derived.saved(changed, folder / "photos" / f"{n:03}.jpg", quality=75)
            rows.append((f"{n:03}.jpg", files[chosen].relative_to(data("corel")).as_posix()))
        with (folder / "truth.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)

    return derived.made(f"{name}-{seed}", make)


def _words(random: Random, count: int) -> str:
    letters = [*"etaoinshrdlucmfw"]
    return " ".join("".join(random.choice(letters, random.integers(2, 8))) for _ in range(count))


def _stranger(random: Random) -> Image.Image:
    with Image.open(random.choice(sorted(data("ratings/animals/images").iterdir()))) as image:
        return image.convert("RGB")


def _paste(page: Image.Image, image: Image.Image, random: Random) -> None:
    page.paste(image, random.integers(np.subtract(page.size, image.size) + 1).tolist())


def _on(
    ground: Image.Image, image: Image.Image, random: Random, *, turn: float, skew: float
) -> Image.Image:
    """The image on a ground of 800 x 800, turned, with each corner moved by up to `skew`."""
    corners = np.array([0, 1, 1 + 1j, 1j])
    corners = corners.real * image.width + 1j * corners.imag * image.height
    placed = (corners - corners.mean()) / max(image.size)
    placed += skew * (random.uniform(-1, 1, 4) + 1j * random.uniform(-1, 1, 4))
    placed = placed * random.uniform(450, 600) * np.exp(1j * random.uniform(-turn, turn))
    pairs = (np.float32([z.real, z.imag]).T for z in (corners, placed + 400 + 400j))
    scene = np.array(ground.resize((800, 800)))
    warp = cv2.getPerspectiveTransform(*pairs)
    cv2.warpPerspective(
        np.asarray(image), warp, (800, 800), scene, borderMode=cv2.BORDER_TRANSPARENT
    )
    return Image.fromarray(scene)
