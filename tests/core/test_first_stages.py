"""First stages that strangers write, on public names alone."""

import contextlib
import sqlite3

import numpy as np
import pytest

import pictures
import semblant
from pictures import ids
from semblant import InputError, PluginError


class Names(semblant.FirstStage):
    """Ranks items by the words in their ids, through SQLite's FTS5."""

    reads_text = True

    def prepare(self, snapshot):
        with connected(snapshot.store) as database:
            database.execute("DELETE FROM names")
            rows = [(item.id,) for item in snapshot.items_within(None)]
            database.executemany("INSERT INTO names VALUES (?)", rows)

    def shortlists(self, retrieval):
        return [self._matches(retrieval.store, " ".join(texts)) for texts in retrieval.texts]

    def _matches(self, store, text):
        words = " OR ".join('"{}"'.format(word.replace('"', '""')) for word in text.split())
        with connected(store) as database:
            yield from database.execute(
                "SELECT id, rank FROM names WHERE names MATCH ? ORDER BY rank", [words]
            )


@contextlib.contextmanager
def connected(store):
    with contextlib.closing(sqlite3.connect(store / "names.sqlite")) as database, database:
        database.execute("CREATE VIRTUAL TABLE IF NOT EXISTS names USING fts5(id)")
        yield database


def registry_with(**stages):
    class Plugin:
        @semblant.hookimpl
        def register_first_stages(self, first_stages):
            for name, stage in stages.items():
                first_stages.add(name, stage)

    return semblant.Registry([Plugin()])


class TestWords:
    @pytest.fixture(scope="class")
    @classmethod
    def named(cls, tmp_path_factory):
        root = tmp_path_factory.mktemp("named")
        with semblant.open(root / "store", create=True, registry=registry_with(fts=Names)) as found:
            found.index(
                pictures.fill(root / "photos"), views=["yuv/histogram", "mrsar/gaussian"], jobs=1
            )
            yield found

    def test_it_answers_words_that_no_view_reads(self, named):
        hits = named.search(text="water 2", k=4, explain=True)
        assert ids(hits) == ["water/2.png", "brick/2.png", "grass/2.png", "water/0.png"]
        assert hits[0].distance < hits[1].distance == hits[2].distance < hits[3].distance
        assert str(hits.pipeline) == "fts > - | - | likelihood | -"
        for given in (hits.pipeline, str(hits.pipeline)):
            assert named.search(text="water 2", k=4, pipeline=given) == hits
        assert named.search(text="nothing") == []
        assert named.search("water/2.png").pipeline.first_stage is None

    def test_filters_and_pages_hold(self, named):
        assert ids(named.search(text="water 2", within="grass", k=1)) == ["grass/2.png"]
        assert ids(named.search(text="water", k=2, offset=2)) == ["water/2.png", "water/3.png"]

    def test_with_a_picture_the_words_choose_and_the_views_rank(self, named):
        hits = named.search("brick/0.png", text="water")
        assert hits == named.search("brick/0.png", within="water") != []

    def test_shards_each_have_an_index(self, named):
        named.split("shards", 2)
        with semblant.Shards("shards", registry=named.registry) as shards:
            assert ids(shards.search(text="water")) == ids(named.search(text="water"))

    def test_its_pipeline_cannot_rank_by_a_picture(self, named):
        with pytest.raises(InputError, match="no view to rank"):
            named.search("brick/0.png", pipeline=named.plan(text="water"))


VECTORS = np.random.default_rng(0).normal(size=(200, 8))
ITEMS = [f"{n % 2}/{n}" for n in range(200)]


def searched(shortlists, reads_text=False, **options):
    stage = type(
        "Own", (semblant.FirstStage,), {"shortlists": shortlists, "reads_text": reads_text}
    )
    with semblant.open(":memory:", registry=registry_with(own=stage)) as collection:
        collection.add_vectors("mine", ITEMS, VECTORS)
        return collection.search(**({"first_stage": "own"} | options))


def by_signs(self, retrieval):
    """As a vector database would answer: roughly, with strays, and with distances of its own."""
    points = retrieval.views[0].statistics["point"]
    orders = (-np.sign(VECTORS) @ points.T).argsort(axis=0).T
    return [[("gone", 0), *((ITEMS[n], 9) for n in [*order[:80], order[0]])] for order in orders]


@pytest.mark.parametrize("options", [{}, {"within": "1"}, {"criterion": "euclidean"}], ids=str)
def test_a_shortlist_is_scored_again_exactly(options):
    options = options | {"vector": VECTORS[0], "k": 3}
    assert searched(by_signs, **options) == searched(None, first_stage="none", **options)


def test_only_its_shortlist_is_searched_unless_it_declines():
    assert ids(searched(lambda *_: [["1/7", "0/0"]], vector=VECTORS[0])) == ["0/0", "1/7"]
    assert len(searched(lambda *_: None, vector=VECTORS[0])) == 10


def test_a_cursor_is_read_no_further_than_needed():
    rows = ((item, n) for n, item in enumerate(ITEMS))
    assert ids(searched(lambda *_: [rows], reads_text=True, text="a", k=2)) == ITEMS[:2]
    assert len([*rows]) == len(ITEMS) - 3


@pytest.mark.parametrize("returned", [[], [[3]], [[("0/0", 2), ("1/1", 1)]], [[("0/0", np.nan)]]])
def test_a_wrong_shortlist_names_the_stage(returned):
    with pytest.raises(PluginError, match="Own failed"):
        searched(lambda *_: returned, reads_text=True, text="a")


def test_the_conformance_check_tells_a_sound_one_from_a_broken_one():
    class Short(semblant.FirstStage):
        def shortlists(self, retrieval):
            return []

    semblant.testing.check(Names)
    with pytest.raises(PluginError, match="a shortlist for each query"):
        semblant.testing.check(Short)


def test_an_exact_search_takes_none():
    with pytest.raises(InputError, match="exact search has no first stage"):
        searched(by_signs, vector=VECTORS[0], exact=True)
