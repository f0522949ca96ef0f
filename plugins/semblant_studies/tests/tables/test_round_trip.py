"""Whatever is exported is imported whole, and holds no formula."""

import csv
import io
import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import semblant
from semblant.utils.names import folded

TRAPS = [
    *("NA", "n/a", "-", "?", "nan", "null", "unsorted", "Sum", "Total", "mean", "note", "Notes"),
    *("subject", "item", "group", "other", "near", "count", "similarity", "person", "a", "b"),
    *("0", "1", "2", "1.0", "1,5", "007", "=1+1", "x;=1+1", "@x", "'", "'=x", "'tis", "'NA"),
    *(" x", "x ", '"', 'a "b", c', "a,b", "a;b;c;d", "a\tb", "a|b", "a\nb", "a,b\nc,d", "a\r"),
    *("\\x41", "\ufeffx", "\0", "\udcff", "5 €", "Ã©", "sep=;", "Q1_0_GROUP", '{"ImportId"'),
]
names = st.sampled_from(TRAPS) | st.text("ab1 ,;\t|\n\r\"'=-\\é€", min_size=1) | st.text(min_size=1)
numbers = st.sampled_from([1.234, 1200.0, -1.0, 0.0]) | st.floats(-1e30, 1e30)
thorough = settings(max_examples=60)
quickly_and_thoroughly = pytest.mark.parametrize(
    "examples", [6, pytest.param(60, marks=pytest.mark.slow)]
)


def distinct(least, most):
    """Names that differ in more than case, spacing and Unicode form, which an import overlooks."""
    return st.lists(
        names, min_size=least, max_size=most, unique_by=lambda n: folded(n).replace("\\", "/")
    )


@st.composite
def studies(draw, kind):
    width = {"sorts": 1, "triplets": 3}.get(kind, 2)
    subjects, items = draw(distinct(1, 3)), draw(distinct(width, 5))
    about = st.permutations(items).map(lambda order: tuple(order[:width]))
    values = {
        "sorts": st.sampled_from(draw(distinct(1, 3))),
        "triplets": st.sampled_from([1, 1, 2, 1200, 0.125, 1.234]),
    }.get(kind, numbers)
    records = [
        (subject, *judged, draw(values))
        for subject in subjects
        for judged in draw(st.lists(about, min_size=1, max_size=4, unique=True))
    ]
    return semblant.Study.of("s", kind, records)


@pytest.fixture(scope="module")
def through_a_file(registry):
    def through_a_file(report, **options):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "export.csv")).write_bytes(report.to_csv().encode())
            with semblant.open(":memory:", registry=registry) as collection:
                return collection.studies.read(path, "s", **options), collection.studies.get("s")

    return through_a_file


@pytest.mark.parametrize("kind", ["sorts", "similarities", "dissimilarities", "triplets"])
@quickly_and_thoroughly
def test_a_study(through_a_file, kind, examples):
    @settings(max_examples=examples)
    @given(studies(kind))
    def check(study):
        report, again = through_a_file(study)
        assert (again.kind, again.records(), report.passed_over) == (kind, study.records(), [])

    check()


@pytest.mark.parametrize("name", TRAPS)
def test_a_sort_with_one_awkward_name_for_everything(through_a_file, name):
    study = semblant.Study.of_sorts({name: {name: name}, "ann": {name: name, "plain": name}})
    assert through_a_file(study)[1].records() == study.records()


@pytest.mark.slow
@thorough
@given(items=distinct(2, 5), seed=st.integers(0, 9))
def test_a_matrix_of_distances(through_a_file, items, seed):
    half = np.random.default_rng(seed).uniform(0.1, 1, (len(items), len(items)))
    matrix = (half + half.T) * (1 - np.eye(len(items)))
    _, again = through_a_file(semblant.Distances(items, matrix))
    assert again.kind == "dissimilarities"
    assert {(item, other): value for _, item, other, value in again.records()} == {
        (items[a], items[b]): matrix[a, b] for a, b in np.argwhere(np.triu(matrix))
    }


@quickly_and_thoroughly
def test_verdicts(registry, examples):
    @settings(max_examples=examples)
    @given(
        items=distinct(3, 4).filter(
            lambda items: not re.search("[\0\ud800-\udfff]", "".join(items))
        )
    )
    @example(items=["item", "other", "x"])
    def check(items):
        with (
            tempfile.TemporaryDirectory() as folder,
            semblant.open(":memory:", registry=registry) as c,
        ):
            c.add_vectors("mine", items, np.eye(len(items)))
            c.verdicts.add(items)
            before = c.verdicts.list()
            (path := Path(folder, "export.csv")).write_bytes(before.to_csv().encode())
            c.verdicts.remove(*before)
            c.verdicts.read(path)
            assert c.verdicts.list() == before

    check()


@thorough
@given(name=names)
@example(name="x;=1+1;")
@example(name='x;"=1+1')
def test_no_cell_is_a_formula_whichever_mark_a_spreadsheet_splits_on(name):
    text = semblant.Study.of_sorts({name: {name: name}}).to_csv()
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        assert not [cell for row in rows for cell in row if re.match(r"\s*[=+\-@]", cell)]
