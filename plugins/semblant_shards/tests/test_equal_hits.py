"""Shards in this process give the hits of the store that they were split from."""

import inspect
import shutil

import numpy as np
import pytest

import pictures
import semblant
from semblant import InputError, StoreError, Study
from semblant_approximate import stage
from semblant_plugins.criteria import match, ml
from semblant_shards.disk import Disk
from semblant_shards.snapshot import ShardsSnapshot

SCENES = 130
NAMED = [*range(11), 77, 92, 95, 98]
COLOUR = semblant.DEFAULT_VIEWS[0]
MIXTURE = semblant.DEFAULT_VIEWS[4]
OUTSIDE = pictures.scene(1000, (64, 48))
CROP = pictures.scene(77, (64, 48)).crop((8, 6, 50, 44))


@pytest.fixture(scope="module", params=["small", pytest.param("full", marks=pytest.mark.slow)])
def root(request, tmp_path_factory):
    return tmp_path_factory.mktemp(request.param, numbered=False)


@pytest.fixture(scope="module")
def whole(root, registry):
    """In full, more pictures than the shared state holds, and more vectors than any shortlist."""
    is_full = root.name == "full"
    pictures.save(pictures.scene(0, (64, 48)), root / "photos/copy.png")
    random = np.random.default_rng(0)
    with semblant.open(root / "store", create=True, registry=registry) as collection:
        # Vectors come between the folders, so that each shard gets some pictures.
        for third, folder in enumerate("abc"):
            for n in (n for n in (range(SCENES) if is_full else NAMED) if n % 3 == third):
                pictures.save(pictures.scene(n, (64, 48)), root / "photos" / folder / f"{n}.png")
            collection.index(root / "photos", jobs=1)
            ids = [f"v/{1500 * third + n}" for n in range(1500)]
            collection.add_vectors("mine", ids, random.normal(size=(1500, 8)))
            collection.add_vectors("other", ids[300:], random.normal(size=(1200, 4)))
        drawn = [item for item in collection.ids() if item.endswith(".png")]
        sorts = {"ann": {item: item[0] for item in drawn[:: 5 if is_full else 1]}}
        collection.studies.add(Study.of_sorts(sorts, "pilot"))
        collection.learn("pilot", "people", views=COLOUR, validate=False)
        collection.split(root / "shards", 3)
        yield collection


@pytest.fixture(scope="module")
def shards(whole, root, registry):
    with semblant.Shards(root / "shards", registry=registry) as opened:
        yield opened


def assert_same(found, expected):
    def plain(hits):
        return [(hit.id, hit.path, hit.box, hit.contains, list(hit.views or ())) for hit in hits]

    def figures(hits):
        return [x for h in hits for x in (h.distance, *(s.share for s in (h.views or {}).values()))]

    assert expected
    assert plain(found) == plain(expected)
    assert figures(found) == pytest.approx(figures(expected), rel=1e-4, abs=1e-5)


SEARCHES = {
    "default": {"images": OUTSIDE, "explain": True},
    "a re-ranker that cuts": {"images": OUTSIDE, "rerankers": "diffusion(depth=50)", "k": 60},
    "re-rankers in turn": {"images": "c/98.png", "rerankers": "expansion(depth=20) + diffusion"},
    "ranks": {"images": [OUTSIDE, "c/98.png"], "fusion": "rrf(depth=30)", "explain": True},
    "a slow view": {"images": OUTSIDE, "views": [COLOUR, MIXTURE], "criterion": "ml"},
    "weights": {"images": OUTSIDE, "weights": {COLOUR: 9}, "criterion": {COLOUR: "chi2"}},
    "item": {"images": "c/98.png"},
    "item by path, with its copy": {"images": "photos/a/0.png", "include_query": True},
    "part": {"images": CROP, "locate": True, "explain": True},
    "exact part": {"images": CROP, "part": True, "exact": True},
    "region": {"images": "c/95.png", "region": (4, 4, 40, 36), "views": COLOUR, "locate": True},
    "feedback": {"images": [OUTSIDE, "c/98.png"], "unlike": ["a/3.png"]},
    "one view": {"images": OUTSIDE, "views": COLOUR, "criterion": "bayes", "k": 3},
    "samples": {"images": [OUTSIDE, "c/92.png"], "views": MIXTURE, "criterion": "ml"},
    "vector": {"vector": np.ones(8), "views": "mine", "max_distance": 3},
    "item in two supplied views": {"images": "v/4321", "views": ["mine", "other"]},
    "learned": {"images": [OUTSIDE, "c/98.png"], "views": "people"},
    "within a folder": {"images": "a/0.png", "within": "photos/c"},
    "within a start of ids": {"images": OUTSIDE, "within": "b"},
    "within a list": {"images": OUTSIDE, "within": ["a/3.png", "98", "C/95.PNG", "nothing"]},
    "within a file": {"images": OUTSIDE, "within": "list.txt"},
}


@pytest.mark.parametrize("name", SEARCHES)
def test_hits_equal_those_of_one_store(name, whole, shards, root, monkeypatch):
    monkeypatch.chdir(root)
    (root / "list.txt").write_text("a/3.png\n\nc/98.png\n95\n")
    assert_same(shards.search(**SEARCHES[name]), whole.search(**SEARCHES[name]))


@pytest.mark.parametrize("k", [3, 60])
def test_parts_have_the_same_hits_when_each_stage_cuts(k, whole, shards, monkeypatch):
    monkeypatch.setattr(ml.Ml, "shortlist", 40)
    monkeypatch.setattr(match.TemplateMatch, "shortlist", 5)
    request = {"images": [CROP, OUTSIDE, "c/98.png"], "part": True, "k": k}
    for pair in zip(shards.search_each(**request), whole.search_each(**request), strict=True):
        assert_same(*pair)


def test_a_search_for_a_part_fetches_only_its_hits(shards, monkeypatch):
    fetched, include = [], ShardsSnapshot.include

    def counting(overlay, parts):
        fetched.extend(item for part in parts for item in part.items)
        include(overlay, parts)

    monkeypatch.setattr(ShardsSnapshot, "include", counting)
    assert shards.search(CROP, part=True, trace=False)[0].id == "c/77.png"
    assert len(fetched) == 10


def test_a_pipeline_of_the_store_runs_on_its_shards(whole, shards):
    hits = whole.search(CROP, locate=True)
    assert_same(shards.search(CROP, pipeline=hits.pipeline), hits)


@pytest.mark.parametrize(
    ("options", "has_samples"), [({"trace": False}, False), ({"part": True}, True)]
)
def test_no_task_fails_and_samples_go_only_where_they_are_read(
    shards, monkeypatch, options, has_samples
):
    sent, run = [], Disk.run

    def watched(disk, registry, label, task):
        try:
            return run(disk, registry, label, task)
        except Exception as error:
            pytest.fail(f"a worker would log {error!r}")
        finally:
            requests = [value for name, value in task.keywords.items() if name == "request"]
            sent.extend(e.cache.samples for request in requests for e in request.examples)

    monkeypatch.setattr(Disk, "run", watched)
    assert shards.search(CROP, **options)[0].id == "c/77.png"
    assert sent
    assert any(sent) == has_samples


def test_a_later_round_refines_an_earlier_one(whole, shards):
    found, expected = (
        source.search(
            "v/4000", unlike="v/17", views="mine", after=source.search("v/2500", views="mine")
        )
        for source in (shards, whole)
    )
    assert_same(found, expected)


def test_each_query_of_many_has_its_own_hits(whole, shards, root):
    vectors = np.random.default_rng(1).normal(size=(20, 8))
    for request in (
        {"vectors": vectors, "views": "mine"},
        {"images": root / "photos/c", "views": COLOUR, "unlike": "a/3.png"},
    ):
        found, expected = shards.search_each(**request), whole.search_each(**request)
        assert [hits.query for hits in found] == [hits.query for hits in expected]
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)


def test_large_shards_are_searched_from_a_cache_that_no_query_changes(empty, tmp_path, monkeypatch):
    monkeypatch.setattr(stage, "LARGE", 500)
    ids, random = [f"v{n}" for n in range(2000)], np.random.default_rng(0)
    empty.add_vectors("mine", ids, random.normal(size=(2000, 8)))
    empty.split("shards", 2)
    written = sorted(tmp_path.glob("shards/*/cache/*"))
    with semblant.Shards("shards") as shards:
        for query in ("v1999", "v3", "v1200"):
            for k in (10, 600):
                assert_same(shards.search(query, k=k), empty.search(query, k=k))
    assert written
    assert sorted(tmp_path.glob("shards/*/cache/*")) == written


@pytest.mark.parametrize("method", ["search", "search_each"])
def test_shards_take_the_arguments_of_a_collection(method):
    ours, theirs = (getattr(kind, method) for kind in (semblant.Shards, semblant.Collection))
    assert inspect.signature(ours) == inspect.signature(theirs)


def test_a_shard_is_a_sound_store_with_its_share_and_the_reference(whole, root, registry):
    held = []
    for folder in sorted((root / "shards").iterdir()):
        with semblant.open(folder, registry=registry) as shard:
            assert [f for f in shard.upkeep.check().faults if f.severity == "damage"] == []
            assert len(shard) <= len(whole) / 3 + 4 * semblant.Scorer.SCALE_SAMPLE
            held += shard.ids()
    assert sorted(set(held)) == whole.ids()


def test_what_one_store_refuses_is_refused_and_so_are_priors(shards):
    with pytest.raises(InputError, match="no image of the collection is within nowhere"):
        shards.search(OUTSIDE, within="nowhere")
    with pytest.raises(semblant.ImageError, match="neither a file nor the id"):
        shards.search("nothing.png")
    with pytest.raises(InputError, match="which no shard has"):
        shards.search(OUTSIDE, priors={"a": 0.5})
    assert shards.search("c/98.png", within=["c/98.png"]) == []


def test_shards_that_are_missing_mixed_or_changed_are_refused(collection, tmp_path):
    with pytest.raises(StoreError, match="there is no shard in"):
        semblant.Shards("one")
    collection.split("one", 2)
    collection.split("two", 2)
    shutil.rmtree("one/shard-001")
    with pytest.raises(StoreError, match="'shard-001' cannot be found"):
        semblant.Shards("one")
    shutil.copytree("two/shard-001", "one/shard-001")
    with pytest.raises(StoreError, match="do not belong together"):
        semblant.Shards("one")
    with semblant.Shards("two") as opened:
        with semblant.open("two/shard-001") as shard:
            shard.index(refresh=True, jobs=1)
        with pytest.raises(StoreError, match="has changed since it was split off"):
            opened.search("brick/0.png")
    with pytest.raises(StoreError, match="has changed since it was split off"):
        semblant.Shards("two")


def test_a_split_needs_a_new_folder_and_a_count_that_can_be(collection, photos, tmp_path):
    with pytest.raises(InputError, match="exists already"):
        collection.split(photos, 2)
    with pytest.raises(InputError, match="ask for 1 to 12"):
        collection.split("out", 13)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["photos", "store"]
