"""These find the plugin by its entry point, so install it first."""

import numpy as np
import pytest

import semblant


@pytest.mark.parametrize(
    "spec", ["example-extractor", "example-extractor(step=5)", "example-extractor-distance"]
)
def test_a_component_keeps_its_protocol(spec):
    semblant.testing.check(spec)


def test_stripes_find_stripes_that_run_the_same_way():
    def upright(width):
        return np.tile(np.arange(48) // width % 2 * 255, (48, 1)).astype(np.uint8)

    with semblant.open(":memory:") as collection:
        collection.add(
            [("level", upright(4).T), ("upright", upright(4))], views="example-extractor/point"
        )
        hits = collection.search(upright(5), criterion="example-extractor-distance")
    assert [hit.id for hit in hits] == ["upright", "level"]
