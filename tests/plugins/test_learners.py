import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from semblant import Judgements

# The quick run has `mlp` in the conformance checks.
LEARNERS = ["metric", pytest.param("mlp", marks=pytest.mark.slow), "dln(steps=4000)"]


def judged(distances, count):
    pairs = np.transpose(np.triu_indices(count, 1))
    return Judgements(pairs, distances, np.ones(len(pairs)))


def between(learner, state, features):
    points = learner.transform(state, features)
    return learner.distances(state, points, points)


@pytest.fixture(scope="module")
def problem():
    """People see only the first feature, which is the least varied."""
    features = np.random.default_rng(0).uniform(-1, 1, (140, 3)) * (0.5, 1, 1)
    return features[:100], judged(pdist(features[:100, :1]), 100), features[100:]


@pytest.mark.parametrize("spec", LEARNERS)
def test_a_learner_follows_people_on_unseen_items_the_same_way_each_time(registry, problem, spec):
    features, judgements, unseen = problem
    learner = registry.learners.build(spec)
    found = between(learner, learner.fit(features, judgements, 1), unseen)
    truth, pairs = pdist(unseen[:, :1]), np.triu_indices(len(unseen), 1)
    assert (
        np.corrcoef(pdist(unseen), truth)[0, 1] < 0.3 < 0.7 < np.corrcoef(found[pairs], truth)[0, 1]
    )
    np.testing.assert_allclose(found, found.T, atol=1e-7)
    assert (found == between(learner, learner.fit(features, judgements, 1), unseen)).all()


def test_metric_learns_from_triplets(registry, problem):
    features, _, unseen = problem
    triplets = np.random.default_rng(0).integers(100, size=(1500, 3))
    gaps = np.abs(features[triplets[:, 1:], 0] - features[triplets[:, :1], 0])
    triplets = np.where(gaps[:, :1] < gaps[:, 1:], triplets, triplets[:, [0, 2, 1]])
    nothing = np.empty(0)
    learner = registry.learners.build("metric")
    state = learner.fit(features, Judgements(np.empty((0, 2), int), nothing, nothing, triplets), 0)
    found = between(learner, state, unseen)[np.triu_indices(len(unseen), 1)]
    assert np.corrcoef(found, pdist(unseen[:, :1]))[0, 1] > 0.8


def test_metric_chooses_a_strength_that_does_as_well_as_the_best_fixed_one(registry):
    features = np.random.default_rng(0).normal(size=(100, 30))
    people = pdist(features[:60, :2]) ** 2

    def held_out(spec):
        learner = registry.learners.build(spec)
        state = learner.fit(features[:60], judged(people / (1 + people), 60), 0)
        found = between(learner, state, features[60:])[np.triu_indices(40, 1)]
        return np.corrcoef(found, pdist(features[60:, :2]))[0, 1]

    weak, strong = held_out("metric(strength=0.01)"), held_out("metric(strength=10)")
    assert held_out("metric") > max(weak, strong) - 0.02 > min(weak, strong) + 0.1


@pytest.mark.slow
def test_dln_shrinks_the_circle_in_which_distances_are_halved(registry):
    """Squire's Figure 2."""
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (300, 2))
    inside = np.linalg.norm(points, axis=1) < 8**-0.5
    halved = np.outer(inside, inside)[np.triu_indices(300, 1)]
    learner = registry.learners.build("dln(grid=(10, 10), outputs=2, steps=20000, sigma=(4, 0.2))")
    state = learner.fit(points, judged(pdist(points) * np.where(halved, 0.5, 1), 300), 0)
    outputs = learner.transform(state, points)
    within, beyond = (pdist(outputs[m]).mean() / pdist(points[m]).mean() for m in (inside, ~inside))
    assert within < 0.92 < 0.97 < beyond < 1.15
    assert np.corrcoef(pdist(outputs), pdist(points))[0, 1] > 0.9
    np.testing.assert_allclose(learner.maps(state)["Output map"].mean(axis=(0, 1)), 0, atol=1e-9)
    assert len(np.unique(outputs, axis=0)) == len(points)


def test_split_votes_do_not_make_the_metric_too_timid_for_its_own_images(registry):
    """The features say nothing of a new image, but can fit the judged ones."""
    random = np.random.default_rng(0)
    features, truth = random.normal(size=(24, 40)), squareform(pdist(random.normal(size=(24, 2))))
    asked = np.repeat([random.choice(24, 3, replace=False) for _ in range(1500)], 3, axis=0)
    lead = truth[asked[:, 0], asked[:, 2]] - truth[asked[:, 0], asked[:, 1]]
    votes = np.where((lead > random.normal(size=len(lead)))[:, None], asked, asked[:, [0, 2, 1]])
    learner, nothing = registry.learners.build("metric"), np.empty(0)
    state = learner.fit(features, Judgements(np.empty((0, 2), int), nothing, nothing, votes), 0)
    found = between(learner, state, features)
    assert np.mean((found[*asked[:, :2].T] < found[*asked[:, ::2].T]) == (lead > 0)) > 0.92
