"""Fields: what files say, what users add, and how both follow a picture."""

import io
import os
import shutil
from datetime import date, datetime

import numpy as np
import pytest
from PIL import ExifTags, Image

import pictures
import semblant
from semblant import InputError, TableError
from semblant.indexing import extraction

VIEW = "yuv/histogram"
XMP = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" xmp:Rating="{}" photoshop:Country="France">
<photoshop:City>Nîmes</photoshop:City>
<dc:subject><rdf:Bag><rdf:li>sea</rdf:li><rdf:li>Smith, Jo</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""


def exif(taken="2019:06:30 23:59:01"):
    tags = Image.Exif()
    tags[ExifTags.Base.Make], tags[ExifTags.Base.Model] = "NIKON CORPORATION", "NIKON D750"
    tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    tags.get_ifd(ExifTags.IFD.GPSInfo).update({1: "S", 2: (33, 51, 36), 3: "E", 4: (151, 12, 0)})
    return tags


def index(collection, *paths, **options):
    return collection.index(paths, views=VIEW, jobs=1, **options)


def table(text, name="fields.csv"):
    with open(name, "w", encoding="utf-8", newline="") as file:
        file.write(text)
    return name


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "AVIF"])
def test_a_file_gives_what_it_says(empty, tmp_path, kind):
    file = tmp_path / f"p/a.{kind.lower()}"
    pictures.save(pictures.scene(0), file, exif=exif(), xmp=XMP.format(4).encode())
    index(empty, "p")
    assert empty.fields.get(file.name) == {
        "width": 160,
        "height": 120,
        "bytes": file.stat().st_size,
        "taken": datetime(2019, 6, 30, 23, 59, 1),
        "camera": "NIKON D750",
        "format": kind,
        "place": "Nîmes, France",
        "latitude": -33.86,
        "longitude": 151.2,
        "rating": 4,
        "keywords": ["sea", "Smith, Jo"],
    }


@pytest.mark.parametrize(
    ("written", "taken"),
    [
        ("2019:06:30   :  :  ", datetime(2019, 6, 30)),
        ("2019/06/30 23:59:01 DST", datetime(2019, 6, 30, 23, 59, 1)),
        ("2019-06-30T23:59+09:00", datetime(2019, 6, 30, 23, 59)),
        ("2019-06-30T23:59:01.5Z", datetime(2019, 6, 30, 23, 59, 1)),
        ("2019-06", datetime(2019, 6, 1)),
        ("2019", datetime(2019, 1, 1)),
        ("    :  :     :  :  ", None),
    ],
)
def test_a_date_is_as_the_cameras_clock_showed_it(empty, written, taken):
    empty.add({"a": pictures.encoded(pictures.picture(), "JPEG", exif=exif(written))}, views=VIEW)
    assert empty.fields.get("a").get("taken") == taken


def test_added_bytes_have_fields_too_and_damaged_metadata_spoils_nothing(empty):
    data = pictures.encoded(pictures.scene(0), "JPEG", exif=exif("0000:00:00 00:00:00"), xmp=b"<x")
    assert not empty.add({"a": data}, views=VIEW).failed
    found = empty.fields.get("a")
    assert (found["bytes"], found["camera"], "taken" in found) == (len(data), "NIKON D750", False)


@pytest.mark.parametrize("named", ["p", "p/a.jpg"])
@pytest.mark.parametrize("sidecar", ["a.xmp", "a.XMP", "a.jpg.xmp"])
def test_a_sidecar_is_followed_with_no_model_made_again(
    empty, tmp_path, monkeypatch, sidecar, named
):
    pictures.save(pictures.scene(0), tmp_path / "p/a.jpg", xmp=XMP.format(1).encode())
    file = tmp_path / "p" / sidecar
    file.write_text(XMP.format(5), "utf-8")
    assert index(empty, named).skipped == {}
    assert (empty.fields.get("a.jpg")["rating"], index(empty).fields_read) == (5, 0)
    monkeypatch.setattr(extraction, "_fit", None)
    file.write_text(XMP.format(-1), "utf-8")
    report = index(empty)
    assert (report.updated, report.fields_read, empty.fields.get("a.jpg")["rating"]) == (0, 1, -1)
    file.write_text("<x", "utf-8")
    assert "sidecar" in index(empty).failed[0].reason
    file.unlink()
    index(empty)
    assert empty.fields.get("a.jpg")["rating"] == 1


def test_an_edit_takes_away_what_the_file_no_longer_says(empty, tmp_path):
    file = pictures.save(pictures.scene(0), tmp_path / "p/a.jpg", exif=exif())
    index(empty, "p")
    empty.fields.set({"a.jpg": {"price": 3}})
    pictures.scene(0).save(file)
    index(empty)
    assert empty.fields.get("a.jpg").keys() == {"width", "height", "bytes", "format", "price"}


def test_values_of_every_type_come_back(collection):
    given = {"n": 12.5, "count": 3, "t": "=é\n", "on": True, "tags": ["a", "b, c"]}
    collection.fields.set({"brick/0.png": given | {"d": date(1850, 2, 3), "np": np.int64(7)}})
    expected = given | {"d": datetime(1850, 2, 3), "np": 7}
    assert collection.fields.get("brick/0.png").items() >= expected.items()
    collection.fields.set({"brick/0.png": {"N": None, "count": float("nan"), "d": "2020-01-02"}})
    found = collection.fields.get("brick/0.png")
    assert (found.keys() & {"n", "count"}, found["d"]) == (set(), datetime(2020, 1, 2))
    collection.fields.remove("t")
    assert "t" not in [row["field"] for row in collection.fields.list()]
    assert collection.upkeep.check().faults == []


def test_a_value_of_ones_own_covers_the_files(empty):
    data = pictures.encoded(pictures.scene(0), "JPEG", xmp=XMP.format(2).encode())
    empty.add({"a": data, "b": data}, views=VIEW, fields={"a": {"rating": 5}})
    assert (empty.ids(where="rating == 5"), empty.ids(where="rating == 2")) == (["a"], ["b"])
    empty.fields.remove("rating")
    assert empty.ids(where="rating == 2") == ["a", "b"]


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"nobody": {"price": 1}}, "no item has the id 'nobody'"),
        ({"brick/1.png": {"price": "cheap"}}, "give a number"),
        ({"brick/1.png": {"price": float("inf")}}, "finite"),
        ({"brick/1.png": {"price": 2**60}}, "15 digits"),
        ({"brick/1.png": {"Price": 1}}, "one field"),
        ({"brick/1.png": {"width": 30}}, "picture's own"),
        ({"brick/1.png": {"taken": "03/04/2019"}}, "year first"),
        ({"brick/1.png": {"x": {"a": 1}}}, "list of tags"),
        ({"brick/1.png": 3}, "by id and then by name"),
    ],
)
def test_a_wrong_value_sets_nothing(collection, wrong, said):
    with pytest.raises(InputError, match=said):
        collection.fields.set({"brick/0.png": {"price": 1}} | wrong)
    assert "price" not in collection.fields.get("brick/0.png")


def test_add_refuses_fields_of_no_image_before_it_adds(empty):
    with pytest.raises(InputError, match="'b', but no image"):
        empty.add({"a": pictures.scene(0)}, views=VIEW, fields={"b": {"price": 1}})
    assert len(empty) == 0


def test_fields_follow_their_picture_and_not_its_name(collection, photos, tmp_path):
    def prices():
        return {i.id: i.fields["price"] for i in collection.items(where="price > 0")}

    collection.fields.set({f"brick/{n}.png": {"price": n} for n in (1, 2, 3)})
    shutil.move(photos / "brick/2.png", tmp_path / "away.png")
    os.rename(photos / "brick/3.png", photos / "brick/2.png")
    collection.index(jobs=1)
    assert prices() == {"brick/1.png": 1, "brick/2.png": 3}
    shutil.copy(tmp_path / "away.png", photos / "brick/1.png")
    collection.index(jobs=1)
    assert prices() == {"brick/1.png": 2, "brick/2.png": 3}
    assert collection.upkeep.check().faults == []


def test_they_reach_backups_shards_and_hits(collection, registry):
    collection.fields.set({i: {"price": n, "rank": "x"} for n, i in enumerate(collection.ids())})
    request = {"where": "price in (2, 5, 11)", "fields": ["price", "rank"]}
    expected = collection.search("brick/0.png", **request)
    assert sorted(hit.fields["price"] for hit in expected) == [2, 5, 11]
    assert expected.rows()[0].items() >= {"rank": 1, "price": 2, "fields.rank": "x"}.items()
    assert expected.to_json()[0]["fields"] == {"price": 2, "rank": "x"}
    collection.upkeep.backup("copy")
    collection.split("shards", 3)
    for other in (semblant.open("copy"), semblant.Shards("shards", registry=registry)):
        with other:
            found = other.search("brick/0.png", **request)
            assert [(h.id, h.fields) for h in found] == [(h.id, h.fields) for h in expected]
            assert other.search("brick/0.png", where="price > 99") == []
            assert pictures.ids(other.search("brick/0.png", within="water", **request)) == [
                "water/3.png"
            ]


def test_a_field_serves_as_the_labels(collection):
    labels = {i: "warm" if i.startswith("brick") else "cold" for i in collection.ids()}
    collection.fields.set({i: {"feel": label} for i, label in labels.items()})
    assert collection.evaluate(labels="feel").rows() == collection.evaluate(labels=labels).rows()
    assert collection.classify(pictures.picture("brick", 9), labels="feel").best == ["warm"]
    with pytest.raises(InputError, match="did you mean 'feel'"):
        collection.evaluate(labels="fel")


def test_a_table_is_typed_column_by_column_and_all_of_it_is_accounted_for(collection):
    report = collection.fields.read(
        table(
            "Stock list\n"
            "file;price;code;due;sold;tags;country;size;when\n"
            "brick/0;1.234,5;007;2019-06-30;TRUE;a, b;NA;1;13/04/2019\n"
            "grass/1.png;n/a;12;;false;;FR;2;04/04/2019\n"
            "water/1.png;2;13;;false;;FR;3x;\n"
            "gone.png;1;1;;;;;;\n"
        )
    )
    expected = {"price": 1234.5, "code": "007", "due": datetime(2019, 6, 30), "sold": True}
    expected |= {"tags": ["a", "b"], "country": "NA", "size": "1", "when": datetime(2019, 4, 13)}
    assert collection.fields.get("brick/0.png").items() >= expected.items()
    assert "price" not in collection.fields.get("grass/1.png")
    notes = " ".join(report.notes())
    assert all(word in notes for word in ("'gone.png'", "above the table", "'3x'", "'007'"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id,a\nbrick/0.png,1\nbrick/0,2\n", "row 2 is of the same image"),
        ("id,a,A\nbrick/0.png,1,2\n", "two columns"),
        ("id,a\n0.png,1\n", "matches"),
        ("id,a\nx,1\n", "names no image"),
        ("brick/0.png,1\nbrick/1.png,2\n", "no header"),
        ("one,other\nbrick/0.png,brick/1.png\n", "--item"),
        ("id,rating\nbrick/0.png,good\n", "not a number"),
        ("id,width\nbrick/0.png,30\n", "picture's own"),
    ],
)
def test_a_doubtful_table_is_refused(collection, text, said):
    with pytest.raises((TableError, InputError), match=said):
        collection.fields.read(table(text))
    assert all(row["from"] == "files" for row in collection.fields.list())


@pytest.mark.parametrize(
    "cells",
    [("3/4/2019", "31/01/2027"), ("4/3/2019", "1/31/2027 0:00"), ("03.04.2019", "31.01.2027")],
)
def test_a_column_settles_which_of_day_and_month_comes_first(collection, cells):
    collection.fields.read(table("id,due\nbrick/0.png,{}\nbrick/1.png,{}\n".format(*cells)))
    found = [collection.fields.get(f"brick/{n}.png")["due"] for n in range(2)]
    assert found == [datetime(2019, 4, 3), datetime(2027, 1, 31)]


def test_a_list_can_be_imported_again(collection, photos, registry):
    given = {"keywords": ["Smith, Jo"], "tags": ["a", "b"], "note": "=1+1", "price": 0.125}
    given |= {"due": datetime(2020, 1, 2, 3, 4, 5), "sold": False}
    collection.fields.set({"brick/0.png": given, "brick/1.png": {"price": -2}})
    with semblant.open(":memory:", registry=registry) as other:
        index(other, photos)
        other.fields.read(table(collection.items().to_csv()))
        assert other.items().to_json() == collection.items().to_json()


def test_a_preview_shows_added_bytes_and_a_file_that_is_away(collection, photos):
    def colours(hits):
        return np.asarray(hits.sheet()).reshape(-1, 3)

    collection.add({"big": pictures.encoded(pictures.scene(0, (900, 600)), "JPEG", comment="Home")})
    with_files = colours(collection.search("brick/0.png"))
    shutil.rmtree(photos)
    assert np.abs(colours(collection.search("brick/0.png")) - with_files.astype(int)).mean() < 1
    assert "no picture at hand" not in collection.search("big")._repr_html_()
    shown = collection.gallery.picture("big")
    assert (shown.size, shown.full_size, shown.source.info.get("comment")) == (
        (192, 128),
        (900, 600),
        None,
    )


def test_a_changed_file_is_never_shown_as_its_item(collection, photos):
    [entry] = collection.gallery.entries(["brick/0.png"])
    shutil.copy(photos / "water/0.png", photos / "brick/0.png")
    red, _, blue = collection.gallery.picture(entry.number).rgb.mean(axis=(0, 1))
    assert red > 2 * blue


def test_previews_can_be_turned_off_and_on(collection, photos, tmp_path):
    collection.index(previews=False, jobs=1)
    collection.add({"a": io.BytesIO(pictures.encoded(pictures.scene(0)))})
    with pytest.raises(semblant.ImageError, match="no file at hand"):
        collection.gallery.picture("a")
    photos.rename(tmp_path / "away")
    with pytest.raises(semblant.ImageError, match="no file at hand"):
        collection.gallery.picture("brick/0.png")
    (tmp_path / "away").rename(photos)
    assert collection.index(photos / "grass", previews=True, jobs=1).fields_read == 12
    shutil.rmtree(photos)
    assert collection.gallery.picture("brick/0.png").size == (64, 48)
