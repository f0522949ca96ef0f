"""Searching for a part of a picture, with the default views."""

import numpy as np
import pytest
from PIL import Image

import pictures
import semblant
from pictures import ids

BOX = 70, 30, 80, 60


def cut(image, box, scale=1):
    x, y, width, height = box
    part = image.crop((x, y, x + width, y + height))
    return pictures.encoded(part.resize((round(width * scale), round(height * scale))), "JPEG")


def scene(seed):
    image = pictures.scene(seed, (240, 160))
    return image.convert("L") if seed % 2 else image


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    for seed in range(40):
        pictures.save(scene(seed), folder / f"{seed}.png", compress_level=1)
    pictures.save(scene(50).resize((3000, 2000), Image.Resampling.BICUBIC), folder / "large.jpg")
    with semblant.open(":memory:") as collection:
        collection.index(folder, jobs=1)
        yield collection


@pytest.mark.parametrize("scale", [0.7, 1, 5])
@pytest.mark.parametrize("seed", [4, 7])
def test_the_source_comes_first_with_the_box(scenes, seed, scale):
    hits = scenes.search(cut(scene(seed), BOX, scale), part=True, locate=True)
    assert (hits[0].id, hits.found) == (f"{seed}.png", True)
    assert [hit.contains for hit in hits] == [True] + [False] * 9
    np.testing.assert_allclose(hits[0].box, BOX, atol=2)


def test_a_crop_of_a_large_photograph(scenes):
    box = 1900, 700, 620, 540
    large = scene(50).resize((3000, 2000), Image.Resampling.BICUBIC)
    [hit] = scenes.search(cut(large, box), locate=True, k=1)
    assert hit.id == "large.jpg"
    np.testing.assert_allclose(hit.box, box, atol=20)


def test_a_region_is_found_in_its_own_picture(scenes):
    hits = scenes.search("6.png", region=BOX, locate=True, include_query=True)
    np.testing.assert_allclose(hits[0].box, BOX, atol=2)
    marked = np.asarray(hits.sheet())[..., :3] == (255, 45, 85)
    assert marked.all(axis=2)[:, 200:].any()


def test_it_says_when_no_hit_holds_the_part(scenes):
    hits = scenes.search(cut(scene(60), BOX), part=True)
    assert (len(hits), hits.found) == (10, False)
    assert "No hit is likely" in hits.notes()[0]
    assert scenes.search(scene(60)).found is None


def test_hits_past_the_shortlists_stay_in_order(scenes):
    hits = scenes.search(cut(scene(4), BOX), part=True, k=100)
    assert len(hits) == 41
    assert [hit.distance for hit in hits] == sorted(hit.distance for hit in hits)
    assert ids(hits[:5]) == ids(scenes.search(cut(scene(4), BOX), part=True, exact=True, k=5))


def test_each_example_has_its_own_region(scenes):
    both = Image.fromarray(np.hstack([scene(2), scene(8)]))
    hits = scenes.search([both, scene(8)], region=[(240 + 10, 80, 80, 60), BOX], locate=True)
    assert (hits[0].id, hits[0].contains) == ("8.png", True)
    assert scenes.search([both, scene(2)], region=[BOX, None])[0].id == "2.png"


def test_locating_reads_the_files_if_the_view_is_not_stored(empty, tmp_path):
    for seed in (2, 4):
        pictures.save(scene(seed), tmp_path / "in" / f"{seed}.png")
    empty.index(tmp_path / "in", views="yuv/histogram", jobs=1)
    (tmp_path / "in/2.png").unlink()
    boxes = {hit.id: hit.box for hit in empty.search(cut(scene(4), BOX), locate=True)}
    assert boxes["2.png"] is None
    np.testing.assert_allclose(boxes["4.png"], BOX, atol=2)


@pytest.mark.parametrize("size", [(1, 1), (300, 2), (30, 30)])
def test_a_flat_or_tiny_part_is_searched_and_never_said_to_be_found(scenes, size):
    hits = scenes.search(Image.new("RGB", size, "grey"), locate=True, explain=True)
    assert (len(hits), hits.found) == (10, False)
