"""These find the plugin by its entry point, so install it first."""

import pytest
from example_page.routes import smallest
from PIL import Image

import semblant
import semblant_web


@pytest.fixture
def collection():
    with semblant.open(":memory:") as collection:
        sides = {"large": 64, "small": 32, "medium": 48}
        images = {name: Image.new("RGB", (side, side), "red") for name, side in sides.items()}
        collection.add(images, views="yuv/histogram")
        yield collection


def test_the_page_keeps_the_protocol():
    semblant.testing.check("example-page")


def test_the_smallest_come_first(collection):
    found = smallest(semblant_web.Site(collection), count=2)
    assert [item.id for item in found] == ["small", "medium"]
