"""Approximate searches against exact ones."""

import contextlib
import shutil

import numpy as np
import pytest

import semblant
from pictures import ids
from semblant.storage import cache_folder
from semblant_approximate import float32, fused_lists, one_view, stage
from vectors import FAR_OUT, HISTOGRAM, ITEMS, cached, far_out, literally, prepared, samples


@contextlib.contextmanager
def without_a_scan():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(float32, "shortlists", None)
        yield


class TestApproximate:
    @pytest.fixture(autouse=True)
    def very_large(self, monkeypatch):
        monkeypatch.setattr(stage, "LARGE", 100)
        monkeypatch.setattr(stage, "VERY_LARGE", 500)
        monkeypatch.setattr(one_view, "_TRAINING_QUERIES", 100)

    @pytest.mark.slow
    def test_most_hits_are_found_with_their_exact_distances(self, large):
        request = {
            "samples": [samples(1000 + n) for n in range(50)],
            "views": "gaussian",
            "criterion": "ml",
        }
        prepared(large, **request)
        with without_a_scan():
            found = large.search_each(**request)
        exact = large.search_each(**request, exact=True)
        pairs = [
            ({h.id: h.distance for h in a}, {h.id: h.distance for h in b})
            for a, b in zip(found, exact, strict=True)
        ]
        assert np.mean([len(a.keys() & b.keys()) for a, b in pairs]) > 9
        assert all(
            a[item] == pytest.approx(b[item]) for a, b in pairs for item in a.keys() & b.keys()
        )

    @pytest.mark.slow
    def test_it_keeps_up_as_items_come_change_and_go(self, large):
        def best():
            return large.search(samples=samples(2000), views="gaussian", k=1)[0].id

        prepared(large, samples=[samples(2000)], views="gaussian")
        first = best()
        large.add_samples("gaussian", "gaussian", ["new"], [samples(2000)])
        assert best() == "new"
        large.remove("new")
        assert best() == first
        large.add_samples("gaussian", "gaussian", [ITEMS[3]], [samples(2000)])
        assert best() == ITEMS[3]

    @pytest.mark.slow
    @pytest.mark.parametrize("kind", [*FAR_OUT, (20, 1e4)], ids=str)
    @pytest.mark.parametrize("calibrated", [pytest.param(True, marks=pytest.mark.slow), False])
    def test_vectors_that_float32_cannot_compare_keep_their_hits(self, empty, kind, calibrated):
        vectors = far_out(kind)
        empty.add_vectors("mine", ITEMS[60:], vectors[60:])
        empty.add_vectors("mine", ITEMS[:60], vectors[:60])
        if calibrated:
            empty.index(refresh=True)
        for queries in (vectors[:10], vectors[-10:]):
            found = prepared(empty, vectors=queries, criterion="euclidean")
            distances = np.array([[hit.distance for hit in hits[:10]] for hits in found])
            assert np.mean(distances <= literally(vectors, queries)[:, -1:] * (1 + 1e-9)) > 0.8

    @pytest.mark.slow
    def test_the_plan_names_it_and_without_it_a_search_is_exact(self, large):
        request = {"samples": samples(1000), "views": "gaussian"}
        exact = large.search(**request, exact=True)
        assert large.search(**request, first_stage="none") == exact
        with semblant.open(large.path, registry=semblant.Registry(disabled="approximate")) as bare:
            hits = bare.search(**request)
        assert (hits, hits.pipeline.first_stage, exact.pipeline.first_stage) == (exact, None, None)
        assert str(large.search(**request).pipeline).startswith("approximate > gaussian |")
        assert not any("part" in name for name in cached(large))
        large.prepare()
        assert any("part" in name for name in cached(large))

    def test_index_writes_what_a_search_needs(self, large):
        large.remove(views="histogram")
        large.index()
        before = cached(large)
        large.search(samples=samples(1000), k=200)
        assert cached(large) == before
        assert any("part" in name for name in before)

    @pytest.mark.slow
    def test_several_examples_are_searched_in_the_lists(self, large):
        request = {"images": ITEMS[:2], "unlike": ITEMS[9], "views": "gaussian"}
        large.search(**request)
        large.prepare()
        with without_a_scan():
            found = large.search(**request)
        assert ids(found) == ids(large.search(**request, exact=True))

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
        monkeypatch.setattr(stage, "LARGE", 100)
        monkeypatch.setattr(stage, "VERY_LARGE", 500)
        monkeypatch.setattr(stage, "FEWEST", 100)
        monkeypatch.setattr(fused_lists, "_FIRST_READ", 4)
        monkeypatch.setattr(fused_lists, "_LENGTHS", (2, 4))
        with semblant.open(shutil.copytree(made, "copy"), registry=registry) as collection:
            collection.prepare()
            yield collection

    @pytest.mark.parametrize(
        "options",
        [
            pytest.param({}, marks=pytest.mark.slow),
            {"rerank": False},
            pytest.param({"unlike": IDS[0]}, marks=pytest.mark.slow),
            pytest.param({"weights": {"histogram": 9}}, marks=pytest.mark.slow),
            pytest.param({"within": IDS[::2]}, marks=pytest.mark.slow),
        ],
        ids=lambda options: "".join(options),
    )
    def test_nearly_all_hits_are_found_without_a_scan(self, fused, options):
        asked = [samples(10_000 + n) for n in range(10)]
        with without_a_scan():
            found = fused.search_each(samples=asked, **options)
        exact = fused.search_each(samples=asked, exact=True, **options)
        pairs = [*zip(found, exact, strict=True)]
        assert np.mean([len({*ids(a)} & {*ids(b)}) for a, b in pairs]) >= 9.5
        assert [a[0].distance for a, _ in pairs] == pytest.approx([b[0].distance for _, b in pairs])
        assert {hit.id for hits in found for hit in hits} <= {*options.get("within", self.IDS)}

    @pytest.mark.slow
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

    def test_an_item_that_a_view_lacks_is_found_by_the_others(self, fused):
        assert fused.search(samples=samples(3950), k=1)[0].id == self.IDS[3950]

    def test_sketches_that_say_nothing_give_way_to_the_scan(self, fused, monkeypatch):
        def noise(scorer, statistics):
            return np.random.default_rng(0).normal(size=(len(statistics["count"]), 8))

        monkeypatch.setattr(semblant.Scorer, "embedded", noise)
        fused.index(refresh=True)
        assert fused.search(samples=samples(10_000)) == fused.search(
            samples=samples(10_000), exact=True
        )

    def test_sketches_that_say_little_are_still_no_reason_to_scan(self, fused, monkeypatch):
        monkeypatch.setattr(fused_lists, "_STRAYS", -1)
        with without_a_scan():
            assert fused.search(samples=samples(7), k=1)[0].id == self.IDS[7]

    def test_another_criterion_is_searched_exactly(self, fused):
        request = {"samples": [samples(10_000)], "criterion": "ml"}
        assert prepared(fused, **request) == fused.search_each(**request, exact=True)
