"""An exported run scores in trec_eval as it does in `evaluate`."""

import numpy as np
import pytest
import pytrec_eval

import semblant


@pytest.mark.parametrize("jitter", [0, 1e-7], ids=["ties", "ties only in float32"])
@pytest.mark.parametrize("views", [["a"], ["a", "b"]])
def test_ties_keep_their_order(empty, jitter, views):
    random = np.random.default_rng(0)
    ids = [f"{random.choice([*'xyz'])}/{n}" for n in range(40)]
    for view in views:
        points = np.hstack([random.integers(1, 3, (40, 2)), jitter * random.random((40, 1)) * 3e3])
        empty.add_vectors(view, ids, points)
    found = empty.search_each(ids, k=40, criterion="euclidean")
    assert len({np.float32(hit.distance) for hit in found[0]}) < len(found[0])
    run = pytrec_eval.parse_run(found.to_trec().splitlines())
    qrels = {q: {i: 1 for i in ids if i[0] == q[0] and i != q} for q in ids}
    theirs = pytrec_eval.RelevanceEvaluator(qrels, {"map", "P"}).evaluate(run)
    ours = empty.evaluate(criteria="euclidean", measures=["map", "p@10"])
    for name, own in (("map", "map"), ("P_10", "p@10")):
        expected = [theirs[query][name] for query in ours.queries]
        assert ours.systems[0].values[own] == pytest.approx(expected, abs=1e-12)
    scores = [run[found[0].query][hit.id] for hit in found[0]]
    assert scores == pytest.approx([-hit.distance for hit in found[0]], rel=1e-5, abs=1e-30)


def test_queries_of_one_name_are_refused(collection):
    with pytest.raises(semblant.InputError, match="cannot tell apart"):
        collection.search_each(["brick/0.png"] * 2).to_trec()
