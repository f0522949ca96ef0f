"""Small generated pictures: each class has its own colour and its own grain."""

import functools
import io

import numpy as np
from PIL import Image, ImageDraw

CLASSES = {
    "brick": ((190, 70, 50), 0.0),
    "grass": ((60, 160, 70), 1.6),
    "water": ((50, 90, 200), 0.8),
}


def _drawn_once(draw):
    """Many tests ask for the same pictures. Each gets a copy, which it may change."""
    kept = functools.lru_cache(256)(draw)
    return functools.wraps(draw)(lambda *arguments, **options: kept(*arguments, **options).copy())


def picture(name="brick", seed=0, size=(64, 48)):
    colour, angle = CLASSES[name]
    random = np.random.default_rng([seed, sorted(CLASSES).index(name)])
    y, x = np.mgrid[: size[1], : size[0]]
    stripes = np.sin((x * np.cos(angle) + y * np.sin(angle)) * random.uniform(0.7, 0.8))
    noise = random.normal(0, 9, (size[1], size[0], 3))
    pixels = colour + random.normal(0, 6, 3) + 30 * stripes[..., None] + noise
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


@_drawn_once
def scene(seed, size=(160, 120)):
    """A picture with detail at every scale, unlike that of any other seed."""
    random = np.random.default_rng(seed)
    pixels = np.zeros((size[1], size[0], 3)) + random.uniform(80, 170, 3)
    for cells, strength in ((3, 35), (8, 22), (24, 12), (64, 5)):
        layer = random.normal(0, strength, (cells, cells, 1)) + random.normal(
            0, strength / 2, (cells, cells, 3)
        )
        for channel in range(3):
            plane = Image.fromarray(layer[..., channel].astype(np.float32))
            pixels[..., channel] += np.asarray(plane.resize(size, Image.Resampling.BICUBIC))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


@_drawn_once
def poster(seed, size=(256, 192)):
    """Shapes on a scene, so that it has corners."""
    image, random = scene(seed, size), np.random.default_rng(seed)
    pen = ImageDraw.Draw(image)
    for _ in range(70):
        points = random.uniform(0, size) + random.normal(0, 13, (3, 2))
        pen.polygon(points.ravel().tolist(), tuple(random.integers(256, size=3)))
    return image


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def fill(folder, each=4):
    for name in CLASSES:
        for seed in range(each):
            save(picture(name, seed), folder / name / f"{seed}.png")
    return folder


def ids(hits):
    return [hit.id for hit in hits]
