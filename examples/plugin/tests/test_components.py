"""These find the plugin by its entry point, so install it first."""

import struct

import pytest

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
