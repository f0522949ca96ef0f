import csv
import io

import pytest
from PIL import Image

import pictures
import semblant

pytestmark = pytest.mark.usefixtures("few_shuffles")


@pytest.fixture
def pilot(indexed, tmp_path):
    rows = [
        f"{subject},{name}/{n}.png,{'odd' if (subject, n) == ('cy', 0) else name}\n"
        for subject in ("ann", "bo", "cy")
        for name in pictures.CLASSES
        for n in range(4)
    ]
    (tmp_path / "sorts.csv").write_text("subject,item,group\n" + "".join(rows))
    read = indexed.json("sorts", "import", "sorts.csv", "--study", "pilot")
    assert (read["subjects"], read["items"], read["no_image"]) == (3, 12, [])
    return indexed


def is_drawn(path):
    with Image.open(path) as image:
        return len(image.convert("L").getcolors()) > 20


def test_import_makes_a_store_only_for_a_good_table(program, tmp_path):
    (tmp_path / "bad.csv").write_text("subject,item,group\na,x,1\na,x,2\n")
    assert "row 3" in program.error("sorts", "import", "bad.csv", "--study", "s")
    assert not (tmp_path / ".semblant").exists()
    program("sorts", "import", "bad.csv", "--study", "s", "--conflicts", "first")
    assert program.json("sorts", "list")[0]["no_image"] == 1


def test_agreement(pilot):
    found = pilot.json("sorts", "agreement", "--study", "pilot", "--plot", "heat.png")
    assert (found["subjects"], found["items"], found["max"]) == (3, 12, 1)
    assert found["min"] < found["mean"] < 1
    assert pilot.json("sorts", "agreement", "--study", "pilot", "--without", "cy")["mean"] == 1
    assert is_drawn("heat.png")


def test_subjects_are_described_chosen_and_left_out(pilot, tmp_path):
    study = ["--study", "pilot"]
    (tmp_path / "people.csv").write_text("subject,age\nann,20\nbo,21\ncy,70\n")
    pilot("sorts", "attributes", "people.csv", *study)
    assert (
        pilot.json("sorts", "settling", *study, "--who", "age < 30", "--plot", "r.png")["needed"]
        == 1
    )
    assert is_drawn("r.png")
    listed = pilot.json("sorts", "subjects", *study, "--leave-out", "cy")
    assert (listed[2]["left_out"], listed[2]["attributes"]) == (True, {"age": "70"})
    assert "leaves out 'cy'" in pilot("cluster", *study, "--consensus").output
    assert "cy," not in pilot("sorts", "export", *study).stdout
    assert "cy," in pilot("sorts", "export", *study, "--everyone").stdout


def test_export_distances_and_remove(pilot):
    exported = pilot("sorts", "export", "--study", "pilot", "--anonymous").stdout
    assert {row["subject"] for row in csv.DictReader(io.StringIO(exported))} == {
        "s01",
        "s02",
        "s03",
    }
    assert pilot.json("distances", "--study", "pilot")["distances"][0][:2] == [
        0,
        pytest.approx(1 / 3),
    ]
    assert pilot.json("sorts", "remove", "--study", "pilot") == []


def test_cluster_and_evaluate(pilot, tmp_path):
    drawn = ["--sheet", "groups.png", "--dendrogram", "tree.png", "--folders", "out"]
    found = pilot.json("cluster", "-k", 3, "--study", "pilot", "--consensus", *drawn)
    assert len(found["groups"]) == len(list(tmp_path.glob("out/*/*.png"))) == 12
    assert found["by_subject"]["ann"] == 1 > found["by_subject"]["cy"]
    [row] = pilot.json("evaluate", "--study", "pilot", "--plot", "bars.png", "--report", "r.json")
    assert row["kappa"] == pytest.approx(found["kappa"])
    assert all(map(is_drawn, ["groups.png", "tree.png", "bars.png"]))
    pilot("cluster", "-k", 3, "--consensus", status=2)


@pytest.mark.slow
def test_learn_search_export_and_import(pilot):
    learner = ["--learner", "dln(steps=500)", "--plot", "maps.png"]
    assert pilot.json("learn", "--study", "pilot", "--name", "people", *learner)["view"] == "people"
    assert is_drawn("maps.png")
    assert pilot.json("views", "explain", "people", "--sheet", "axes.png")["shares"]
    assert is_drawn("axes.png")
    pilot("views", "export", "people", "people.npz")
    pilot("views", "import", "people.npz", "--name", "again")
    hits = [pilot.json("search", "brick/1.png", "--view", view) for view in ("people", "again")]
    assert hits[0] == hits[1]
    assert hits[0][0]["id"].startswith("brick/")


def test_import_takes_the_options_that_settle_a_table(program, tmp_path):
    table = "Pilot\nsubject;a;b;Seconds\nZoë;NA;5 €;30\nSum;1;99;40\n"
    (tmp_path / "wide.csv").write_text(table, encoding="utf-8-sig")
    options = ["--encoding", "utf-8-sig", "--header", 2, "--skip", "Seconds", "--keep", "Sum"]
    told = program("sorts", "import", "wide.csv", "--study", "s", *options, "--missing", 99).output
    assert "Passed over: row 1 (above the table); column 'Seconds'" in " ".join(told.split())
    exported = program("sorts", "export", "--study", "s").stdout
    assert exported.split("\n")[1:4] == ["Zoë,a,'NA", "Zoë,b,5 €", "Sum,a,1"]


def test_with_studies_disabled_a_study_is_refused(pilot, program_of):
    without = program_of(semblant.Registry(disabled=["studies"]))
    for command in ("evaluate", "tune", "cluster", "map", "distances"):
        assert "studies is disabled" in without.error(command, "--study", "pilot")


def test_a_study_in_memory_needs_no_stored_studies():
    with semblant.open(":memory:", registry=semblant.Registry(disabled=["studies"])) as collection:
        study = semblant.Study.of_sorts({"ann": dict(zip("abcd", "xxyy", strict=True))})
        assert collection.cluster(study=study, consensus=True).kappa == 1


def test_a_study_is_evaluated_and_learned_from_without_the_other_two(by_class, tmp_path):
    registry = semblant.Registry(disabled=["analysis", "evaluation"])
    expected = by_class.evaluate_study("pilot", views="yuv/histogram").rows()
    by_class.close()
    with semblant.open(tmp_path / "store", registry=registry) as alone:
        assert alone.evaluate_study("pilot", views="yuv/histogram").rows() == expected
        assert alone.learn("pilot", "people", validate=False).items == 12
