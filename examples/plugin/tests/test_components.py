"""These find the plugin by its entry point, so install it first."""

import struct

import pytest
from PIL import Image

import semblant

RED_PIXEL = b"farbfeld" + struct.pack(">II4H", 1, 1, 65535, 0, 0, 65535)


@pytest.mark.parametrize(
    "spec",
    ["opponent", "laplace", "reciprocal-rank", "jaccard", "weights", "farthest-first", "sqlite"],
)
def test_a_component_keeps_its_protocol(spec):
    semblant.testing.check(spec)


@pytest.mark.parametrize("spec", ["geometric", "nearest", "reciprocal", "vlad", "vlad(8, grid=2)"])
def test_a_stage_or_a_codebook_keeps_its_protocol(spec):
    semblant.testing.check(spec)


def test_kl_keeps_its_protocol():
    semblant.testing.check("kl", density="laplace", extractor="opponent")


def test_farbfeld_keeps_its_protocol():
    semblant.testing.check("farbfeld", files=[RED_PIXEL])


def test_farbfeld_gives_the_colour_that_was_written():
    with semblant.open(":memory:") as collection:
        assert collection.gallery.picture(RED_PIXEL).rgb.tolist() == [[[255, 0, 0]]]


def test_each_page_of_a_tiff_is_an_item(tmp_path):
    first, *others = (Image.new("RGB", (40, 30), colour) for colour in ("red", "green", "blue"))
    first.save(book := tmp_path / "book.tif", save_all=True, append_images=others)
    semblant.testing.check("pages", address=str(book))
    with semblant.open(":memory:") as collection:
        collection.index(book, views="yuv/histogram", jobs=1)
        assert collection.search(others[1])[0].address == str(book / "0003.png")
