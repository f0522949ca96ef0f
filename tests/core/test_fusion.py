"""Several views on one scale: fusion, re-ranking, feedback and tuning."""

import functools
from types import SimpleNamespace

import numpy as np
import pytest

import pictures
import semblant
from pictures import ids
from semblant import InputError
from semblant_plugins.rerankers.diffusion import Diffusion

CLASSES = np.arange(240) % 12
ITEMS = [f"{c}/{n}" for n, c in enumerate(CLASSES)]


def view(seed, noise):
    random = np.random.default_rng(seed)
    return random.normal(size=(12, 8))[CLASSES] + noise * random.normal(size=(240, 8))


def precision(collection, **options):
    return collection.evaluate(**options).rows()[0]["map"]


@pytest.fixture
def two_views(empty):
    empty.add_vectors("a", ITEMS, view(1, 0.8))
    empty.add_vectors("b", ITEMS, view(2, 0.8))
    return empty


def test_fusion_beats_each_view_and_reranking_beats_fusion(two_views):
    sampled = functools.partial(precision, two_views, sample=60)
    alone = max(sampled(views=name) for name in "ab")
    assert alone + 0.1 < sampled(rerank=False) < sampled() - 0.03


def test_the_units_of_a_view_do_not_matter(two_views):
    before = two_views.search("0/0", criterion="euclidean")
    two_views.add_vectors("b", ITEMS, 1024 * view(2, 0.8))
    after = two_views.search("0/0", criterion="euclidean")
    assert ids(after) == ids(before)
    assert [hit.distance for hit in after] == pytest.approx([hit.distance for hit in before])


def test_a_distance_depends_on_neither_k_nor_the_other_queries(two_views):
    hits = two_views.search("0/0", k=240)
    assert two_views.search("0/0", k=3) == hits[:3]
    assert ids(two_views.search_each(["5/5", "0/0"], k=20)[1]) == ids(hits[:20])
    assert two_views.search("0/0", max_distance=hits[4].distance) == hits[:5]


def test_a_copy_is_at_zero_and_a_stranger_is_far(collection, photos):
    copy = collection.search((photos / "brick/0.png").read_bytes())
    assert (copy[0].id, copy[0].distance) == ("brick/0.png", pytest.approx(0, abs=1e-6))
    assert collection.search(pictures.picture("brick", 9))[0].distance < 0.6
    assert collection.search(pictures.scene(1), max_distance=0.6) == []


def test_a_partly_filled_view_is_left_out_where_it_is_missing(empty):
    empty.add_vectors("a", ITEMS, view(1, 0.1))
    empty.add_vectors("b", ITEMS[:120], view(2, 0.1)[:120])
    for query in (ITEMS[0], ITEMS[228]):
        assert {hit.id.split("/")[0] for hit in empty.search(query, k=19)} == {"0"}


def test_explain_gives_each_views_own_distance_and_its_share(collection):
    green_bricks = np.asarray(pictures.picture("brick", 7))[..., [1, 0, 2]]
    hits = {hit.id: hit for hit in collection.search(green_bricks, explain=True, k=12)}
    [best] = collection.search(green_bricks, views="mrsar/gaussian", k=1)
    views = hits[best.id].views
    assert views["mrsar/gaussian"].distance == pytest.approx(best.distance)
    assert views["mrsar/gaussian"].share > 0.6
    assert all(
        sum(v.share for v in hit.views.values()) == pytest.approx(1) for hit in hits.values()
    )


def test_the_walk_matches_a_simulated_one():
    random = np.random.default_rng(0)
    points = random.normal(size=(8, 2))
    graph = np.linalg.norm(points[:, None] - points, axis=2) / 4
    candidates = SimpleNamespace(
        distances=graph[0, 1:],
        examples=semblant.Examples(np.array([True]), np.array([False]), 1.1, lambda: graph[:1, :1]),
        to_examples=graph[:1, 1:],
        among=graph[1:, 1:],
        reordered=lambda scores, near: scores,
    )
    found = Diffusion(fewest=2).rerank(candidates)
    ranks = graph.argsort(axis=1).argsort(axis=1)
    steps = (ranks + ranks.T + 1.0) ** -3 * (1 - np.eye(8))
    chance = np.eye(8)[0]
    for _ in range(2000):
        chance[1:] = (0.97 * steps @ chance / steps.sum(axis=1))[1:]
    chance = (chance[1:] - chance[1:].min()) / (1 - chance[1:].min())
    np.testing.assert_allclose(found, graph[0, 1:] * (1 - chance**0.25), atol=1e-3)


class TestFeedback:
    def test_marked_hits_improve_the_rest(self, empty):
        empty.add_vectors("a", ITEMS, view(1, 1.2))
        right = np.zeros(2)
        for query in ITEMS[:24]:
            first = ids(empty.search(query, k=30))
            same = set(empty.ids(query.split("/")[0]))
            like, unlike = (
                [i for i in first[:10] if (i in same) == wanted] for wanted in (True, False)
            )
            second = ids(empty.search([query, *like], unlike=unlike, k=20))
            assert not {query, *first[:10]} & set(second)
            right += [len(same.intersection(found)) for found in (first[10:], second)]
        assert right[1] > 1.15 * right[0]

    def test_rounds_one_after_another_equal_all_at_once(self, two_views):
        first = two_views.search(["0/0", "0/12"], unlike="1/1")
        second = two_views.search("0/24", unlike=["2/2", "0/12"], after=first)
        at_once = two_views.search(["0/24", "0/0"], unlike=["0/12", "2/2", "1/1"])
        assert ids(second) == ids(at_once)

    @pytest.mark.parametrize("part", [False, True])
    def test_an_unlike_example_puts_its_kind_back(self, collection, part):
        both = np.hstack([pictures.picture("brick", 8), pictures.picture("water", 8)])
        for unlike, wanted in (("brick", "water"), ("water", "brick")):
            hits = collection.search(both, unlike=pictures.picture(unlike, 9), part=part, k=4)
            assert {hit.id[:5] for hit in hits} == {wanted}

    def test_unlike_alone_is_no_query(self, collection):
        with pytest.raises(InputError, match="nothing to search for"):
            collection.search(unlike="brick/0.png")


class TestTuning:
    @pytest.fixture
    def lopsided(self, empty):
        empty.add_vectors("good", ITEMS, view(1, 0.6))
        empty.add_vectors("noise", ITEMS, view(2, 50))
        return empty

    @pytest.mark.slow
    def test_weights_from_some_classes_help_on_the_others(self, lopsided):
        seen, unseen = (
            [i for i, c in zip(ITEMS, CLASSES, strict=True) if c % 2 == n] for n in (0, 1)
        )
        before = precision(lopsided, within=unseen)
        found = lopsided.tune(within=seen)
        assert found.weights["good"] > 2 * found.weights["noise"]
        assert found.after > found.before
        assert precision(lopsided, within=unseen) > before + 0.05
        lopsided.tune(reset=True)
        assert precision(lopsided, within=unseen) == before

    def test_a_study_gives_weights_too(self, lopsided):
        sort = dict(zip(ITEMS[:80], CLASSES, strict=False))
        lopsided.studies.add(semblant.Study.of_sorts({"ann": sort}, "pilot"))
        weights = lopsided.tune(study="pilot").weights
        assert weights["good"] > weights["noise"]

    @pytest.mark.slow
    def test_labels_that_mean_nothing_leave_the_defaults(self, two_views):
        labels = dict(zip(ITEMS, np.random.default_rng(0).permutation(CLASSES), strict=True))
        found = two_views.tune(labels=labels)
        assert found.weights == found.defaults
