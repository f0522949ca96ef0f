"""What an analysis outside core can do with a snapshot."""

import numpy as np
import pytest

import semblant

POINTS = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)
IDS = [f"{n % 2}/{n}" for n in range(30)]


@pytest.fixture
def points(empty):
    empty.add_vectors("a", IDS, POINTS)
    empty.add_vectors("b", IDS[:20], POINTS[:20, ::-1] ** 2)
    return empty


def test_a_scorer_has_the_stored_models_and_their_distances(points):
    with points.snapshot() as snapshot:
        scorer, numbers = snapshot.scorer("a", "euclidean"), snapshot.scope("1")
        examples = snapshot.examples_of(snapshot.items.get(numbers))
        assert np.array_equal(scorer.table.get(numbers)[1]["point"], POINTS[1::2])
        squares = np.square(POINTS[1::2, None] - POINTS[1::2]).sum(axis=2)
        for found in (
            scorer.among(numbers),
            scorer.distances(examples, scorer.prepared_rows(numbers)),
        ):
            np.testing.assert_allclose(found, squares, atol=1e-4)


def test_a_metric_and_a_run_give_the_distances_of_a_search(points):
    hits = points.search(IDS[0], rerank=False, k=29)
    with points.snapshot() as snapshot:
        examples, pipeline = snapshot.examples([IDS[0]]), snapshot.plan({"rerank": False})
        [result] = snapshot.run(pipeline, [semblant.SearchQuery(examples)], 29)
        assert [item.id for item in snapshot.items.get(result.numbers)] == [h.id for h in hits]
        [row] = snapshot.metric(()).to_items(examples, result.numbers)
    assert row == pytest.approx([hit.distance for hit in hits])
