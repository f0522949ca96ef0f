"""What large collections use in core: the caller's own features, and prepared models on disk."""

import numpy as np
import pytest

import pictures
import semblant
from semblant import Scorer
from semblant.search import preparation
from vectors import HISTOGRAM, ITEMS, samples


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


class TestOwnFeatures:
    def test_statistics_are_what_samples_would_give(self, empty, registry):
        empty.add_samples("histogram", HISTOGRAM, ITEMS[:600], map(samples, range(600)))
        density = registry.densities.build(HISTOGRAM)
        shares = np.vstack([density.fit(samples(n))["shares"].dense() for n in range(600)])
        empty.add_statistics(
            "again", HISTOGRAM, ITEMS[:600], {"count": [40] * 600, "shares": shares}
        )
        assert empty.search(samples=samples(1000), views="again") == empty.search(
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
