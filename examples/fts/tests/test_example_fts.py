"""These find the plugin by its entry point, so install it first."""

import pytest
from PIL import Image

import semblant

COLOURS = {"beach-dog": "red", "beach-cat": "blue", "park-dog": "navy", "hill": "green"}


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    for name, colour in COLOURS.items():
        Image.new("RGB", (32, 32), colour).save(tmp_path / f"photos/{name}.png")
    with semblant.open(tmp_path / "store", create=True) as collection:
        collection.index(tmp_path / "photos", views="yuv/histogram", jobs=1)
        yield collection


def found(photos, text, *images):
    hits = photos.search(images, text=text, first_stage="example-fts")
    return [hit.id.removesuffix(".png") for hit in hits]


def test_the_name_with_the_most_words_comes_first(photos):
    assert found(photos, "beach dog") == ["beach-dog", "beach-cat", "park-dog"]


def test_with_a_picture_the_words_choose_and_the_picture_ranks(photos):
    assert found(photos, "beach", Image.new("RGB", (32, 32), "blue")) == ["beach-cat", "beach-dog"]


def test_words_are_never_taken_for_syntax(photos):
    assert found(photos, 'hill" NOT (* id:') == ["hill"]


def test_the_index_follows_a_rename(photos, tmp_path):
    (tmp_path / "photos/hill.png").rename(tmp_path / "photos/meadow.png")
    photos.index(jobs=1)
    assert (found(photos, "hill"), found(photos, "meadow")) == ([], ["meadow"])


def test_it_keeps_the_protocol():
    semblant.testing.check("example-fts")
