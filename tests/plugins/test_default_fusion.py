"""Which model leads a search, with stand-ins that need no download."""

from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image

import semblant

DINO, SIGLIP = "first/point", "second/point"


@dataclass(frozen=True)
class First(semblant.Extractor):
    """A picture's red, as an angle."""

    model: str = "facebook/dinov2-small"
    weight, channel = 5.0, 0

    def extract(self, image):
        angle = np.pi * image.rgb[..., self.channel].mean() / 255
        return np.array([[np.cos(angle), np.sin(angle)]])


@dataclass(frozen=True)
class Second(First):
    model: str = "google/siglip-base-patch16-224"
    weight, channel = 8.0, 1


class Plugin:
    @semblant.hookimpl
    def register_extractors(self, extractors):
        extractors.add("first", First)
        extractors.add("second", Second)


def filled(reds, greens):
    collection = semblant.open(":memory:", registry=semblant.Registry([Plugin()]))
    colours = enumerate(zip(reds, greens, strict=True))
    images = {str(n): Image.new("RGB", (8, 8), (*colour, 0)) for n, colour in colours}
    collection.add(images, views=[DINO, SIGLIP])
    return collection


def lead(pipeline):
    weights = {view.view: view.weight for view in pipeline.views}
    return (
        weights[DINO],
        weights[SIGLIP],
        semblant.Spec.parse(pipeline.fusion).settings.get("flattened"),
    )


WIDE, NARROW = range(0, 200, 20), range(0, 50, 5)


@pytest.mark.parametrize(("greens", "expected"), [(WIDE, (5, 8, DINO)), (NARROW, (8, 5, SIGLIP))])
def test_siglip_leads_unless_it_sees_all_pictures_as_alike(greens, expected):
    with filled(WIDE, greens) as collection:
        assert lead(plan := collection.plan()) == expected
        assert collection.search("0", pipeline=plan.to_json()) == collection.search("0")
        assert collection.tune(reset=True).weights == {DINO: expected[0], SIGLIP: expected[1]}


def test_stated_weights_choose_the_leader():
    with filled(WIDE, WIDE) as collection:
        assert lead(collection.plan(weights={DINO: 20})) == (20, 8, SIGLIP)
        assert lead(collection.plan(weights={DINO: 8})) == (8, 8, None)


def test_the_other_model_counts_only_for_close_matches():
    # To the leader, 1 is a little closer than 2 and 3. To the other, only 3 is a close match.
    reds, greens = [0, 200, 80, 2, *WIDE[5:]], [0, 30, 45, 45, *range(100, 250, 30)]
    with filled(reds, greens) as collection:
        options = {"within": ["1", "2", "3"], "rerank": False}
        assert [hit.id for hit in collection.search("0", **options)] == ["3", "1", "2"]
        linear = collection.search("0", fusion="saturating(flattened=None)", **options)
        assert [hit.id for hit in linear] == ["3", "2", "1"]
