"""Kappa and the learners on plain arrays."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, rand_score

import semblant


@pytest.fixture
def hidden_groups():
    groups = np.arange(90) % 3
    return np.column_stack([groups, np.random.default_rng(0).normal(0, 5, (90, 3))]), groups


def test_kappa_is_the_adjusted_rand_index_whatever_the_groups_are_called(registry):
    first, second = np.random.default_rng(0).integers(4, size=(2, 30))
    named = np.array(["sea", "sky", "-1", "None"])[first]
    found = semblant.kappa(named, second - 9, registry=registry)
    assert found == pytest.approx(adjusted_rand_score(first, second))
    assert semblant.kappa(first, second, measure="s") == pytest.approx(rand_score(first, second))


@pytest.mark.parametrize("unsorted", [None, -1, np.nan])
def test_kappa_leaves_out_what_either_left_unsorted(unsorted, registry):
    first, second = ["a", "a", "b", "b", unsorted, "a"], [1, 1, 2, 2, 1, unsorted]
    assert semblant.kappa(first, second, registry=registry) == 1
    assert np.isnan(semblant.kappa([unsorted] * 2, [1, 2], registry=registry))


def test_a_batch_method_gives_the_single_one(registry):
    class Sizes(semblant.Extractor):
        def extract_batch(self, images):
            return [np.array([[len(image)]]) for image in images]

    assert Sizes().extract("four").tolist() == [[4]]
    assert registry.evaluators.build("s").measure(np.array([0, 0, 1]), np.array([0, 1, 1])) == 1 / 3


def test_learning_from_partial_sorts_finds_the_groups_of_unseen_rows(hidden_groups, registry):
    features, groups = hidden_groups
    rows = np.arange(90)
    sorts = [np.where((start <= rows) & (rows < start + 40), groups, -1) for start in (20, 0)]
    learned = semblant.learn(features, sorts, registry=registry)
    nearest = learned.distances(features[60:], features[:60]).argmin(axis=1)
    assert groups[nearest].tolist() == groups[60:].tolist()
    assert len(learned.transform(features[:5])) == 5
    with pytest.raises(semblant.InputError, match="have 2 features; give 4"):
        learned.transform(features[:, :2])


@pytest.mark.slow
def test_it_learns_what_a_collection_would(hidden_groups, empty):
    features, groups = hidden_groups
    ids = [f"{n:02}" for n in range(90)]
    study = semblant.Study.of_sorts({"simulated": dict(zip(ids, groups, strict=True))})
    empty.add_vectors("mine", ids, features)
    empty.studies.add(study)
    empty.learn("study", "people", views="mine", validate=False)
    learned = semblant.learn(features, study.judgements(), registry=empty.registry)
    expected = empty.distances(views="people").matrix
    assert learned.distances(features, features) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (semblant.kappa, ([1, 2], [1, 2, 3]), "have 2 and 3 items"),
        (semblant.kappa, ([], []), "a partition has shape"),
        (semblant.learn, (np.eye(3), [0, 0, 1]), "a partition has shape"),
        (semblant.learn, (np.eye(3), [[0, 1]]), "do not fit 3 rows"),
        (semblant.learn, (np.eye(3), [[0, 1, None]]), "fewer than 3 pairs"),
        (semblant.learn, ([1, 2, 3], [[0, 0, 1]]), "have shape"),
        (semblant.learn, ([["a"]] * 3, [[0, 0, 1]]), "not numbers"),
        (semblant.learn, ([[np.nan]] * 3, [[0, 0, 1]]), "hold NaN"),
        (semblant.learn, (np.eye(3), semblant.Judgements(np.full((3, 2), 3), [], [])), "not there"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(function, arguments, message, registry):
    with pytest.raises(semblant.InputError, match=message):
        function(*arguments, registry=registry)
