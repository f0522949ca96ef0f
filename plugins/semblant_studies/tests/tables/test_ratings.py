"""Matrices, raters' scales, and the counts of triplets. All judgements are simulated."""

import numpy as np
import pytest

import semblant
from semblant import TableError


def ratings(heading, **by_subject):
    rows = (
        f"{subject},{a},{b},{value}\n"
        for subject, values in by_subject.items()
        for (a, b), value in zip(["ab", "ac", "bc"], values, strict=True)
    )
    return f"subject,item,other,{heading}\n" + "".join(rows)


def pairs(study):
    """The distances ab, ac and bc."""
    found = study.distances()
    a, b, c = map(found.ids.index, "abc")
    return found.matrix[[a, a, b], [b, c, c]]


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,0,1,4\nb,1,0,2\nc,4,2,0\n",
        "a,b,c\n0,1,4\n1,0,2\n4,2,0\n",
        "a,0,1,4\nb,1,0,2\nc,4,2,0\n",
        '"a"\t"b"\t"c"\n"a"\t0\t1\t4\n"b"\t1\t0\t2\n"c"\t4\t2\t0\n',
        ",a,b,c\na,0\nb,1,0\nc,4,2,0\n",
        ",a,b,c\na,0,1,4\nb,0,0,2\nc,0,0,0\n",
        "distance,a,b,c\na,-,1,4\nb,-,-,2\nc,-,-,-\n",
        ",a,b,c,Total\na,0,1,4,5\nb,1,0,2,3\nc,4,2,0,6\nTotal,5,3,6,14\n",
    ],
    ids=["both", "above", "beside", "R", "lower", "zeros", "dashes", "margins"],
)
def test_a_matrix_however_it_is_labelled(imported, text):
    _, study = imported(text)
    assert (sorted(study.items), pairs(study).tolist()) == (["a", "b", "c"], [0.25, 1, 0.5])


@pytest.mark.parametrize("kind", [None, "dissimilarities"])
@pytest.mark.parametrize(
    "text",
    ["0,1,4\n1,0,2\n4,2,0\n", "0,1,2\n1,0,2\n2,2,0\n", "0\n1,0\n4,2,0\n", ",1,4\n1,,2\n4,2,\n"],
)
def test_a_matrix_with_no_labels_is_refused(said, text, kind):
    with pytest.raises(TableError, match="a matrix with no names for its items"):
        said(text, kind=kind)


def test_a_matrix_whose_labels_are_numbers(said):
    assert said(",0,1,2\n0,0,5,6\n1,,0,7\n2,,,0\n") == ["all 0 1 5", "all 0 2 6", "all 1 2 7"]


def test_some_items_rated_against_others(said):
    found = said(",x,y\na,1,2\nb,3,4\nc,5,6\n", kind="similarities")
    assert found == [
        f"all {i} {o} {n}" for n, (i, o) in enumerate(["ax", "ay", "bx", "by", "cx", "cy"], 1)
    ]


@pytest.mark.parametrize(
    ("heading", "wanted"), [("dissimilarity", [0.25, 0.25, 1]), ("similarity", [0.75, 0.75, 0])]
)
def test_raters_on_different_scales_count_alike(imported, heading, wanted):
    report, study = imported(ratings(heading, ann=[1, 4, 7], bo=[50, 0, 100]))
    assert pairs(study).tolist() == wanted
    assert "1 to 7 ('ann'); 0 to 100 ('bo')" in report.assumed[0]


def test_raters_on_one_scale_keep_their_differences(imported):
    report, study = imported(ratings("similarity", ann=[1, 4, 7], bo=[3, 4, 5]))
    assert pairs(study) == pytest.approx([5 / 6, 3 / 6, 1 / 6])
    assert report.assumed == []


def test_a_second_scale_is_reported_when_a_later_file_brings_it(empty, write):
    empty.studies.read(write(ratings("similarity", ann=[1, 4, 7])), "s")
    report = empty.studies.read(write(ratings("similarity", bo=[0, 50, 100])), "s")
    assert "different scales" in report.assumed[0]


@pytest.mark.parametrize(
    "text",
    [
        "item,near,far,count\na,b,c,3\na,c,b,1\n",
        "item,near,far,n_votes\na,b,c,3\na,c,b,1\nb,a,c,0\n",
        "reference,left,right,choice,Number of votes\na,b,c,left,3\na,b,c,right,1\n",
        "reference,a,b,votes_a,votes_b\na,b,c,3,1\n",
        "reference,a,b,votes_a,votes_b,votes\na,b,c,3,1,4\n",
    ],
)
def test_the_counts_of_triplets_are_weights(imported, text):
    _, study = imported(text)
    assert study.records() == [("all", "a", "b", "c", 3), ("all", "a", "c", "b", 1)]
    _, spelt_out = imported("item,near,far\n" + "a,b,c\n" * 3 + "a,c,b\n")
    assert pairs(study)[:2].tolist() == pairs(spelt_out)[:2].tolist() == [0.25, 0.75]
    assert np.array_equal(study.judgements().triplets, spelt_out.judgements().triplets)


def test_a_view_is_scored_by_the_votes_that_it_obeys(empty, write):
    empty.add_vectors("line", ["a", "b", "c"], np.array([[1.0, 0], [2, 1], [1, 9]]))
    empty.studies.read(write("item,near,far,count\na,b,c,3\na,c,b,1\n"), "s")
    assert empty.evaluate_study("s").rows()[0]["accuracy"] == 0.75


@pytest.mark.parametrize("value", [float("nan"), float("inf"), "much"])
def test_a_rating_must_be_a_finite_number(value):
    with pytest.raises(semblant.InputError, match="give a finite number"):
        semblant.Study.of("s", "similarities", [("ann", "a", "b", value)])


def odd_ones(*answers):
    rows = (f"x{n},y{n},z{n},{answer}\n" for n, answer in enumerate(answers))
    return "image1,image2,image3,odd\n" + "".join(rows)


@pytest.mark.parametrize(
    ("answers", "options"),
    [
        ((1, 3), {}),
        ((0, 2), {}),
        (("1.0", "3.0"), {}),
        (("Left", "right"), {}),
        (("a", "c"), {}),
        (("x0", "image3"), {}),
        ((1, 3), {"first_position": 1}),
    ],
)
def test_the_odd_one_by_its_position(imported, answers, options):
    _, study = imported(odd_ones(*answers, "NA"), **options)
    assert [record[3] for record in study.records()] == ["x0", "x0", "z1", "z1"]


def test_a_position_that_can_be_read_in_two_ways_is_refused(imported):
    with pytest.raises(TableError, match="from 1 or by its position from 0; give --first-position"):
        imported(odd_ones(1, 2))
    assert imported(odd_ones(1, 2), first_position=0)[1].records()[0][3] == "y0"
    numbered = "item1,item2,item3,odd\n3,1,2,3\n"
    assert [imported(numbered, first_position=n)[1].records()[0][3] for n in (None, 1)] == [
        "3",
        "2",
    ]
    with pytest.raises(TableError, match="row 4: '4' does not tell"):
        imported(odd_ones(1, 3, 4))


def test_a_heading_can_say_that_the_answer_is_a_position(said):
    assert said("a,b,c,odd_position\n3,1,2,3\n") == ["all 1 3 2", "all 3 1 2"]


def test_a_choice_among_three_is_the_odd_one_unless_one_is_never_chosen(imported):
    report, study = imported(odd_ones(1, 2, 3).replace("odd", "choice"))
    assert [record[3] for record in study.records()[::2]] == ["x0", "y1", "z2"]
    assert "The item in column 'choice' is the odd one out." in report.assumed
    with pytest.raises(TableError, match="--item for the reference"):
        imported(odd_ones("y0", "z1").replace("odd", "choice"))


def test_a_response_is_a_choice_only_beside_a_reference(said):
    assert said("head,left,right,response\nx,y,z,R\n") == ["all x z y"]
    assert said("item,other,similarity,response\nx,y,3,k\n") == ["all x y 3"]


def test_the_votes_for_only_one_option_are_not_read_as_sorts(said):
    with pytest.raises(TableError, match="votes_a and votes_b"):
        said("reference,a,b,votes_a\nw.jpg,x.jpg,y.jpg,3\nx.jpg,y.jpg,z.jpg,1\n")


def test_a_symmetric_matrix_rates_each_pair_once(said):
    table = ",X,Y,Z\nx,1e-16,1,\ny,{},0,3\nz,2,3,0\n"
    assert said(table.format(1)) == ["all Y Z 3", "all Z x 2", "all x Y 1"]
    assert len(said(table.format(5))) == 5


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (",x,y,z\nx,0,1,2\ny.,1,0,3\nz,2,3,0\n", "row 3: it is 'y.', but its column is 'y'"),
        ("distance,x,y,z\nx,9,1,2\ny,1,9,3\nz,2,3,9\n", "say which with --kind"),
    ],
)
def test_a_matrix_that_contradicts_itself_is_refused(said, table, message):
    with pytest.raises(TableError, match=message):
        said(table)


def test_votes_for_the_odd_one(said):
    found = said("a,b,c,votes_a,votes_b,votes_c\nx,y,z,0,2,5\n")
    assert found == ["all x y z 5", "all x z y 2", "all y x z 5", "all z x y 2"]


def test_a_column_of_three_can_be_named_as_the_reference(said):
    assert said("image1,image2,image3,choice\nx,y,z,z\n", item="image1") == ["all x z y"]


@pytest.mark.parametrize("gap", ["", "NA"])
def test_a_missing_count_of_votes_is_not_0(imported, gap):
    report, study = imported(f"reference,a,b,votes_a,votes_b\nx,y,z,3,{gap}\ny,x,z,2,0\n")
    assert study.records() == [("all", "y", "x", "z", 2)]
    assert report.passed_over[0].startswith("row 2 (a count is missing")


def test_a_row_with_a_subject_and_no_item_is_passed_over(imported):
    report, _ = imported("worker,head,winner,loser,page\nw,,,,consent\nw,a,b,c,trial\n")
    assert (report.judgements, report.passed_over[0]) == (1, "row 2 (no judgement)")


def test_attention_checks_are_passed_over_and_counted(imported):
    report, study = imported("head,winner,loser\na,b,c\nb,b,d\nc,d,c\n")
    assert study.records() == [("all", "a", "b", "c")]
    assert report.passed_over[0].startswith("2 triplets with one item twice")


@pytest.mark.parametrize("options", [{}, {"kind": "sorts"}])
@pytest.mark.parametrize(
    "text",
    [
        "x,y,z\n,1.5,2.5\n3.5,,4.5\n5.5,6.5,\n",
        "x.png,y.png,z.png\n7,1,2\n3,6,4\n5,2,7\n",
        "item,1,2,3\n1,7,1,2\n2,3,6,4\n3,5,2,7\n",
        "item,u.png,v.png\nx.png,1,2\ny.png,1,1\n",
        "item,u,v\nx,1.5,2\ny,1.5,1\n",
    ],
)
def test_a_square_of_numbers_is_never_a_sort(said, text, options):
    with pytest.raises(TableError, match="--kind similarities"):
        said(text, **options)
