"""Columns that are about the subjects. All subjects are simulated."""

import pytest

from semblant import Study, TableError

AGES = {"ann": {"age": "31"}, "bo": {"age": "45"}}


@pytest.mark.parametrize(
    "text",
    [
        "subject,age,item,group\nann,31,x,1\nann,31,y,1\nbo,45,x,1\nbo,45,y,2\n",
        "subject,item,group,age\nann,x,1,31\nann,y,1,\nbo,x,1,45\nbo,y,2,\ncy,x,1,NA\n",
        "subject,age,x,y\nann,31,1,1\nbo,45,1,2\n",
        "item,ann,bo\nage,31,45\nx,1,1\ny,1,2\n",
        "rater,item,other,similarity,age\nann,x,y,1,31\nann,y,x,2,31\nbo,x,y,3,45\n",
    ],
    ids=["long", "first row only", "a row each", "a column each", "ratings"],
)
def test_a_column_about_the_subjects_is_kept(imported, text):
    report, study = imported(text)
    assert (study.attributes, study.items) == (AGES, ["x", "y"])
    assert (report.attributes, report.passed_over) == (["age"], [])


def test_a_column_about_the_judgements_is_not(imported):
    text = "subject,item,group,seconds\nann,x,1,3\nann,y,1,4\n"
    assert imported(text)[0].passed_over == ["column 'seconds'"]
    with pytest.raises(TableError, match="row 3: the seconds of ann is both '3' and '4'"):
        imported(text, attributes=["seconds"])


def test_in_a_grid_it_may_have_to_be_named(imported):
    text = "subject,sex,site,x,y\nann,1,Bern,1,1\nbo,2,Graz,1,2\n"
    with pytest.raises(TableError, match="--keep sex or --attribute sex"):
        imported(text)
    _, study = imported(text, keep=["sex"], attributes=["site"])
    assert (study.items, study.attributes["bo"]) == (["sex", "x", "y"], {"site": "Graz"})


@pytest.mark.parametrize(
    ("kind", "judgements"),
    [("sorts", "x1 y2"), ("similarities", "xy1 xz2"), ("triplets", "xyz yxz")],
)
def test_an_export_keeps_them_whatever_they_are_called(imported, kind, judgements):
    names = ["group", "Class", "count", "name", "subject:x", "odd", "Notes", "b", "are you 18?"]
    told = {"ann": dict.fromkeys(names, "NA"), "bo": dict.fromkeys(names[1:], "=1")}
    records = [(who, *judged) for who in told for judged in judgements.split()]
    study = Study.of("s", kind, records).with_attributes(told)
    _, again = imported(study.to_csv())
    assert (again.records(), again.attributes) == (study.records(), told)


def test_a_table_of_subjects(empty, write, caplog):
    empty.studies.add(Study.of_sorts({who: {"x": 1} for who in AGES}, "s"))
    empty.studies.read_attributes(write("Participant;age\nANN;31\nbo;45\nzed;9\n"), "s")
    assert (empty.studies.get("s").attributes, "'zed'" in caplog.text) == (AGES, True)
    edited = empty.studies.subjects("s").to_csv().replace("45", "")
    empty.studies.read_attributes(write(edited.replace("31", "32")), "s")
    assert empty.studies.get("s").attributes == {"ann": {"age": "32"}}
