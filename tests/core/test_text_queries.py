"""Search by words, and fetching, through an extractor that needs no download."""

import importlib.util
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

import pictures
import semblant

fetched = []


@dataclass(frozen=True)
class Colours(semblant.Extractor):
    revision: str | None = field(default=None, repr=False)

    def fetch(self):
        fetched.append(self.revision)
        return replace(self, revision=self.revision or "first")

    def extract(self, image):
        return image.rgb.mean(axis=(0, 1))[None]

    def extract_text(self, texts):
        return np.array([[text.count(word) for word in ("red", "green", "blue")] for text in texts])


class Plugin:
    @semblant.hookimpl
    def register_extractors(self, extractors):
        extractors.add("colours", Colours)


@pytest.fixture
def worded(photos):
    fetched.clear()
    with semblant.open(":memory:", registry=semblant.Registry([Plugin()])) as collection:
        collection.index(photos, views=["colours/point", "mrsar/gaussian"], jobs=1)
        yield collection


def kinds(hits):
    return [hit.id[:5] for hit in hits]


def test_words_use_the_views_that_read_them(worded):
    hits = worded.search(text="green", k=4)
    assert (kinds(hits), hits.query) == (["grass"] * 4, "green")
    assert [view["text"] for view in worded.info().views] == [True, False]
    assert hits.sheet().width > 500


def test_words_go_with_examples(worded):
    assert kinds(worded.search(text="green blue", unlike="grass/0.png", k=4)) == ["water"] * 4
    both = worded.search(pictures.picture("brick", 9), text="blue", k=8)
    assert set(kinds(both)) == {"brick", "water"}


def test_words_without_such_a_view_are_refused(collection):
    with pytest.raises(semblant.InputError, match="--neural"):
        collection.search(text="green")


def test_only_naming_a_view_to_index_fetches_and_it_keeps_its_revision(worded):
    worded.index(jobs=1)
    worded.search(pictures.picture("brick", 9), views="colours/point")
    assert fetched == [None]
    worded.index(views="colours/point", jobs=1)
    assert fetched == [None, "first"]
    view = worded.info().views[0]
    assert (view["name"], view["spec"][:25]) == ("colours/point", 'colours(revision="first")')


def test_a_missing_extra_gives_the_install_command(collection, monkeypatch):
    real = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda n, *a: None if n == "onnxruntime" else real(n, *a)
    )
    with pytest.raises(semblant.PluginError, match=r'pip install "\.\[neural\]"'):
        collection.index(neural=True)
    assert len(collection.info().views) == 2


def test_one_limit_serves_words_and_pictures(worded):
    by_words = worded.search(text="green", k=12)
    by_picture = worded.search(pictures.picture("grass", 9), k=12)
    assert by_words.pipeline.fusion == by_picture.pipeline.fusion
    for query in ({"text": "green"}, {"images": pictures.picture("grass", 9)}):
        assert kinds(worded.search(**query, k=12, max_distance=0.85)) == ["grass"] * 4
    assert np.median([hit.distance for hit in by_words]) == pytest.approx(1)
    assert worded.search(text="green", views="colours/point").pipeline.fusion is None
