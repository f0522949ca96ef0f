"""From a file to its cells: encodings, quotes, headers, numbers and workbooks."""

import io
import tracemalloc
import unicodedata

import openpyxl
import pytest

import pictures
from semblant import TableError, TextFile

HEADER = "subject,item,group\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("group", ["5 €", "é", "½", "Ж", "猫", "a—b", "😀"])
def test_unicode_is_never_garbled(imported, encoding, group):
    report, study = imported(f"{HEADER}ann,a,{group}\n".encode(encoding))
    assert (study.records(), report.assumed) == ([("ann", "a", group)], [])


def test_a_code_page_is_reported_as_a_guess(imported):
    report, study = imported(f"{HEADER}Zoë,a,5 €\n".encode("cp1252"))
    assert study.records() == [("Zoë", "a", "5 €")]
    assert "Windows-1252" in report.assumed[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251", "shift_jis"])
def test_a_named_encoding(said, write, encoding):
    path = write(f"{HEADER}ann,a,синий\n".encode(encoding))
    assert said(TextFile(path, encoding)) == ["ann a синий"]


def test_a_binary_file_is_called_what_it_is(said):
    pictures.picture().save(data := io.BytesIO(), "PNG")
    with pytest.raises(TableError, match="is not text, but image/png; give a CSV"):
        said(data.getvalue())


@pytest.mark.parametrize("name", ["absent.csv", "a\0b.csv"])
def test_a_path_that_names_no_file(said, tmp_path, name):
    with pytest.raises(TableError, match="check the path"):
        said(tmp_path / name)


def test_a_table_and_its_headings_are_found_in_the_other_unicode_form(said, write, tmp_path):
    write(*(unicodedata.normalize("NFD", t) for t in ("qui;quoi;catégorie\nann;a;x\n", "été.csv")))
    assert said(tmp_path / "été.csv", subject=1, item="quoi", group="Catégorie") == ["ann a x"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + 'ann,a,"big\nann,b,x\nbo,a,y\n', "row 2: a quote is not closed"),
        (HEADER + 'ann,a,x\nann,b,"big', "row 3: a quote is not closed"),
        (HEADER + 'ann,a,"big\nann,b,small"\nann,c,x\n', "row 2: a quote is not closed"),
        (HEADER + 'ann,a,"big\nann,b,"small"\nann,c,x\n', "row 2: a quote is not closed"),
        (
            HEADER + "ann,a,red, round\nann,b,red, square\n",
            "row 2: it has 4 cells, and row 1 has 3",
        ),
        ("item,ann,bo\na,x,p\nb,x,q,r\n", "row 3: it has 4 cells, and row 1 has 3"),
        ("subject,item,group,notes\nann,a,blue,\nann,b,red, round,\n", "row 3: it has 5 cells"),
        (HEADER + "ann,a,x\nann;b;x\nann,c,y\n", "row 3: it is all in one cell"),
    ],
)
def test_rows_that_would_be_merged_or_cut_are_refused(said, text, message):
    with pytest.raises(TableError, match=message):
        said(text)


def test_quotes_and_commas_that_are_harmless(said):
    text = HEADER + 'ann,a,5" nail\nann,b,"two\nlines"\nann,c,"red, round",\n'
    assert said(text) == ['ann a 5" nail', "ann b two\nlines", "ann c red, round"]


def test_a_row_with_heading_words_is_not_the_header(imported):
    report, study = imported("subject,a,b,c\nann,x,x,y\ncy,person,objects,nature\ndi,p,q,q\n")
    assert (study.subjects, report.judgements, report.passed_over) == (["ann", "cy", "di"], 9, [])


def test_two_possible_headers_are_settled_by_an_option(said):
    text = "subject,a,b\nperson,image,group\nann,x,y\n"
    with pytest.raises(TableError, match="--header 1 or --header 2"):
        said(text)
    assert said(text, header=1) == ["ann a x", "ann b y", "person a image", "person b group"]
    assert said(text, header=2) == ["ann x y"]


def test_all_that_is_not_used_is_named(imported):
    report, study = imported(
        "Pilot, March\n\nsubject,item,group,seconds\nann,a,x,3\nann,b,NA,4\nann,c,,5\n"
        "subject,item,group,seconds\nbo,a,y,6\nChecked on Monday\n"
    )
    assert study.records() == [("ann", "a", "x"), ("bo", "a", "y")]
    assert report.passed_over == [
        "row 1 (above the table)",
        "column 'seconds'",
        "row 7 (the header again)",
        "row 9 ('Checked on Monday')",
        "row 6 (no group)",
        "'NA' in row 5",
    ]


def test_trailing_commas_cost_no_memory(imported, monkeypatch):
    monkeypatch.setattr("semblant_tables.text.MAX_BYTES", 100_000)  # A read reserves this much.
    text = "subject,item,group" + "," * 16_000 + "\n" + "".join(f"s,i{n},g\n" for n in range(500))
    imported(HEADER + "ann,a,x\n")  # So that modules and models are loaded.
    tracemalloc.start()
    try:
        report, _ = imported(text)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert report.judgements == 500
    assert peak < 16_000 * 500 * 8 / 4  # A quarter of the pointers to padded rows.


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "2"], [1.5, 2]),
        (["1.234,5", "1.200"], [1234.5, 1200]),
        (["1,234.5", "1,200"], [1234.5, 1200]),
        (["1\u202f234,5", "1'200"], [1234.5, 1200]),
        (["0,125", "1,200"], [0.125, 1.2]),
        (["−1.5", "2E-1", "25 %", "１．５"], [-1.5, 0.2, 0.25, 1.5]),
    ],
)
def test_numbers_as_locales_write_them(imported, cells, values):
    rows = "".join(f"a;i{n};{cell}\n" for n, cell in enumerate(cells))
    assert imported("item;other;similarity\n" + rows)[1].values.tolist() == values


def test_a_number_with_two_readings_is_settled_by_an_option(said):
    text = "item;other;distance\na;b;1.200\na;c;800\n"
    with pytest.raises(TableError, match=r"row 2: '1.200' may be 1.2 or 1200.*--decimal"):
        said(text)
    assert said(text, decimal="point")[0] == "all a b 1.2"
    assert said(text, decimal="comma")[0] == "all a b 1200"


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title, book.active.sheet_state = "Old", "hidden"
    for sheet in (book.active, book.create_sheet("New"), book.create_sheet("Été")):
        for row in [("subject", "item", "group"), ("ann", 1, sheet.title), (None, 2, "x")]:
            sheet.append(row)
        sheet.merge_cells("A2:A3")
    book.active = 1
    book.save(tmp_path / "sorts.xlsx")
    return tmp_path / "sorts.xlsx"


def test_the_first_visible_sheet_is_read_and_the_others_are_named(imported, workbook):
    report, study = imported(workbook)
    assert study.records() == [("ann", "1", "New"), ("ann", "2", "x")]
    assert report.passed_over == ["worksheet 'Old'", "worksheet 'Été'"]


def test_a_sheet_by_name(said, workbook):
    assert said(workbook, worksheet="Old")[0] == "ann 1 Old"
    assert said(workbook, worksheet=unicodedata.normalize("NFD", "été"))[0] == "ann 1 Été"
    with pytest.raises(TableError, match="no worksheet 'Newer'"):
        said(workbook, worksheet="Newer")
