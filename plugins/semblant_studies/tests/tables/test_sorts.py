"""The layouts of sorts, and names that look like something else. All sorts are simulated."""

import csv
import io
import json

import pytest

from semblant import TableError


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("subject,item,group\nann,a,x\nSum,a,y\n", "Sum a y"),
        ("subject,a,b,c\nann,x,x,y\nSum,p,q,q\n", "Sum a p"),
        ("subject,item,group\nann,a,x\nann,note,x\n", "ann note x"),
        ("subject,note,mean,song,tune\nann,a,a,b,b\nbo,x,y,y,y\n", "bo note x"),
        ("item,ann,bo\nnote,x,p\nsong,x,q\ntune,y,q\n", "bo note p"),
    ],
)
def test_a_name_that_looks_like_a_total_or_a_note_is_kept(imported, said, text, wanted):
    assert wanted in said(text)
    assert imported(text)[0].passed_over == []


@pytest.mark.parametrize(
    ("text", "name", "kept", "skipped"),
    [
        ("subject,a,b,c\nann,1,1,2\nSum,1,2,2\n", "Sum", 6, 3),
        ("item,ann,Note\na,x,m\nb,x,m\nc,y,n\n", "Note", 6, 3),
        ("subject,a,b,note\nann,x,x,x\nbo,p,p,q\ncy,u,u,v\n", "note", 9, 6),
    ],
)
def test_one_that_may_be_either_is_settled_by_an_option(said, text, name, kept, skipped):
    with pytest.raises(TableError, match=f"--keep {name} or --skip {name}"):
        said(text)
    assert (len(said(text, keep=[name])), len(said(text, skip=[name]))) == (kept, skipped)


def test_real_totals_and_notes_are_passed_over_and_named(imported):
    report, _ = imported("item,ann,bo,Notes\na,x,p,blurred\nb,x,q,\nc,y,q,\nTotal,3,3,\n")
    assert (report.judgements, report.passed_over) == (6, ["column 'Notes'", "row 5 ('Total')"])


def test_the_words_for_no_judgement_can_be_replaced(said):
    text = "subject,item,group\nann,a,NA\nann,b,EU\nann,c,99\n"
    assert said(text) == ["ann b EU", "ann c 99"]
    assert said(text, missing=["99"]) == ["ann a NA", "ann b EU"]


def test_a_numbered_group_is_one_group_however_pandas_writes_it(said):
    assert said("subject,a,b\nann,1,1.0\nbo,2,\n") == ["ann a 1", "ann b 1", "bo a 2"]


def test_the_subjects_may_follow_the_images(said):
    assert said("a.png,subject\nx,ann\ny,bo\n") == ["ann a.png x", "bo a.png y"]


@pytest.mark.parametrize(
    "text",
    [
        "Animals,Plants\ndog,oak\n,ivy\ncat,\n",
        "Plants;Animals\noak;dog\nivy;cat\n",
        "Animals,Plants,Unsorted\ndog,oak,moss\ncat,ivy,\n",
    ],
)
def test_one_persons_sort_with_a_column_for_each_group(said, write, text):
    wanted = ["ann cat Animals", "ann dog Animals", "ann ivy Plants", "ann oak Plants"]
    assert said(write(text, "ann.csv")) == wanted


@pytest.mark.parametrize("text", ["name,ann,bo\ndog,x,p\ncat,y,q\n", "k,u,v\na,0.5,1.5\nb,x,3\n"])
def test_a_grid_with_no_repeats_is_not_taken_for_columns_of_groups(said, text):
    with pytest.raises(TableError, match="--columns groups"):
        said(text)
    assert (len(said(text, rows="items")), len(said(text, columns="groups"))) == (4, 6)


def test_an_option_that_the_layout_cannot_use_is_refused(said):
    with pytest.raises(TableError, match="--keep does not apply"):
        said("subject,item,group\nann,a,x\n", keep=["a"])


def qualtrics(labels, *responses):
    csv.writer(text := io.StringIO()).writerows(
        [
            ["ResponseId", "Finished", *labels],
            ["Response ID", "Finished", *labels.values()],
            [json.dumps({"ImportId": name}) for name in ["_recordId", "finished", *labels]],
            *([f"R_{n}", "True", *cells] for n, cells in enumerate(responses, start=1)),
        ]
    )
    return text.getvalue()


CARDS = dict(enumerate(["dog", "cat", "oak, old"], start=1))
GROUPS = dict(enumerate(["Pets", "Wild"]))
LISTS = {f"Q1_{g}_GROUP": f"Sort - Groups - {name}" for g, name in GROUPS.items()}
FIELDS = [(g, n, f"{GROUPS[g]} - {CARDS[n]}") for g in GROUPS for n in CARDS]
RANKS = {f"Q1_{g}_{n}_RANK": f"Sort - Ranks - {label}" for g, n, label in FIELDS}
SPLIT = {f"Q1_{g}_GROUP_{n}": f"Sort - Groups - {label}" for g, n, label in FIELDS}


@pytest.mark.parametrize(
    "text",
    [
        qualtrics(LISTS | RANKS, ["dog,cat", "oak, old"], ["dog", "oak, old,cat"], []),
        qualtrics(LISTS | RANKS, ["1,2", "3"], ["1", "3,2"], ["-99", "-99"]),
        qualtrics(
            SPLIT,
            ["dog", "cat", "-99", "-99", "-99", "oak, old"],
            ["dog", "", "", "", "cat", "oak, old"],
            [],
        ),
        qualtrics(SPLIT, [1, 1, 0, 0, 0, 1], [1, 0, 0, 0, 1, 1], [0] * 6),
    ],
    ids=["names", "numbers", "split names", "split numbers"],
)
def test_a_qualtrics_export(imported, said, text):
    assert said(text) == [
        *("R_1 cat Pets", "R_1 dog Pets", "R_1 oak, old Wild"),
        *("R_2 cat Wild", "R_2 dog Pets", "R_2 oak, old Wild"),
    ]
    assert "row 6 (nothing sorted)" in imported(text)[0].passed_over


def test_one_of_several_qualtrics_questions_is_chosen(said):
    text = qualtrics(LISTS | {"Q2_0_GROUP": "Again - Groups - All"}, ["dog", "cat", "dog,cat"])
    with pytest.raises(TableError, match="choose one with --group"):
        said(text)
    assert said(text, group="Q2") == ["R_1 cat All", "R_1 dog All"]


def test_columns_of_pictures_with_notes_or_a_repeat_are_no_grid(said):
    assert said("sky,sea,Remarks\na.png,c.png,ok\nb.png,,ok\n") == [
        "table a.png sky",
        "table b.png sky",
        "table c.png sea",
    ]
    with pytest.raises(TableError, match="in both 'sky' and 'sea'"):
        said("sky,sea\na.png,c.png\nb.png,a.png\n")


def test_a_square_of_whole_numbers_is_a_sort_only_if_it_says_so(imported):
    square = ",ann,bo,cy\nx,1,1,2\ny,1,2,2\nz,2,2,1\n"
    with pytest.raises(TableError, match=r"matrix of numbers; .* --rows items"):
        imported(square)
    assert imported(square, rows="items")[1].subjects == ["ann", "bo", "cy"]


def test_a_subject_who_differs_only_by_a_stray_mark_is_pointed_out(imported):
    report, _ = imported("subject,item,group\nann,x,a\nann,y,a\nann.,z,b\n")
    assert "'ann.' is another subject" in " ".join(report.notes())
