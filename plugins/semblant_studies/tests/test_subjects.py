"""What a study keeps about its subjects: attributes, who is left out, and who submitted."""

import pytest

from semblant import InputError, Study, TableError

SORT = {"brick/0.png": "a", "grass/0.png": "b", "water/0.png": "b"}
OTHER = SORT | {"grass/0.png": "a"}
PEOPLE = {
    "ann": {"age": 9, "shown": "Words", "began": "2024-05-31T10:00:00"},
    "bo": {"age": 30.5, "shown": "words", "began": "2024-06-01T09:30:00Z"},
    "cy": {"age": None, "shown": "pictures"},
}


@pytest.fixture
def studies(empty):
    empty.studies.add(Study.of_sorts(dict.fromkeys(PEOPLE, SORT), "pilot").with_attributes(PEOPLE))
    return empty.studies


@pytest.mark.parametrize(
    ("who", "expected"),
    [
        ("age < 10", ["ann"]),
        ("age is missing", ["cy"]),
        ("SHOWN == words", ["ann", "bo"]),
        ("began == 2024-06", ["bo"]),
        ("subject matches '?y' or age > 20", ["bo", "cy"]),
    ],
)
def test_attributes_select_subjects(studies, who, expected):
    assert studies.get("pilot", who=who).subjects == expected


def test_an_unknown_attribute_or_an_empty_choice_is_refused(studies):
    with pytest.raises(InputError, match=r"no attribute 'shwon'.*shown"):
        studies.get("pilot", who="shwon == words")
    with pytest.raises(InputError, match="no subject"):
        studies.get("pilot", who="age > 99")


def test_an_attribute_changes_only_when_that_is_asked_for(studies):
    older = Study.of_sorts({"ANN": SORT}, "pilot").with_attributes({"ann": {"Age": 10}})
    with pytest.raises(TableError, match="age of ann is '9', not '10'"):
        studies.add(older)
    studies.add(older, replace=True)
    studies.set_attributes("pilot", {"Ann": {"began": None}})
    assert studies.get("pilot").attributes["ann"] == {"age": "10", "shown": "Words"}
    assert studies.get("pilot").anonymous().columns() == ["subject", "item", "group"]


def test_leaving_out_is_kept_and_can_be_undone(studies):
    whole = studies.get("pilot").records()
    studies.leave_out("pilot", ["BO"])
    studies.add(Study.of_sorts({"bo": SORT}, "pilot"))
    study = studies.get("pilot", without=["bo"])
    assert (study.subjects, study.left_out) == (["ann", "cy"], ["bo"])
    assert studies.get("pilot", only=["bo"]).subjects == ["bo"]
    assert studies.get("pilot", everyone=True).records() == whole
    assert studies.list()[0]["left_out"] == 1
    studies.leave_out("pilot", ["ann", "cy"])
    with pytest.raises(InputError, match="all the subjects"):
        studies.get("pilot")
    studies.take_back("pilot", [*PEOPLE])
    assert studies.get("pilot").records() == whole


def test_a_removed_subject_leaves_nothing_to_a_namesake(studies):
    studies.leave_out("pilot", ["ann"])
    studies.remove("pilot", subjects=["ann"])
    studies.add(Study.of_sorts({"ann": OTHER}, "pilot"))
    ann = studies.subjects("pilot")[-1]
    assert (ann.name, ann.judgements, ann.left_out, ann.attributes) == ("ann", 3, False, {})


def test_a_submission_replaces_only_its_own(studies):
    def submit(sort, key):
        return studies.submit(Study.of_sorts({"Ann": sort}, "pilot"), key)

    assert [submit(SORT, "k"), submit(SORT, "j"), submit(OTHER, "k")] == [
        *("Ann (2)", "Ann (3)", "Ann (2)")
    ]
    assert [subject.key for subject in studies.subjects("pilot")] == [None] * 3 + ["k", "j"]
    groups = studies.get("pilot").partitions.tolist()
    assert groups == [[0, 1, 1]] * 3 + [[0, 0, 1], [0, 1, 1]]


def test_a_learned_view_follows_who_is_left_out(by_class):
    def is_out_of_date():
        [row] = by_class.studies.learned("pilot")
        return row["out_of_date"]

    by_class.studies.leave_out("pilot", ["s0"])
    learned = by_class.learn("pilot", "people", learner="metric(strength=1)", validate=False)
    assert (learned.subjects, is_out_of_date()) == (3, False)
    by_class.studies.take_back("pilot", ["s0"])
    assert is_out_of_date() is True
    assert by_class.studies.list()[0]["out_of_date"] == ["people"]
    by_class.studies.leave_out("pilot", ["s0"])
    assert is_out_of_date() is False


def test_a_stated_scale_is_not_worked_out():
    pairs = [(a, b) for a in "vwxyz" for b in "vwxyz" if a < b]
    ratings = [
        (who, *pair, 1 + n % top)
        for who, top in (("timid", 3), ("bold", 7))
        for n, pair in enumerate(pairs)
    ]
    study = Study.of("s", "similarities", ratings)
    assert "different scales" in study.notes()[0]
    stated = study.with_attributes({who: {"Scale": "1 to 7"} for who in study.subjects})
    assert stated.notes() == stated.anonymous().notes() == []
