"""A search as a pipeline of plugins: what is planned, and what a stranger's stages get."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pytest

import pictures
import semblant
from pictures import ids
from semblant import InputError, PluginError, SpecError

COLOUR, TEXTURE = "yuv/histogram", "mrsar/gaussian"
ITEMS = [f"{n % 10}/{n}" for n in range(200)]


def registry_with(**components):
    """Each keyword is a name. Its class says which hook it goes to."""

    def add(registrar, kind):
        for name, component in components.items():
            if component.kind == kind:
                registrar.add(name, component)

    class Plugin:
        @semblant.hookimpl
        def register_criteria(self, criteria):
            add(criteria, "criterion")

        @semblant.hookimpl
        def register_fusions(self, fusions):
            add(fusions, "fusion")

        @semblant.hookimpl
        def register_rerankers(self, rerankers):
            add(rerankers, "reranker")

    return semblant.Registry([Plugin()])


def vectors(registry=None):
    collection, random = semblant.open(":memory:", registry=registry), np.random.default_rng(0)
    for name in "ab":
        rows = random.normal(size=(10, 8))[np.arange(200) % 10] + random.normal(size=(200, 8))
        collection.add_vectors(name, ITEMS, rows)
    return collection


def by_id(hits):
    return {hit.id: hit.distance for hit in hits}


@pytest.fixture(scope="module")
def scenes(registry):
    with semblant.open(":memory:", registry=registry) as collection:
        collection.add({f"{n}": pictures.scene(n, (96, 72)) for n in range(60)})
        yield collection


class TestPlan:
    def test_the_defaults(self, scenes):
        quick = "yuv/histogram + mrsar/gaussian + dct/gaussian"
        whole = f"{quick} + lbp/histogram | saturating | gaussian-process | diffusion"
        assert str(scenes.plan()) == whole
        assert str(scenes.plan(part=True)) == f"{quick} | sum | likelihood | rescore, verify"
        assert str(scenes.plan(views=COLOUR)) == "yuv/histogram | - | likelihood | -"

    def test_it_is_the_one_that_runs_and_can_be_stored(self, scenes):
        options = {"fusion": "rrf(k=5)", "rerankers": "expansion(3) + diffusion"}
        plan = scenes.plan("1", **options)
        assert scenes.search("1", **options).pipeline == plan
        stored = json.loads(json.dumps(plan.to_json()))
        assert stored["fusion"] == "rrf(k=5.0, depth=1000)"
        assert stored["rerankers"][0] == "expansion(hits=3, depth=300, near=0.4)"

    def test_a_plugin_can_change_the_defaults(self):
        class Plugin:
            @semblant.hookimpl
            def register_defaults(self, defaults):
                defaults.recipes["whole"] = replace(defaults.recipes["whole"], fusion="rrf")

        with vectors(semblant.Registry([Plugin()])) as ours, vectors() as usual:
            assert ours.search("0/0") == usual.search("0/0", fusion="rrf") != usual.search("0/0")

    def test_a_registry_without_installed_plugins_can_search(self):
        import semblant_plugins

        with vectors(semblant.Registry([semblant_plugins], installed=False)) as ours:
            assert ours.search("0/0") == vectors().search("0/0")

    @pytest.mark.parametrize(
        ("options", "error", "message"),
        [
            ({"fusion": "rff"}, SpecError, "did you mean 'rrf'"),
            (
                {"fusion": "sum", "rerankers": "diffusion"},
                SpecError,
                "needs distances on the common",
            ),
            ({"rerankers": "diffusion", "rerank": False}, InputError, "leave out --rerank"),
            ({"weights": {COLOUR: 0}}, InputError, "give a number above 0"),
            ({"weights": {COLOUR: 2}, "views": TEXTURE}, InputError, "does not use yuv"),
            ({"rerankers": "verify(dct/mixture)"}, SpecError, "has no match threshold"),
        ],
    )
    def test_what_cannot_work_is_refused(self, scenes, options, error, message):
        with pytest.raises(error, match=message):
            scenes.search("1", **options)


class TestGivenPipeline:
    @pytest.mark.parametrize(
        "options",
        [{}, {"locate": True}, {"fusion": "rrf(k=5)"}, {"views": COLOUR, "criterion": "chi2"}],
        ids=str,
    )
    def test_a_search_s_own_gives_its_hits_again(self, scenes, options):
        query = pictures.scene(7, (96, 72)).crop((10, 10, 80, 60))
        hits = scenes.search(query, **options)
        for given in (hits.pipeline, json.dumps(hits.pipeline.to_json())):
            again = scenes.search(query, pipeline=given)
            assert (again, again.pipeline) == (hits, hits.pipeline)

    @pytest.mark.parametrize(
        "options",
        [
            {},
            {"part": True},
            {"part": True, "views": [COLOUR, "layout/template"]},
            {"views": COLOUR},
            {"fusion": "rrf", "rerankers": "expansion + diffusion"},
            {"rerank": False},
        ],
        ids=str,
    )
    def test_its_one_line_gives_it_again(self, scenes, options):
        plan = scenes.plan(**options)
        assert scenes.plan(pipeline=str(plan), part=plan.part) == plan

    def test_its_line_may_have_settings(self, scenes):
        line = f"{COLOUR} + {TEXTURE} | rrf(k=1e+1) | - | expansion(3, 50), diffusion"
        assert scenes.plan(pipeline=line) == scenes.plan(
            views=[COLOUR, TEXTURE], fusion="rrf(10)", rerankers="expansion(3, 50) + diffusion"
        )

    def test_a_changed_one_equals_the_options_that_say_the_same(self, scenes):
        plan = scenes.plan("1")
        for change, options in [
            ({"rerankers": ()}, {"rerank": False}),
            ({"fusion": "rrf", "rerankers": ["expansion"]}, None),
            ({"views": (COLOUR, TEXTURE)}, None),
            (
                {"views": (replace(plan.views[0], weight=9), *plan.views[1:])},
                {"weights": {COLOUR: 9}},
            ),
        ]:
            [hits] = scenes.search_each(["1"], pipeline=replace(plan, **change))
            expected = scenes.search("1", **(options or change))
            assert (hits, hits.pipeline) == (expected, expected.pipeline)
            assert hits.pipeline != plan

    def test_a_later_view_goes_with_its_re_ranker(self, scenes):
        plan = scenes.plan(part=True)
        assert [*scenes.plan(pipeline=replace(plan, rerankers=())).views] == plan.first_views

    @pytest.mark.parametrize(
        "option",
        [
            *({name: True} for name in ("rerank", "exact", "part", "locate", "trace")),
            {"views": COLOUR},
            {"fusion": "sum"},
            {"weights": {COLOUR: 2}},
            {"first_stage": "none"},
        ],
        ids=str,
    )
    def test_an_option_that_contradicts_it_is_refused(self, scenes, option):
        with pytest.raises(InputError, match=f"already decides '{min(option)}'"):
            scenes.search("1", pipeline=scenes.plan("1"), **option)

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            ({"views": []}, "no view to rank"),
            ({"views": [COLOUR, COLOUR]}, "one view twice"),
            ({"views": ["gabor/gaussian"]}, "has no view gabor"),
            ({"views": [3]}, "3 is no WeightedView"),
            ({"views": [{"view": COLOUR}]}, "lacks 'criterion'"),
            ({"views": [{"view": COLOUR, "criterion": "vote"}]}, "vote"),
            ({"views": [{"view": COLOUR, "criterion": "ml", "weight": -1}]}, "above 0"),
            ({"fusion": None}, "give it a fusion"),
            ({"fusion": "sum"}, "needs distances on the common scale"),
            ({"fusion": 3}, "is one string"),
            ({"rerankers": ["difusion"]}, "did you mean 'diffusion'"),
            ({"rerankers": [3]}, "is one string"),
            ({"reranker": []}, "did you mean 'rerankers'"),
            ({"first_stage": "fts"}, "no plugin provides the first-stage"),
            ({"locator": {"view": COLOUR, "criterion": "chi2"}}, "cannot locate"),
            ({"tracing": True}, "is no Pipeline"),
            ({"exact": "no"}, "true or false"),
        ],
        ids=str,
    )
    def test_one_that_cannot_run_is_refused(self, scenes, change, message):
        with pytest.raises((InputError, SpecError), match=message):
            scenes.search("1", pipeline=scenes.plan("1").to_json() | change)

    @pytest.mark.parametrize("given", ["", "a | b", "{nonsense", 3, ["diffusion"]])
    def test_what_is_no_pipeline_is_refused(self, scenes, given):
        with pytest.raises(InputError, match=r"no [pP]ipeline|not valid JSON"):
            scenes.search("1", pipeline=given)


class TestFusion:
    def test_rrf_follows_its_formula(self):
        with vectors() as collection:
            ranks = [ids(collection.search("0/0", views=view, k=200)) for view in "ab"]
            found = collection.search("0/0", fusion="rrf", weights={"a": 3}, rerank=False, k=200)
        scores = {i: 3 / (61 + ranks[0].index(i)) + 1 / (61 + ranks[1].index(i)) for i in ranks[0]}
        assert by_id(found) == pytest.approx({i: 1 - s * 61 / 4 for i, s in scores.items()})

    def test_weights_and_a_criterion_for_each_view(self):
        with vectors() as collection:

            def distances(**options):
                return by_id(collection.search("0/0", k=200, rerank=False, **options))

            a = distances(views="a", criterion="euclidean", fusion="saturating")
            b = distances(views="b", fusion="saturating")
            both = distances(criterion={"a": "euclidean"}, weights={"b": 4})
        assert both == pytest.approx({i: (a[i] + 4 * b[i]) / 5 for i in a})

    def test_a_sum_of_whole_images_is_not_re_ranked_unasked(self, scenes):
        assert scenes.search("1", fusion="sum").pipeline.rerankers == ()


class TestReranking:
    @pytest.mark.parametrize(
        "spec", [pytest.param("diffusion", marks=pytest.mark.slow), "expansion"]
    )
    def test_it_helps_and_only_gives_out_the_same_distances_again(self, spec):
        with vectors() as collection:
            before, after = collection.evaluate(rerankers=["none", spec]).rows()
            plain, reranked = (collection.search("0/0", k=200, rerankers=r) for r in ("none", spec))
        assert after["map"] > before["map"] + 0.02
        assert ids(plain) != ids(reranked)
        assert [hit.distance for hit in plain] == [hit.distance for hit in reranked]

    def test_it_can_ask_for_everything_and_give_places_and_verdicts(self, photos, tmp_path):
        class Reddest(semblant.Reranker):
            depth = 6

            def rerank(self, candidates):
                held, models = candidates.models(COLOUR)
                assert held.all()
                assert len(models["p"]) == len(candidates.ids) == len(candidates.among) == 6
                assert candidates.example_models(COLOUR)[0].tolist() == [True]
                assert candidates.example_samples(TEXTURE, 0).positions is not None
                assert candidates.example_picture(0).size == candidates.picture(0).size
                assert candidates.scores(COLOUR, "chi2").shape == (1, 6)
                red = np.array([candidates.picture(n).rgb[..., 0].mean() for n in range(6)])
                return semblant.Reranked(-red, red == red.max(), [(0, 0, 0.5, 0.5)] * 6)

        registry = registry_with(reddest=Reddest)
        with semblant.open("store", create=True, registry=registry) as collection:
            collection.index(photos, views=[COLOUR, TEXTURE], jobs=1)
            collection.split("shards", 2)
            hits = collection.search("brick/0.png", rerankers="reddest", k=8)
            width, height = collection.gallery.picture(hits[0].id).size
        assert (hits[0].id[:5], hits[0].contains, hits[1].contains) == ("brick", True, False)
        assert (hits[0].box, hits[6].box) == ((0, 0, width // 2, height // 2), None)
        with semblant.Shards("shards", registry=registry) as shards:
            assert ids(shards.search("brick/0.png", rerankers="reddest", k=8)) == ids(hits)

    def test_items_past_its_depth_stay_behind_and_infinity_drops_one(self):
        class Far(semblant.Reranker):
            depth = 3

            def rerank(self, candidates):
                return np.array([np.inf, 9, 8])

        with vectors(registry_with(far=Far)) as collection:
            plain = ids(collection.search("0/0", rerank=False))
            assert ids(collection.search("0/0", rerankers="far", k=9)) == plain[2:0:-1] + plain[3:]

    def test_no_distance_is_nudged_to_keep_them_behind(self):
        class Far(semblant.Reranker):
            depth = 1

            def rerank(self, candidates):
                return np.array([8])

        with vectors(registry_with(far=Far)) as collection:
            plain, hits = (collection.search("0/0", rerankers=spec) for spec in ("none", "far"))
        assert (ids(hits), hits[0].distance, hits[1].distance) == (ids(plain), 8, 8)

    @pytest.mark.parametrize("returned", [np.zeros(2), np.full(100, np.nan), None])
    def test_a_wrong_result_names_the_re_ranker(self, returned):
        class Wrong(semblant.Reranker):
            def rerank(self, candidates):
                return returned

        with pytest.raises(PluginError, match="Wrong failed"):
            vectors(registry_with(wrong=Wrong)).search("0/0", rerankers="wrong")


class TestCriteria:
    def test_a_slow_one_sees_only_its_shortlist(self):
        calls = []

        class Slow(semblant.Criterion):
            lowest, shortlist = 0.0, 20

            def distance(self, query, model):
                calls.append(1)
                return np.abs(query.model["point"] - model["point"]).sum()

        with vectors(registry_with(slow=Slow)) as collection:
            collection.search("0/0", criterion={"b": "slow"})
            assert len(calls) == 20 + 100  # Its scale takes ten items' pairs, once.
            collection.search("0/10", criterion={"b": "slow"})
            assert len(calls) == 140

    def test_a_plugin_s_locate_is_called(self, photos):
        class Corner(semblant.Criterion):
            def distance(self, query, model):
                return np.abs(query.model["mean"] - model["mean"]).sum()

            def locate(self, queries, block):
                return np.tile([0.5, 0.5, 0.5, 0.5], (len(queries), len(block["mean"]), 1))

        with semblant.open(":memory:", registry=registry_with(corner=Corner)) as collection:
            collection.index(photos, views=TEXTURE, jobs=1)
            [hit] = collection.search("brick/0.png", criterion="corner", locate=True, k=1)
            width, height = collection.gallery.picture(hit.id).size
        assert hit.box == (width // 2, height // 2) * 2

    def test_one_that_reads_samples_only_sometimes_works_on_shards(self, photos):
        @dataclass(frozen=True)
        class Lazy(semblant.Criterion):
            def distance(self, query, model):
                gap = np.abs(query.model["mean"] - model["mean"]).sum()
                return gap + (query.samples.std() if gap > 1e-3 else 0)

        registry, query = registry_with(lazy=Lazy), pictures.picture("water", 9)
        with semblant.open("store", create=True, registry=registry) as collection:
            collection.index(photos, views=TEXTURE, jobs=1)
            collection.split("shards", 2)
            expected = by_id(collection.search(query, criterion="lazy"))
        with semblant.Shards("shards", registry=registry) as shards:
            assert by_id(shards.search(query, criterion="lazy")) == pytest.approx(expected)


def test_a_limit_that_empties_a_search_for_a_part_is_explained(scenes, caplog):
    assert scenes.search(pictures.scene(99), part=True, max_distance=-1e6) == []
    assert "has its own scale" in caplog.text
