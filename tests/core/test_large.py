"""The paths that large collections take give what the plain one does."""

import shutil

import numpy as np
import pytest

import pictures
import semblant
from pictures import ids
from semblant.index import approximate, first_stage, float32, fused_lists, rows, sketches
from semblant.index.scorer import Scorer
from semblant.search import preparation
from semblant.storage import cache_folder

COUNT = 700
ITEMS = [f"{n % 7}/{n}" for n in range(COUNT)]
HISTOGRAM = "histogram(bins=6, joint=True, range=(0, 1))"


def samples(seed, offset=0):
    random = np.random.default_rng(seed)
    return offset + random.normal(
        random.uniform(0.2, 0.8, 3), random.uniform(0.03, 0.2, 3), (40, 3)
    )


@pytest.fixture
def large(empty):
    """Blocks of 16 rows, so that 700 items make runs of every length."""
    empty._workspace.write(lambda contents: setattr(contents.manifest, "span", 16))
    sets = [samples(n) for n in range(COUNT)]
    empty.add_samples("gaussian", "gaussian", ITEMS, sets)
    empty.add_samples("histogram", HISTOGRAM, ITEMS[:600], sets[:600])
    return empty


@pytest.fixture
def both_ways(monkeypatch):
    def search(collection, *arguments, **options):
        monkeypatch.setattr(float32, "LARGE", 10**9)
        plain = collection.search_each(*arguments, **options)
        monkeypatch.setattr(float32, "LARGE", 100)
        quick = collection.search_each(*arguments, **options)
        assert list(map(ids, quick)) == list(map(ids, plain))
        for ours, theirs in zip(quick, plain, strict=True):
            assert [h.distance for h in ours] == pytest.approx(
                [h.distance for h in theirs], rel=1e-7
            )
        return quick

    return search


def cached(collection):
    return {path.name for path in (collection.path / cache_folder.FOLDER).iterdir()}


@pytest.mark.parametrize(
    ("views", "criterion"),
    [
        *(("gaussian", c) for c in ("ml", "kl", "kl(symmetric=True)", "mahalanobis", "euclidean")),
        *(("histogram", c) for c in ("ml", "kl", "kl(symmetric=True)", "chi2", "euclidean")),
        ((), None),
        ((), "ml"),
    ],
)
@pytest.mark.parametrize("queries", [1, 20])
def test_slabs_give_the_hits_of_float64(large, both_ways, views, criterion, queries):
    asked = [samples(1000 + n) for n in range(queries)]
    both_ways(large, samples=asked, views=views, criterion=criterion, rerank=False)
    assert any("segment" in name for name in cached(large))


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


def far_out(kind):
    vectors = np.random.default_rng(0).normal(size=(COUNT, 8))
    if kind[0] == "scale":
        vectors *= kind[1]
    else:
        vectors[: kind[0]] += kind[1]
    return vectors.astype(np.float32)


def literally(vectors, queries, k=10):
    """The k lowest squared distances from each query."""
    return np.sort(np.square(queries[:, None].astype(float) - vectors).sum(axis=2))[:, :k]


FAR_OUT = [
    (1, 1e10),
    (1, 1e20),
    (1, 3e38),
    (60, 1e6),
    (350, 1e6),
    ("scale", 1e20),
    ("scale", 1e-25),
]


@pytest.mark.parametrize("kind", FAR_OUT, ids=str)
def test_vectors_of_any_size_keep_their_euclidean_hits(empty, both_ways, kind):
    vectors = far_out(kind)
    empty.add_vectors("mine", ITEMS, vectors)
    for queries in (vectors[:1], vectors[1:4], vectors[-4:]):
        found = both_ways(empty, vectors=queries, criterion="euclidean")
        distances = [[hit.distance for hit in hits[:10]] for hits in found]
        np.testing.assert_allclose(distances, literally(vectors, queries), rtol=1e-9)


@pytest.mark.parametrize("criterion", ["ml", "kl(symmetric=True)", "mahalanobis", "euclidean"])
@pytest.mark.parametrize("offset", [1e10, 1e20])
def test_the_float32_scan_loses_no_gaussian_that_lies_far_out(large, both_ways, criterion, offset):
    large.add_samples("gaussian", "gaussian", ["far"], [samples(0, offset)])
    asked = [samples(0, offset), samples(1000)]
    found = both_ways(large, samples=asked, views="gaussian", criterion=criterion, rerank=False)
    assert (found[0][0].id, min(map(len, found))) == ("far", 10)


def test_only_the_slab_that_changed_is_made_again_and_old_ones_go(large, both_ways):
    both_ways(large, ITEMS[:2], views="gaussian")
    before = cached(large)
    large.add_samples("gaussian", "gaussian", ["new"], [samples(0)])
    assert both_ways(large, ITEMS[:2], views="gaussian")[0][0].id == "new"
    assert len(cached(large) - before) == len(before - cached(large)) == 1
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


def test_index_keeps_a_middling_collections_prepared_models_for_the_next_process(
    photos, monkeypatch
):
    with semblant.open("store", create=True) as collection:
        collection.index(photos, jobs=1)
        query = collection.ids()[0]
        plain = collection.search(query)
        monkeypatch.setattr(preparation, "_KEPT_FROM", 2)
        collection.index()
    monkeypatch.setattr(Scorer, "_prepared", None)
    with semblant.open("store") as collection:
        assert collection.search(query) == plain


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
    monkeypatch.setattr(float32, "LARGE", 10)
    with semblant.open("store", create=True) as collection:
        collection.index(photos, jobs=1)
        assert sum("segment" in name for name in cached(collection)) == 7
    with semblant.open(":memory:") as collection:
        collection.add_vectors("mine", ITEMS, np.random.default_rng(0).normal(size=(COUNT, 4)))
        both_ways(collection, ITEMS[:2])


class TestApproximate:
    @pytest.fixture(autouse=True)
    def very_large(self, monkeypatch):
        monkeypatch.setattr(float32, "LARGE", 100)
        monkeypatch.setattr(approximate, "VERY_LARGE", 500)
        monkeypatch.setattr(approximate, "_TRAINING_QUERIES", 100)

    def test_most_hits_are_found_with_their_exact_distances(self, large):
        request = {
            "samples": [samples(1000 + n) for n in range(50)],
            "views": "gaussian",
            "criterion": "ml",
        }
        found = large.search_each(**request)
        assert not any("segment" in name for name in cached(large))
        exact = large.search_each(**request, exact=True)
        pairs = [
            ({h.id: h.distance for h in a}, {h.id: h.distance for h in b})
            for a, b in zip(found, exact, strict=True)
        ]
        assert np.mean([len(a.keys() & b.keys()) for a, b in pairs]) > 9
        assert all(
            a[item] == pytest.approx(b[item]) for a, b in pairs for item in a.keys() & b.keys()
        )

    def test_it_keeps_up_as_items_come_change_and_go(self, large):
        def best():
            return large.search(samples=samples(2000), views="gaussian", k=1)[0].id

        first = best()
        large.add_samples("gaussian", "gaussian", ["new"], [samples(2000)])
        assert best() == "new"
        large.remove("new")
        assert best() == first
        large.add_samples("gaussian", "gaussian", [ITEMS[3]], [samples(2000)])
        assert best() == ITEMS[3]

    @pytest.mark.parametrize("kind", [*FAR_OUT, (20, 1e4)], ids=str)
    @pytest.mark.parametrize("calibrated", [True, False])
    def test_vectors_that_float32_cannot_compare_keep_their_hits(self, empty, kind, calibrated):
        vectors = far_out(kind)
        empty.add_vectors("mine", ITEMS[60:], vectors[60:])
        empty.add_vectors("mine", ITEMS[:60], vectors[:60])
        if calibrated:
            empty.index(refresh=True)
        for queries in (vectors[:10], vectors[-10:]):
            found = empty.search_each(vectors=queries, criterion="euclidean")
            distances = np.array([[hit.distance for hit in hits[:10]] for hits in found])
            assert np.mean(distances <= literally(vectors, queries)[:, -1:] * (1 + 1e-9)) > 0.8

    def test_within_is_searched_exactly(self, large):
        request = {"views": "gaussian", "within": ITEMS[::2], "k": 20}
        assert large.search(ITEMS[0], **request) == large.search(ITEMS[0], **request, exact=True)
        assert not any("part" in name for name in cached(large))


class TestFusedApproximate:
    """Against exact searches of 4,000 items in two views, the second of which lacks some."""

    IDS = tuple(f"{n % 7}/{n}" for n in range(4000))

    @pytest.fixture(scope="class")
    @classmethod
    def made(cls, tmp_path_factory, registry):
        sets, folder = [samples(n) for n in range(len(cls.IDS))], tmp_path_factory.mktemp("fused")
        with semblant.open(folder, create=True, registry=registry) as collection:
            collection._workspace.write(lambda contents: setattr(contents.manifest, "span", 512))
            collection.add_samples("gaussian", "gaussian", cls.IDS, sets)
            collection.add_samples("histogram", HISTOGRAM, cls.IDS[:3900], sets[:3900])
        return folder

    @pytest.fixture
    def fused(self, made, registry, monkeypatch):
        monkeypatch.setattr(float32, "LARGE", 100)
        monkeypatch.setattr(approximate, "VERY_LARGE", 500)
        monkeypatch.setattr(approximate, "FEWEST", 100)
        monkeypatch.setattr(rows, "COPIED_FROM", 500)
        monkeypatch.setattr(fused_lists, "_FIRST_READ", 4)
        monkeypatch.setattr(first_stage, "_LENGTHS", (2, 4))
        with semblant.open(shutil.copytree(made, "copy"), registry=registry) as collection:
            yield collection

    @pytest.mark.parametrize(
        "options",
        [{}, {"rerank": False}, {"weights": {"histogram": 9}}, {"within": IDS[::2]}],
        ids=lambda options: "".join(options),
    )
    def test_nearly_all_hits_are_found_without_a_scan(self, fused, options):
        asked = [samples(10_000 + n) for n in range(10)]
        found = fused.search_each(samples=asked, **options)
        assert not any("segment" in name for name in cached(fused))
        exact = fused.search_each(samples=asked, exact=True, **options)
        pairs = [*zip(found, exact, strict=True)]
        assert np.mean([len({*ids(a)} & {*ids(b)}) for a, b in pairs]) >= 9.5
        assert [a[0].distance for a, _ in pairs] == pytest.approx([b[0].distance for _, b in pairs])
        assert {hit.id for hits in found for hit in hits} <= {*options.get("within", self.IDS)}

    def test_it_keeps_up_as_items_come_change_and_go(self, fused):
        def best():
            return fused.search(samples=samples(20_000), k=1)[0].id

        def put(name):
            for view, density in (("gaussian", "gaussian"), ("histogram", HISTOGRAM)):
                fused.add_samples(view, density, [name], [samples(20_000)])

        first, before = best(), cached(fused)
        put("new")
        assert (best(), cached(fused)) == ("new", before)
        fused.remove("new")
        assert best() == first
        put(self.IDS[3])
        assert best() == self.IDS[3]

    def test_an_add_maps_no_file_again(self, fused, monkeypatch):
        fused.search(samples=samples(20_000))
        monkeypatch.setattr(cache_folder.MappedBlock, "__init__", None)
        for view, density in (("gaussian", "gaussian"), ("histogram", HISTOGRAM)):
            fused.add_samples(view, density, ["new"], [samples(20_000)])
        assert fused.search(samples=samples(20_000))[0].id == "new"

    @pytest.mark.parametrize("place", [0.1, 0.6])
    def test_damage_to_the_copied_rows_changes_no_hit(self, fused, place):
        asked = [samples(10_000 + n) for n in range(5)]
        before = fused.search_each(samples=asked)
        fused.close()
        for path in fused.path.glob("cache/*-rows-*"):
            data = np.fromfile(path, np.uint8)
            data[int(place * len(data)) :][: len(data) // 20 : 7] ^= 1
            data.tofile(path)
        with semblant.open(fused.path) as again:
            assert again.search_each(samples=asked) == before

    def test_an_item_that_a_view_lacks_is_found_by_the_others(self, fused):
        assert fused.search(samples=samples(3950), k=1)[0].id == self.IDS[3950]

    def test_sketches_that_say_nothing_give_way_to_the_scan(self, fused, monkeypatch):
        def noise(view, statistics, calibration):
            return np.random.default_rng(0).normal(size=(len(statistics["count"]), 8))

        monkeypatch.setattr(sketches, "embedded", noise)
        assert fused.search(samples=samples(10_000)) == fused.search(
            samples=samples(10_000), exact=True
        )

    def test_another_criterion_is_searched_exactly(self, fused):
        fused.search(samples=samples(10_000), criterion="ml")
        assert not any("lists" in name for name in cached(fused))


class TestOwnFeatures:
    def test_statistics_are_what_samples_would_give(self, large, registry):
        density = registry.densities.build(HISTOGRAM)
        shares = np.vstack([density.fit(samples(n))["shares"].dense() for n in range(600)])
        large.add_statistics(
            "again", HISTOGRAM, ITEMS[:600], {"count": [40] * 600, "shares": shares}
        )
        assert large.search(samples=samples(1000), views="again") == large.search(
            samples=samples(1000), views="histogram"
        )

    @pytest.mark.parametrize(
        "statistics",
        [
            {"mean": np.zeros((1, 3))},
            {"count": [1], "mean": np.zeros((1, 3)), "covariance": np.ones((1, 4))},
            {"count": [1], "mean": np.full((1, 3), np.nan), "covariance": np.ones((1, 6))},
        ],
    )
    def test_statistics_that_do_not_fit_are_refused(self, empty, statistics):
        with pytest.raises(semblant.InputError, match="statistics"):
            empty.add_statistics("mine", "gaussian", ["a"], statistics)
        assert len(empty) == 0

    def test_a_mixture_is_searched_by_the_querys_own_samples(self, empty):
        empty.add_samples("mine", "mixture(2)", ITEMS[:30], map(samples, range(30)))
        assert empty.search(samples=samples(17)[:20])[0].id == ITEMS[17]
        with pytest.raises(semblant.InputError, match="no model"):
            empty.search(pictures.picture())
