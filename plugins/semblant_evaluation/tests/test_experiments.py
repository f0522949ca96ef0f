"""Experiments as papers report them: runs, corrections, typeset tables and incomplete truth."""

import json
from pathlib import Path

import pytest

from semblant import InputError, SpecError, TableError
from semblant_studies.statistics import holm

QUERY = "brick/0.png"
VIEWS = ["yuv/histogram", "mrsar/gaussian"]


def write(name, lines):
    Path(name).write_text("\n".join(lines))
    return name


def run_of(*items):
    return write("x.run", [f"{QUERY} Q0 {i} 1 {-n} theirs" for n, i in enumerate(items)])


def qrels_of(**gains):
    return write("qrels", [f"{QUERY} 0 {i[:-1]}/{i[-1]}.png {gain}" for i, gain in gains.items()])


def test_holm_s_correction():
    assert holm([None, 0.04, 0.01, 0.03, 0.9]) == pytest.approx([None, 0.09, 0.04, 0.09, 0.9])


def test_saved_runs_score_as_their_rows_do(collection):
    ours = collection.evaluate(views=VIEWS, save_runs="runs").rows()
    runs = sorted(Path("runs").glob("*.run"))
    again = collection.evaluate(views=VIEWS[0], runs=runs, qrels="runs/qrels").rows()
    assert [row["map"] for row in again[1:]] == [row["map"] for row in ours]
    assert again[2]["view"] == "2-mrsar-gaussian-kl-symmetric-True"
    assert again[2]["map_p_holm"] >= again[2]["map_p"]


def test_a_run_is_ordered_by_score_and_loses_its_query_as_ours_do(collection, caplog):
    run = run_of(QUERY, "elsewhere.png", "brick/1.png", "grass/0.png", "brick/2.png")
    row = collection.evaluate(runs=run, qrels=qrels_of(brick1=1, brick2=1, brick3=1)).rows()[1]
    assert (row["view"], row["map"]) == ("theirs", pytest.approx((1 / 2 + 2 / 4) / 3))
    assert "'elsewhere.png' match no image" in caplog.text


@pytest.mark.parametrize(
    ("lines", "error", "message"),
    [
        ([f"{QUERY} brick/1.png 1"], TableError, "expected QUERY Q0 ITEM"),
        ([f"{QUERY} Q0 brick/1.png 1 high x"], TableError, "high"),
        ([f"{QUERY} Q0 brick/1.png 1 1 x"] * 2, TableError, "ranked twice"),
        (["301 Q0 brick/1.png 1 1 x"], InputError, "ranks none of the queries"),
    ],
)
def test_a_bad_run_is_refused(collection, lines, error, message):
    with pytest.raises(error, match=message):
        collection.evaluate(runs=write("x.run", lines))


def test_junk_unjudged_and_irrelevant_items_differ(collection):
    request = {
        "runs": run_of("water/0.png", "water/1.png", "brick/1.png", "grass/0.png", "brick/2.png"),
        "qrels": qrels_of(water0="junk", brick1=1, grass0=0, grass1=0, brick2=1),
        "measures": ["map", "bpref", "judged@4"],
    }
    found = collection.evaluate(**request)
    row = found.rows()[1]
    assert (row["map"], row["bpref"], row["judged@4"]) == ((1 / 2 + 2 / 4) / 2, 0.75, 0.75)
    assert "are unjudged" in found.notes()[1]
    assert collection.evaluate(**request, judged_only=True).rows()[1]["map"] == (1 + 2 / 3) / 2
    assert collection.evaluate(**request, depth=2).rows()[1]["map"] == 1 / 4


def test_a_cell_that_cannot_work_is_passed_over_and_a_mistake_is_not(collection):
    found = collection.evaluate(views=VIEWS, criteria=["kl", "intersection"])
    assert [row["criterion"] for row in found.rows()] == ["kl", "intersection", "kl"]
    assert "intersection does not work on mrsar/gaussian" in found.notes()[-1]
    with pytest.raises(SpecError, match="did you mean 'intersection'"):
        collection.evaluate(views=VIEWS, criteria=["kl", "intersecton"])


def test_a_report_records_the_pipeline_the_calibration_and_the_plugins(collection):
    collection.evaluate(fusion=["saturating", "rrf"], rerankers="expansion").save("report.json")
    record = json.loads(Path("report.json").read_text())
    system = record["systems"][1]
    assert (system["fusion"], system["reranker"]) == ("rrf", "expansion")
    assert system["pipeline"] == collection.plan(fusion="rrf", rerankers="expansion").to_json()
    assert system["specs"][0]["calibration"]["items"] == 12
    assert record["plugins"]["semblant_plugins"] == record["versions"]["semblant"]


def test_tables_for_a_paper_mark_the_best_and_keep_names_as_text(collection):
    run = write("x.run", [f"{QUERY} Q0 grass/0.png 1 1 a_b|\\input{{x}}&%25"])
    found = collection.evaluate(views=VIEWS[0], runs=run, measures=["map", "error"])
    assert found.to_markdown().splitlines()[2:4] == [
        "| yuv/histogram | kl(symmetric=True) | **1.000** | **0.000** |",
        r"| a\_b\|\\input{x}\&% | run | 0.000† | 1.000† |",
    ]
    assert found.to_latex().splitlines()[5] == (
        r"a\_b\textbar{}\textbackslash{}input\{x\}\&\% & run & 0.000$^\dagger$ & 1.000$^\dagger$ \\"
    )
