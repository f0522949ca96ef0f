import numpy as np
import pytest
import pytrec_eval
from hypothesis import given, strategies

import semblant

TREC_NAMES = {
    "map": "map",
    "p@5": "P_5",
    "recall@10": "recall_10",
    "r-precision": "Rprec",
    "ndcg@10": "ndcg_cut_10",
}
evaluators = semblant.Registry().evaluators


@given(
    strategies.lists(strategies.integers(0, 3), min_size=1, max_size=40).filter(any),
    strategies.integers(1, 40),
)
def test_measures_equal_trec_evals(gains, retrieved):
    qrels = {"q": {f"d{n}": gain for n, gain in enumerate(gains)}}
    run = {"q": {f"d{n}": -float(n) for n in range(min(retrieved, len(gains)))}}
    measures = {"map", "P", "recall", "Rprec", "ndcg_cut", "success"}
    expected = pytrec_eval.RelevanceEvaluator(qrels, measures).evaluate(run)["q"]
    ranking = semblant.Ranking(
        np.array(gains[:retrieved]), np.array(sorted(filter(None, gains))[::-1])
    )
    for spec, name in TREC_NAMES.items():
        assert evaluators.build(spec).measure(ranking) == pytest.approx(expected[name])
    assert evaluators.build("error").measure(ranking) == 1 - expected["success_1"]


@given(strategies.integers(0, 1000), strategies.sampled_from([10, 20]), strategies.integers(5, 60))
def test_the_curve_equals_trec_evals(seed, relevant, retrieved):
    # At other counts, trec_eval rounds the number of hits that a level of recall needs.
    gains = np.random.default_rng(seed).permutation(60) < relevant
    qrels = {"q": {f"d{n}": int(gain) for n, gain in enumerate(gains)}}
    run = {"q": {f"d{n}": -float(n) for n in range(retrieved)}}
    expected = pytrec_eval.RelevanceEvaluator(qrels, {"iprec_at_recall"}).evaluate(run)["q"]
    curve = evaluators.build("precision-recall").measure(
        semblant.Ranking(gains[:retrieved], np.ones(relevant))
    )
    assert curve == pytest.approx([expected[f"iprec_at_recall_{n / 10:.2f}"] for n in range(11)])


def test_the_curve_takes_the_best_precision_at_or_past_each_level():
    ranking = semblant.Ranking(np.array([0, 1, 1, 0, 0, 1]), np.ones(4))
    curve = evaluators.build("precision-recall(points=6)").measure(ranking)
    assert curve == pytest.approx([2 / 3, 2 / 3, 2 / 3, 1 / 2, 0, 0])
