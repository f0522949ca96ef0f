import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter

import pictures


def tinted(name, seed):
    """Shapes in a class's colour. No two are near copies, as those of `pictures.picture` can be."""
    grey = np.asarray(pictures.poster(seed, (96, 72)).convert("L"), float)[..., None]
    pixels = pictures.CLASSES[name][0] + 20 * (grey - grey.mean()) / grey.std()
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


@pytest.fixture
def faulty(empty):
    """Folders by split and class, with one fault of most kinds."""
    images = {
        f"{'train' if n else 'val'}/{name}/{n}.png": tinted(name, 10 * place + n)
        for place, name in enumerate(pictures.CLASSES)
        for n in range(8)
    } | {
        "train/grass/blurred.png": tinted("grass", 40).filter(ImageFilter.GaussianBlur(3)),
        "train/grass/dark.png": tinted("grass", 41).point(lambda value: value // 4),
        "train/grass/blank.png": Image.new("RGB", (96, 72), "white"),
        "train/grass/tiny.png": tinted("grass", 42).resize((24, 18)),
        "train/water/<b>&$x.png": tinted("brick", 43),
    }
    for name, image in images.items():
        pictures.save(image, Path("set", name))
    shutil.copy("set/train/brick/1.png", "set/val/brick/leak.png")
    shutil.copy("set/train/water/1.png", "set/train/water/1b.png")
    os.utime("set/train/water/1.png", (0, 1))
    empty.index("set", views="yuv/histogram", annotators="quality", jobs=1)
    return empty
