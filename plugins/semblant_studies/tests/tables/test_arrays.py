"""Matrices in .mat and .npy files, and a folder with a file for each subject. All are simulated."""

import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.distance import squareform

import pictures
from semblant import TableError

VECTORS = np.array([[1.234, 2, 3, 4, 5, 6], [6, 5, 4, 3, 2, 1]])
STACK = np.array([*map(squareform, VECTORS)])
ITEMS = ["w", "x", "y", "z"]


def vectors_of(study, items=ITEMS):
    rated = {(s, *sorted([a, b])): value for s, a, b, value in study.records()}
    return [[rated[s, a, b] for a in items for b in items if a < b] for s in study.subjects]


@pytest.mark.parametrize(
    ("array", "kind"),
    [
        (STACK, None),
        (np.moveaxis(STACK, 0, -1), None),
        (np.tril(STACK), None),
        (VECTORS, "dissimilarities"),
        (VECTORS.T, "dissimilarities"),
    ],
    ids=["subjects first", "subjects last", "triangles", "vectors", "vectors in columns"],
)
def test_a_stack_in_any_usual_shape(imported, write, tmp_path, array, kind):
    np.save(tmp_path / "all.npy", array)
    _, study = imported(tmp_path / "all.npy", kind=kind, items=write("item\nw\nx\n\ny\nz\n"))
    assert (study.kind, study.subjects) == ("dissimilarities", ["s01", "s02"])
    assert vectors_of(study) == VECTORS.tolist()


def test_as_many_subjects_as_items(imported, write, tmp_path):
    np.save(tmp_path / "all.npy", np.moveaxis(np.r_[STACK, STACK], 0, -1))
    _, study = imported(tmp_path / "all.npy", items=write("\n".join(ITEMS)))
    assert vectors_of(study) == VECTORS.tolist() * 2


@pytest.mark.parametrize("subjects", [6, 10])
def test_the_items_tell_vectors_from_a_matrix_and_from_subjects(
    imported, write, tmp_path, subjects
):
    np.save(tmp_path / "all.npy", vectors := np.tile(VECTORS, (subjects // 2, 1)))
    _, study = imported(tmp_path / "all.npy", kind="similarities", items=write("\n".join(ITEMS)))
    assert vectors_of(study) == vectors.tolist()


@pytest.mark.parametrize("listed", ["item,\nw,\nx,\ny,\nz,\n", "no;File\n1;w\n2;x\n3;y\n4;z\n"])
def test_numpy_s_text_with_the_items_in_a_table(imported, write, tmp_path, listed):
    np.savetxt(tmp_path / "one.txt", STACK[0])
    _, study = imported(tmp_path / "one.txt", items=write(listed))
    assert vectors_of(study) == VECTORS[:1].tolist()
    with pytest.raises(TableError, match="several columns; head that of the names 'item'"):
        imported(tmp_path / "one.txt", items=write("1,w\n2,x\n3,y\n4,z\n"))


def test_a_list_of_subjects_does_not_name_the_items(imported, tmp_path):
    people = np.array(["al", "bo", "cy", "di"], dtype=object)
    savemat(tmp_path / "all.mat", {"rdm": np.r_[STACK, STACK], "participants": people})
    _, study = imported(tmp_path / "all.mat")
    assert (study.subjects, study.items[0]) == (people.tolist(), "row 1")


def test_unnamed_matrices_of_two_sizes_are_not_lined_up(imported, tmp_path):
    np.save(tmp_path / "ann.npy", STACK[0])
    np.save(tmp_path / "bo.npy", STACK[0, 1:, 1:])
    with pytest.raises(TableError, match="'ann', 'bo' differ in size"):
        imported(tmp_path)


def test_matlab_s_structs_name_the_subjects_and_a_cell_the_items(imported, tmp_path):
    fields = [("RDM", object), ("name", object), ("color", object)]
    structs = np.array([(STACK[0], "ann", [0.0, 0, 1]), (STACK[1], "bo", [0.0, 1, 0])], fields)
    savemat(tmp_path / "all.mat", {"rdms": structs, "labels": np.array(ITEMS, dtype=object)})
    report, study = imported(tmp_path / "all.mat")
    assert (study.subjects, vectors_of(study)) == (["ann", "bo"], VECTORS.tolist())
    assert report.passed_over == ["variable 'rdms.color'", "the diagonal"]


def test_one_of_several_variables_is_chosen_and_unnamed_items_are_said_to_be(imported, tmp_path):
    savemat(tmp_path / "two.mat", {"before": STACK[0], "after": STACK[1]})
    with pytest.raises(TableError, match="'before', 'after'; choose one with --variable"):
        imported(tmp_path / "two.mat")
    report, study = imported(tmp_path / "two.mat", variable="after")
    assert vectors_of(study, [f"row {n}" for n in "1234"]) == VECTORS[1:].tolist()
    assert "--items" in report.assumed[0]


def test_a_folder_s_pictures_name_the_rows_only_if_their_order_is_plain(imported, write, tmp_path):
    for name in ITEMS:
        pictures.save(pictures.picture("brick", 0), tmp_path / "shown" / f"{name}.png")
    table = write("\n".join(";".join(map(str, row)) for row in STACK[1]))
    _, study = imported(table, items=tmp_path / "shown")
    assert vectors_of(study, [f"{name}.png" for name in ITEMS]) == VECTORS[1:].tolist()
    for name, number in (("w", 2), ("x", 10)):
        (tmp_path / "shown" / f"{name}.png").rename(tmp_path / "shown" / f"{number}.png")
    with pytest.raises(TableError, match="another by numbers"):
        imported(table, items=tmp_path / "shown")


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones((4, 5)), r"no matrix of ratings, but arrays of shape '\(4, 5\)'"),
        (VECTORS, "--kind similarities or --kind dissimilarities"),
        (np.where(STACK == 2, np.inf, STACK), "infinite"),
        (np.array([{"a": 1}]), "as numbers and not as objects"),
        (np.zeros((3, 3)), "4 different names, and .* 3 rows"),
    ],
)
def test_a_bad_array_is_refused(imported, write, tmp_path, array, message):
    np.save(tmp_path / "bad.npy", array)
    with pytest.raises(TableError, match=message):
        imported(tmp_path / "bad.npy", items=write("\n".join(ITEMS)))


def test_a_damaged_or_too_new_matlab_file_is_refused(imported, write):
    with pytest.raises(TableError, match="cannot be read as arrays"):
        imported(write(b"not at all", "bad.mat"))
    with pytest.raises(TableError, match="with -v7"):
        imported(write(b"MATLAB 7.3".ljust(124) + b"\0\2IM", "new.mat"))


def test_a_folder_with_a_file_for_each_subject(imported, write, tmp_path):
    write(",a,b,c\na,0,1,4\nb,1,0,2\nc,4,2,0\n", "ann.csv")
    write("item;other;distance\na;b;0,5\n", "bo.txt")
    write("item,a,b,c\n", "gone.csv")
    write("What these are", "README.txt")
    write("subject,age\nann,30\n", "people.csv")
    report, study = imported(tmp_path, skip=["people.csv"])
    assert (study.subjects, study.records()[-1]) == (["ann", "bo"], ("bo", "a", "b", 0.5))
    assert report.passed_over == ["'README.txt', 'gone.csv', 'people.csv'", "the diagonal of 'ann'"]
    write("item,other,similarity\na,b,1\n", "people.csv")
    with pytest.raises(TableError, match=r"and similarities \(people\)"):
        imported(tmp_path)
    write("", "Ann.tsv")
    with pytest.raises(TableError, match="two files for Ann"):
        imported(tmp_path)
