"""The float32 scan gives the hits of the plain one."""

import numpy as np
import pytest

import semblant
from pictures import ids
from semblant.search import preparation
from semblant.storage import cache_folder
from semblant_approximate import float32, segment, stage
from semblant_plugins import indexes
from vectors import COUNT, FAR_OUT, HISTOGRAM, ITEMS, cached, far_out, literally, prepared, samples


@pytest.fixture
def both_ways(monkeypatch):
    monkeypatch.setattr(preparation, "_KEPT_BELOW", 100)

    def search(collection, *arguments, **options):
        monkeypatch.setattr(stage, "LARGE", 10**9)
        plain = collection.search_each(*arguments, **options)
        monkeypatch.setattr(stage, "LARGE", 100)
        quick = prepared(collection, *arguments, **options)
        assert list(map(ids, quick)) == list(map(ids, plain))
        for ours, theirs in zip(quick, plain, strict=True):
            assert [h.distance for h in ours] == pytest.approx(
                [h.distance for h in theirs], rel=1e-7
            )
        return quick

    return search


@pytest.mark.slow
@pytest.mark.parametrize(
    ("views", "criterion"),
    [
        *(("gaussian", c) for c in ("ml", "kl", "kl(symmetric=True)", "mahalanobis", "euclidean")),
        *(("histogram", c) for c in ("ml", "kl", "kl(symmetric=True)", "chi2", "euclidean")),
        ((), None),
        ((), "ml"),
    ],
)
@pytest.mark.parametrize("queries", [1, pytest.param(20, marks=pytest.mark.slow)])
def test_segments_give_the_hits_of_float64(large, both_ways, views, criterion, queries):
    asked = [samples(1000 + n) for n in range(queries)]
    both_ways(large, samples=asked, views=views, criterion=criterion, rerank=False)
    assert any("segment" in name for name in cached(large))


@pytest.mark.slow
def test_scope_priors_feedback_and_missing_models_hold_too(large, both_ways):
    both_ways(large, ITEMS[:3], within=ITEMS[::2], rerank=False)
    both_ways(large, ITEMS[-3:], unlike=ITEMS[5], rerank=False)
    both_ways(large, ITEMS[:3], views="gaussian", priors={"3": 0.9, "4": 0})


def test_float32_cancellation_and_ties_do_not_lose_a_hit(empty, both_ways):
    random = np.random.default_rng(0)
    vectors = 3000 * random.choice([-1, 1], (COUNT, 1)) + random.normal(size=(COUNT, 4))
    vectors[100:140] = vectors[0]
    empty.add_vectors("mine", ITEMS, vectors)
    both_ways(empty, vectors=vectors[:6], criterion="euclidean")


@pytest.mark.parametrize("kind", FAR_OUT, ids=str)
def test_vectors_of_any_size_keep_their_euclidean_hits(empty, both_ways, kind):
    vectors = far_out(kind)
    empty.add_vectors("mine", ITEMS, vectors)
    for queries in (vectors[:1], vectors[1:4], vectors[-4:]):
        found = both_ways(empty, vectors=queries, criterion="euclidean")
        distances = [[hit.distance for hit in hits[:10]] for hits in found]
        np.testing.assert_allclose(distances, literally(vectors, queries), rtol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("criterion", ["ml", "kl(symmetric=True)", "mahalanobis", "euclidean"])
@pytest.mark.parametrize("offset", [1e10, 1e20])
def test_the_float32_scan_loses_no_gaussian_that_lies_far_out(large, both_ways, criterion, offset):
    large.add_samples("gaussian", "gaussian", ["far"], [samples(0, offset)])
    asked = [samples(0, offset), samples(1000)]
    found = both_ways(large, samples=asked, views="gaussian", criterion=criterion, rerank=False)
    assert (found[0][0].id, min(map(len, found))) == ("far", 10)


def test_short_floats_keep_twelve_bits_of_any_size():
    values = np.geomspace(1e-8, 31, 5000, dtype=np.float32)
    short = segment._shortened(np.r_[values, values[:1] * 0], peaks := np.ones(1))
    *found, zero = segment._widened(short)
    np.testing.assert_allclose(found, values, rtol=2**-12)
    assert (short.itemsize, zero < 1e-8, peaks[0]) == (2, True, 1)


@pytest.mark.parametrize("share", [0.9, 400], ids=["fits", "too large"])
def test_a_histogram_s_terms_take_16_bits_and_one_that_cannot_is_not_lost(large, both_ways, share):
    asked = {"views": "histogram", "criterion": "euclidean"}
    both_ways(large, ITEMS[:2], **asked)
    shares = semblant.Sparse.of(np.tile(np.eye(216, dtype=np.float32)[100] * share, (2, 1)))
    large.add_statistics("histogram", HISTOGRAM, ["a", "b"], {"count": [1, 1], "shares": shares})
    assert both_ways(large, ["a"], **asked)[0][0].id == "b"
    with large.snapshot() as snapshot:
        segments = float32.segments_of(snapshot.scorer("histogram", "euclidean"))
    assert segments.columns.short.sum() == 216
    assert (segments.peaks.max() >= segment.LARGEST) == (share > 32)


@pytest.mark.slow
def test_only_the_segment_that_changed_is_made_again_and_old_ones_go(large, both_ways):
    large.remove(views="histogram")
    both_ways(large, ITEMS[:2], views="gaussian")
    before = cached(large)
    large.add_samples("gaussian", "gaussian", ["new"], [samples(0)])
    assert both_ways(large, ITEMS[:2], views="gaussian")[0][0].id == "new"
    # One for whole pictures, and one for parts.
    assert len(cached(large) - before) == len(before - cached(large)) == 2
    large.remove(["new", *ITEMS[300:]])
    both_ways(large, ITEMS[:2], views="gaussian")
    assert before.isdisjoint(cached(large))


def test_the_newest_items_are_found_and_no_file_is_made_or_mapped_again(
    empty, both_ways, monkeypatch
):
    vectors = np.random.default_rng(0).normal(size=(COUNT, 4))
    empty._workspace.write(lambda contents: setattr(contents.manifest, "span", 512))
    empty.add_vectors("mine", ITEMS[:641], vectors[:641])
    both_ways(empty, ITEMS[:2])
    before = cached(empty)
    monkeypatch.setattr(float32.Segment, "__init__", None)
    for n in range(641, 647):
        empty.add_vectors("mine", [ITEMS[n]], vectors[n : n + 1])
        assert both_ways(empty, vectors=vectors[n : n + 1])[0][0].id == ITEMS[n]
    assert ITEMS[646] not in ids(both_ways(empty, vectors=vectors[646:647], within=ITEMS[:644])[0])
    assert cached(empty) == before


@pytest.mark.slow
def test_a_damaged_cache_is_made_again(large, both_ways):
    both_ways(large, ITEMS[:2], rerank=False)
    large.close()
    for path in (large.path / cache_folder.FOLDER).iterdir():
        path.write_bytes(path.read_bytes()[:-20])
    with semblant.open(large.path) as again:
        both_ways(again, ITEMS[:2], rerank=False)


def test_index_prepares_the_default_searches_and_memory_needs_no_folder(
    photos, monkeypatch, both_ways
):
    monkeypatch.setattr(stage, "LARGE", 10)
    monkeypatch.setattr(indexes, "FEWEST", 10)
    with semblant.open("store", create=True) as collection:
        collection.index(photos, jobs=1)
        assert sum("segment" in name for name in cached(collection)) == 7
    with semblant.open(":memory:") as collection:
        collection.add_vectors("mine", ITEMS, np.random.default_rng(0).normal(size=(COUNT, 4)))
        both_ways(collection, ITEMS[:2])
