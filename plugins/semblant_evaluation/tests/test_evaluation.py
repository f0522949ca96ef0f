import json

import numpy as np
import pytest
import pytrec_eval
from PIL import Image
from scipy import stats

import pictures
import semblant
from pictures import picture

CLASSES = [f"{name}/{n}" for name in "abc" for n in range(10)]


@pytest.fixture
def noisy(empty):
    """Three classes that overlap, so that no measure is at its ceiling."""
    vectors = (
        np.random.default_rng(0).normal(size=(30, 3)) + np.repeat(np.eye(3), 10, axis=0) * 1.5 + 1
    )
    empty.add_vectors("mine", CLASSES, vectors)
    return empty


def test_folders_as_truth_give_what_trec_eval_makes_of_the_run(noisy):
    run = pytrec_eval.parse_run(noisy.search_each(CLASSES, k=30).to_trec().splitlines())
    qrels = {q: {d: 1 for d in CLASSES if d[0] == q[0] and d != q} for q in CLASSES}
    expected = pytrec_eval.RelevanceEvaluator(qrels, {"map", "Rprec", "P"}).evaluate(run)
    [row] = noisy.evaluate().rows()
    for ours, theirs in {"map": "map", "r-precision": "Rprec", "p@10": "P_10"}.items():
        assert (
            0.3
            < row[ours]
            == pytest.approx(np.mean([values[theirs] for values in expected.values()]))
        )
    assert row["map"] < 0.9


def test_each_system_has_an_interval_and_a_paired_test(noisy):
    evaluation = noisy.evaluate(criteria=["cosine", "euclidean", "cosine"], measures="map")
    first, second, same = evaluation.rows()
    values = [system.values["map"] for system in evaluation.systems]
    margin = 1.96 * stats.sem(values[0])
    assert (first["map_low"], first["map_high"]) == pytest.approx(
        (first["map"] - margin, first["map"] + margin), abs=0.01
    )
    assert (first["map_p"], same["map_p"]) == (None, 1)
    assert second["map_p"] == pytest.approx(stats.ttest_1samp(values[1] - values[0], 0).pvalue)


def test_labels_and_qrels_can_say_what_folders_say(noisy, tmp_path):
    (tmp_path / "labels.csv").write_text(
        "Class;File\n" + "".join(f"{name[0]};{name}\n" for name in CLASSES)
    )
    pairs = [(q, d) for q in CLASSES for d in CLASSES]
    (tmp_path / "qrels").write_text(
        "".join(f"{q} 0 {d.replace('/', '%2F')} {int(q[0] == d[0])}\n" for q, d in pairs)
    )
    (tmp_path / "qrels.csv").write_text(
        "query,item\n" + "".join(f"{q},{d}\n" for q, d in pairs if q[0] == d[0])
    )
    expected = noisy.evaluate().rows()
    for truth in (
        {"labels": "labels.csv"},
        {"labels": {n: n[0] for n in CLASSES}},
        {"qrels": "qrels"},
        {"qrels": "qrels.csv"},
    ):
        assert noisy.evaluate(**truth).rows() == expected


def test_graded_qrels_count_an_item_that_is_not_there(noisy, tmp_path, caplog):
    first, second = pictures.ids(noisy.search("a/0", k=2))
    (tmp_path / "qrels").write_text(f"a/0 0 {first} 1\na/0 0 {second} 3\na/0 0 gone 1\n")
    [row] = noisy.evaluate(qrels="qrels", measures=["map", "ndcg@2"]).rows()
    assert (row["queries"], row["map"]) == (1, pytest.approx(2 / 3))
    assert row["ndcg@2"] == pytest.approx((1 + 3 / np.log2(3)) / (3 + 1 / np.log2(3)))
    assert "'gone'" in caplog.text


def test_queries_from_a_folder_of_their_own(collection, tmp_path):
    pictures.save(picture("water", 8), tmp_path / "queries/water/right.png")
    pictures.save(picture("water", 9), tmp_path / "queries/brick/wrong.png")
    pictures.save(picture("water", 9), tmp_path / "queries/unknown/none.png")
    evaluation = collection.evaluate(queries="queries", measures=["p@4", "error"])
    assert (evaluation.queries, evaluation.left_out) == (["brick/wrong.png", "water/right.png"], 1)
    assert {name: v.tolist() for name, v in evaluation.systems[0].values.items()} == {
        "p@4": [0, 1],
        "error": [1, 0],
    }


def test_a_row_for_each_view_and_criterion_unless_fused(collection):
    views = ["yuv/histogram", "mrsar/gaussian"]
    rows = collection.evaluate(views=views, criteria=["ml", "kl"]).rows()
    assert [(row["view"], row["criterion"]) for row in rows] == [
        (v, c) for v in views for c in ("ml", "kl")
    ]
    assert [row["view"] for row in collection.evaluate(views=views, fused=True).rows()] == [
        " + ".join(views)
    ]


def test_within_narrows_queries_and_candidates(noisy):
    subset = CLASSES[:20]
    with semblant.open(":memory:") as small:
        small.add_vectors(
            "mine",
            subset,
            np.random.default_rng(0).normal(size=(30, 3))[:20]
            + np.repeat(np.eye(3), 10, axis=0)[:20] * 1.5
            + 1,
        )
        assert noisy.evaluate(within=subset).rows() == small.evaluate().rows()


def test_a_sample_follows_its_seed(noisy):
    first, again, other = (noisy.evaluate(sample=5, seed=seed).queries for seed in (1, 1, 2))
    assert (len(first), first == again, first == other) == (5, True, False)


def test_one_folder_is_no_truth(empty, photos):
    empty.index(photos / "brick", views="yuv/histogram", jobs=1)
    with pytest.raises(semblant.InputError, match="all the images are in one folder"):
        empty.evaluate()


def test_the_record_and_the_plot(collection, tmp_path):
    evaluation = collection.evaluate(views="yuv/histogram", criteria=["kl", "ml"], seed=3)
    evaluation.save("report.json")
    record = json.loads((tmp_path / "report.json").read_text())
    system = record["systems"][0]
    assert (record["seed"], len(system["values"]["map"]), "numpy" in record["versions"]) == (
        3,
        12,
        True,
    )
    assert system["specs"][0]["criterion"] == "kl(symmetric=False, smoothed=True)"
    assert "smoothing=0.001" in system["specs"][0]["view"]
    [axes] = evaluation.plot("curves.png").axes
    assert [line.get_ydata().tolist() for line in axes.lines] == [
        s["curve"] for s in record["systems"]
    ]
    with Image.open("curves.png") as plot:
        assert plot.format == "PNG"
