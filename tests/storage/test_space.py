"""The space of removed images is used again, and a backup leaves it out."""

import numpy as np
import pytest
from PIL import Image

import pictures
import semblant
from semblant.images import previews


def size(collection):
    return (collection.path / "data.mdb").stat().st_size


def fill(collection, turn, count):
    ids = [f"{turn}/{n}" for n in range(count)]
    collection.add_vectors("mine", ids, np.random.default_rng(turn).random((count, 256)))


@pytest.mark.slow
def test_a_store_that_keeps_its_count_stops_growing(empty):
    sizes = []
    for turn in range(40):
        fill(empty, turn, 100)
        if turn >= 3:
            empty.remove(str(turn - 3))
        sizes.append(size(empty))
    assert len(empty) == 300
    assert sizes[-1] <= 1.25 * sizes[15]


@pytest.mark.parametrize("noise", [0, 20, 200])
def test_a_preview_fits_one_page_however_detailed(noise):
    rgb = pictures.poster(0, (192, 192)) + np.random.default_rng(0).normal(0, noise, (192, 192, 3))
    image = Image.fromarray(rgb.clip(0, 255).astype(np.uint8))
    assert 2000 < len(previews.encoded(semblant.Pixels(image, image.size))) <= 4096 - 16


def test_a_backup_leaves_the_free_space_out(empty):
    fill(empty, 0, 2000)
    fill(empty, 1, 10)
    empty.remove("0")
    assert empty.upkeep.backup("copy").size < size(empty) / 10
