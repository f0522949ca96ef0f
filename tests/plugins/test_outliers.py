"""One item that lies far out changes no other item's hits."""

import numpy as np
import pytest

import semblant

RANDOM = np.random.default_rng(0)
SETS = [RANDOM.normal(RANDOM.normal(size=3), RANDOM.uniform(0.3, 2, 3), (40, 3)) for _ in range(60)]
IDS = list(map(str, range(60)))


@pytest.mark.parametrize("outlier", [SETS[0] + 1e10, SETS[0] * 1e10], ids=["far", "wide"])
@pytest.mark.parametrize(
    ("density", "criterion"),
    [("gaussian", "ml"), ("gaussian", "kl(symmetric=True)"), ("mixture(2)", "kl")],
)
def test_in_a_view_of_samples(density, criterion, outlier):
    def hits(extra):
        with semblant.open(":memory:") as collection:
            collection.add_samples("mine", density, IDS + ["x"] * len(extra), SETS + extra)
            found = collection.search_each(samples=SETS[:5], criterion=criterion, within=IDS)
            return [[hit.id for hit in own] for own in found]

    assert hits([outlier]) == hits([])


def test_in_fused_views():
    def hits(offset):
        first, second = np.random.default_rng(0).normal(size=(2, 60, 8))
        first[-1] += offset
        with semblant.open(":memory:") as collection:
            collection.add_vectors("a", IDS, first)
            collection.add_vectors("b", IDS, second)
            options = {"criterion": "euclidean", "within": IDS[:-1], "rerank": False}
            found = collection.search_each(IDS[:5], views=["a", "b"], **options)
            return [[hit.id for hit in own] for own in found]

    assert hits(1e10) == hits(100)
