import itertools

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics import adjusted_rand_score

import semblant


def objects(distances, features=None):
    return semblant.Objects(len(distances), distances.copy, lambda: features)


def literal(distances, k, between):
    """Merge the two closest groups, one step at a time."""
    groups = [[n] for n in range(len(distances))]
    while len(groups) > k:
        a, b = min(itertools.combinations(groups, 2), key=lambda p: between(distances[np.ix_(*p)]))
        groups.remove(b)
        a += b
    return [next(g for g, group in enumerate(groups) if n in group) for n in range(len(distances))]


@pytest.fixture(params=range(4))
def distances(request):
    points = np.random.default_rng(request.param).normal(size=(24, 3))
    return cdist(points, points)


def test_sum_linkage_adds_the_distances_of_merged_groups(registry, distances):
    found = registry.clusterers.build("pair-group(linkage=sum)").partition(objects(distances), 5, 0)
    assert adjusted_rand_score(found, literal(distances, 5, np.sum)) == 1


def test_average_linkage_is_over_the_known_pairs(registry, distances):
    distances[squareform(np.random.default_rng(0).random(24 * 23 // 2) < 0.6)] = np.nan
    found = registry.clusterers.build("pair-group").partition(objects(distances), 4, 0)
    expected = literal(distances, 4, lambda d: np.inf if np.isnan(d).all() else np.nanmean(d))
    assert adjusted_rand_score(found, expected) == 1


@pytest.mark.parametrize("linkage", ["single", "complete", "ward"])
def test_other_linkages_are_scipys(registry, distances, linkage):
    found = registry.clusterers.build(f"pair-group({linkage})").partition(objects(distances), 4, 0)
    expected = hierarchy.fcluster(hierarchy.linkage(squareform(distances), linkage), 4, "maxclust")
    assert adjusted_rand_score(found, expected) == 1


def test_ties_still_give_k_groups(registry):
    found = registry.clusterers.build("pair-group").partition(objects(1 - np.eye(9)), 4, 0)
    assert len(set(found)) == 4


def test_factor_analysis_finds_groups_whatever_the_features_units(registry):
    random, classes = np.random.default_rng(0), np.arange(60) % 3
    features = 4 * random.normal(size=(3, 12))[classes] + random.normal(size=(60, 12))
    features *= 10.0 ** random.integers(-3, 4, 12)
    found = registry.clusterers.build("factor-analysis(2)").partition(
        objects(np.eye(60), features), 3, 0
    )
    assert adjusted_rand_score(found, classes) == 1
