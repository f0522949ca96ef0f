"""Text stays text: no name is taken for markup, an escape code, a formula or a path."""

import csv
import io
import os
import re
from pathlib import Path

import pytest

import semblant
from pictures import encoded, picture

NAMES = [
    "caf\u00e9 composed",
    "cafe\u0301 decomposed",
    os.fsdecode(b"not utf-8 \xff\xfe"),
    "two\nlines",
    "carriage\rreturn",
    "\x1b[31mred\x1b]0;title\x07",
    "right to left \u202egnp",
    "[red]bold[bold] :smile:",
    "<b>&amp;",
    "=1+1",
    "+1",
    "-1",
    "@SUM(A1)",
    "'=1+1",
    'quote", comma',
    "%s {0}",
    "/".join(["long" * 30] * 5),
]
FILES = [f"{name}.png" for name in NAMES]
WORDS = ["=cmd|' /C calc'!A0", "[link=x]y[/link]", "\x1b[2Jwiped", "../../escape", "/root", "'-2"]
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def cells(result):
    return [cell for row in csv.reader(io.StringIO(result.stdout, newline="")) for cell in row]


def is_formula(cell):
    return re.match(r"\s*[=+@-]", cell) and not re.fullmatch(r"-[\d.e-]+", cell)


@pytest.fixture
def named(program, tmp_path):
    for seed, name in enumerate(FILES):
        file = tmp_path / "odd" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(encoded(picture("brick" if seed % 2 else "water", seed)))
    picture().save("query.png")
    program("index", "odd", "--view", "yuv/histogram", "--jobs", 1)
    return program


@pytest.fixture
def studied(named):
    """Each subject, and each of their two groups, is called by one of the words."""
    sorts = {
        subject: {file: WORDS[(n % 2) * 3] for n, file in enumerate(FILES)} for subject in WORDS
    }
    with semblant.open() as collection:
        collection.studies.add(semblant.Study.of_sorts(sorts, WORDS[1]))
    return named


def test_json_has_every_name_as_it_is(named):
    hits = named.json("search", "query.png", "-k", 99)
    assert sorted(hit["id"] for hit in hits) == sorted(FILES)
    assert all(Path(hit["path"]).is_file() for hit in hits)
    assert named.json("index")["unchanged"] == len(FILES)


def test_a_table_has_a_line_for_each_name_and_no_markup(named):
    table = named("search", "query.png", "-k", 99, "--sheet", "hits.png").stdout
    assert (len(table.splitlines()), CONTROL.search(table)) == (2 + len(FILES), None)
    for shown in ("[red]bold[bold] :smile:", r"two\nlines", r"\x1b[31mred", r"\udcff", FILES[-1]):
        assert shown in table


def test_csv_has_no_formula_and_no_escape_code(named):
    found = cells(named("search", "query.png", "-k", 99, "--format", "csv"))
    assert not [cell for cell in found if is_formula(cell) or CONTROL.search(cell)]
    assert {"'=1+1.png", "two\nlines.png", 'quote", comma.png'} <= set(found)
    assert not any(map(is_formula, cells(named("distances", "--format", "csv"))))


def test_trec_has_six_fields_on_each_line(named):
    run = named("search", "query.png", "-k", 99, "--format", "trec").stdout
    assert [len(line.split()) for line in run.splitlines()] == [6] * len(FILES)


def test_a_notebook_gets_no_html_from_a_name(named):
    with semblant.open() as collection:
        page = collection.search("query.png", k=99)._repr_html_()
    assert "&lt;b&gt;&amp;amp;" in page
    assert "<b>" not in page


def test_warnings_and_errors_are_one_inert_line_each(named):
    for name in FILES:
        Path("odd", name).write_bytes(b"junk")
    warnings = named("index", "--jobs", 1).stderr
    assert (len(warnings.splitlines()), CONTROL.search(warnings)) == (len(FILES), None)
    assert r"\x1b[31m" in named.error("search", "missing\n\x1b[31m.png")


@pytest.mark.parametrize(
    "command", [["sorts", "export"], ["sorts", "agreement"], ["cluster", "--consensus"]]
)
@pytest.mark.usefixtures("few_shuffles")
def test_the_names_of_subjects_and_groups_stay_text(command, studied):
    command = [*command, "--study", WORDS[1], "--format"]
    assert not CONTROL.search(studied(*command, "table").stdout)
    assert not [c for c in cells(studied(*command, "csv")) if is_formula(c) or CONTROL.search(c)]
    assert WORDS[1] in studied("info").stdout


def test_what_is_made_inert_comes_back_as_it_was(empty):
    words = ["=1+1", "'=1+1", "''@x", "-2", "'plain", "＝1"]
    study = semblant.Study.of_sorts({word: {"=a": word, "b": "c"} for word in words})
    Path("sorts.csv").write_text(study.to_csv(), encoding="utf-8", newline="")
    empty.studies.read("sorts.csv", "again")
    assert sorted(empty.studies.get("again").records()) == sorted(study.records())


def test_groups_are_laid_out_inside_the_folder_that_was_named(studied, tmp_path):
    before = set(tmp_path.rglob("*"))
    studied("cluster", "--study", WORDS[1], "--consensus", "--folders", "a/b/groups")
    groups = tmp_path / "a/b/groups"
    assert sorted(folder.name for folder in groups.iterdir()) == ["01 cmd C calc A0", "02 escape"]
    assert len(list(groups.glob("*/*"))) == len(FILES)
    assert all(
        groups in path.parents or groups.is_relative_to(path)
        for path in set(tmp_path.rglob("*")) - before
    )


def test_a_store_may_have_any_name(program, photos):
    store = os.fsdecode(b"st\xffre\n[red]")
    program("index", photos, "--view", "yuv/histogram", "--jobs", 1, "--store", store)
    assert program.json("check", "--store", store)["sound"]
