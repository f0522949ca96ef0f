"""The types and values of a table's cells, and its limits."""

import csv
from datetime import date, datetime, time, timedelta, timezone

import numpy as np
import openpyxl
import pytest

import semblant
from semblant import TableError
from semblant_tables import read_classes, read_priors, read_table


@pytest.fixture
def shop(registry):
    with semblant.open(":memory:", registry=registry) as collection:
        collection.add_vectors("v", ["a", "b", "c"], np.eye(3))
        yield collection


@pytest.fixture
def imported(shop, tmp_path):
    def run(cells, heading="x", suffix=".csv", above=(), **options):
        rows, path = (
            [("id", heading), *above, *zip("abc", cells, strict=False)],
            tmp_path / f"t{suffix}",
        )
        if suffix == ".csv":
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(rows)
        else:
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(path)
        shop.fields.read(path, **options)
        return [shop.fields.get(name).get(heading) for name in "abc"[: len(cells)]]

    return run


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$12", "$1,200", "-$3.50"], [12, 1200, -3.5]),
        (["12,50 €", "1.200,00\xa0€", "€ 3"], [12.5, 1200, 3]),
        (["($12.00)", "$ -", "$(1,200.50)"], [-12, 0, -1200.5]),
        (["12 kr.", "0,50-", "1 200 kr."], [12, -0.5, 1200]),
        (["5%", "1.1 %", "+2%"], [0.05, 0.011, 0.02]),
        (["1", "#DIV/0!", "<NA>"], [1, None, None]),
        (["red", "#REF!", "NA"], ["red", None, "NA"]),
    ],
)
def test_prices_and_percentages_are_numbers_and_errors_are_missing(imported, cells, values):
    assert imported(cells) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["1002-1", "1002", "4711-12"],
        ["2019-1", "2020-2"],
        ["4711-12-01"],
        ["1.2.10", "1.3.11"],
        ["12345678901234567", "1"],
        ["12E3", "1"],
        ["$12", "12 €"],
        ["14-Mar", "2-Nov"],
    ],
)
def test_codes_stay_text(imported, cells):
    assert imported(cells) == cells


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *[
            (cell, "2012-03-14")
            for cell in (
                *("3/14/2012", "3/14/12", "14.03.12", "14-Mar-12", "14-Mar-2012", "2012年3月14日"),
                *("Wednesday, March 14, 2012", "14 March 2012", "3/14/12 12:00 AM"),
            )
        ],
        ("March-12", "2012-03-01"),
        ("3/14/99 13:30", "1999-03-14 13:30"),
        ("4/30/2020 1:42:00 PM", "2020-04-30 13:42"),
        ("1066-10-14", "1066-10-14"),
        ("2024-03-01 23:30:00 -0800", "2024-03-02 07:30"),
    ],
)
def test_a_date_is_read_in_every_stock_format(imported, cell, moment):
    assert imported([cell]) == [datetime.fromisoformat(moment)]


@pytest.mark.parametrize(
    ("heading", "types", "first"),
    [("Sale date", {}, None), ("x", {"x": "date"}, None), ("x", {}, 43831.5)],
)
def test_a_serial_number_is_a_date_only_in_a_column_of_dates(imported, heading, types, first):
    assert imported(["43831.5"], heading, types=types) == [first or datetime(2020, 1, 1, 12)]


def test_a_workbook_keeps_its_dates_before_1900(imported):
    cells = [date(1850, 3, 4), datetime(1899, 1, 2, 6), 43831]
    expected = [datetime(1850, 3, 4), cells[1], datetime(2020, 1, 1)]
    assert imported(cells, suffix=".xlsx") == expected
    assert imported([time(3, 4), "#N/A"], "y", ".xlsx") == ["03:04:00", None]


def test_day_and_month_are_never_guessed(imported):
    for cells in (["03/04/2019"], ["13/04/2019", "04/13/2019"]):
        with pytest.raises(TableError, match="--date-order"):
            imported(cells)
    assert imported(["03/04/2019"], date_order="mdy") == [datetime(2019, 3, 4)]
    assert imported(["03/04/2019"], above=[("gone", "31/01/2020")]) == [datetime(2019, 4, 3)]


def test_times_with_offsets_are_compared_as_instants(shop, imported):
    cells = ["2024-03-01T23:30:00-08:00", "2024-03-02T01:00:00+09:00"]
    imported(cells)
    shop.fields.set({"c": {"x": datetime(2024, 3, 2, 1, tzinfo=timezone(timedelta(hours=2)))}})
    assert shop.ids(where="x > 2024-03-02T00:00:00Z") == ["a"]
    assert shop.ids(where="x == 2024-03-01T18:00-05:00") == ["c"]
    assert imported(cells, "taken") == [datetime(2024, 3, 1, 23, 30), datetime(2024, 3, 2, 1)]
    with pytest.raises(TableError, match="give one to all"):
        imported([cells[0], "2024-03-02 01:00"])


@pytest.mark.parametrize("row", [("", "g"), ("unit", "[g]"), ("Total", "1257.5 g")])
def test_a_row_that_is_not_used_has_no_say_in_the_type(imported, row):
    assert imported(["1250", "7.5"], above=[row]) == [1250, 7.5]


def test_units_are_passed_over_and_what_may_be_serial_numbers_is_named(shop, tmp_path):
    (path := tmp_path / "t.csv").write_text("id,mass,due\n,g,days\na,7.5,43831\n")
    notes = " ".join(shop.fields.read(path).notes())
    assert shop.fields.get("a").items() >= {"mass": 7.5, "due": 43831}.items()
    assert "row 2" in notes
    assert "--type due=date" in notes


def test_a_class_with_a_stray_full_stop_is_named(shop, caplog):
    with shop.snapshot() as snapshot:
        read_classes({"a": "wall.", "b": "wall"}, snapshot.items.names())
    assert "'wall.' is a class of its own" in caplog.text


def test_a_number_field_refuses_a_code_that_it_would_round(imported):
    with pytest.raises(TableError, match="15 digits"):
        imported(["12345678901234567"], types={"x": "number"})


@pytest.mark.parametrize("tags", [["a;b"], ["a; b", '"c"', "d,e"], ["NA"], ["#N/A"], ["x;=1", "-"]])
def test_listed_tags_and_text_are_imported_unchanged(shop, tmp_path, tags):
    shop.fields.set({"a": {"tags": tags, "note": "#DIV/0!"}})
    before = shop.items().to_json()
    (tmp_path / "t.csv").write_text(shop.items().to_csv(), encoding="utf-8", newline="")
    for name in ("tags", "note"):
        shop.fields.remove(name)
    shop.fields.read(tmp_path / "t.csv")
    assert shop.items().to_json() == before


def test_the_missing_values_of_a_data_frame_are_missing(shop):
    missing = type("NAType", (), {"__repr__": lambda _: "<NA>"})()
    shop.fields.set({"a": {"x": missing}, "b": {"x": 1}})
    assert shop.ids(where="x is missing") == ["a", "c"]
    with shop.snapshot() as snapshot:
        labels = {"a": missing, "b": "red", "c": np.nan}
        assert list(read_classes(labels, snapshot.items.names())) == ["red"]


def test_priors_pass_over_units_errors_and_a_code_fence(tmp_path):
    (path := tmp_path / "t.csv").write_text("```csv\nclass,prior\nname,(%)\na,5%\nb,#DIV/0!\n```\n")
    assert list(read_priors(path)) == [("a", 0.05)]


def test_a_cell_may_be_long(tmp_path):
    (path := tmp_path / "t.csv").write_text(f'a,b\n1,"{"x" * 200_000}"\n')
    assert len(read_table(path).lines[1].cells[1]) == 200_000


def test_too_many_cells_are_refused_before_they_are_read(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "t.xlsx")
    (tmp_path / "t.csv").write_bytes(b"\x81,\x00,1\n" * 40)  # Decoding it would fail.
    monkeypatch.setattr("semblant_tables.text.MAX_CELLS", 100)
    monkeypatch.delattr("python_calamine.CalamineWorkbook")
    for name in ("t.xlsx", "t.csv"):
        with pytest.raises(TableError, match="over 100 cells"):
            read_table(tmp_path / name)
