import csv
import io
import json
import zipfile
from datetime import datetime

import numpy as np
import pytest
from PIL import Image

import pictures


def listed(client, **asked):
    return [item["id"] for item in client.get("/api/items", params=asked).json()["items"]]


def class_at(client, class_of, address):
    reply = client.get(address).raise_for_status()
    return class_of(np.mean(Image.open(io.BytesIO(reply.content)), axis=(0, 1)))


@pytest.mark.parametrize("previews", [True, False])
def test_a_renamed_file_is_never_taken_for_the_item_that_had_its_name(
    empty, client_of, app_of, class_of, tmp_path, previews
):
    # In this format they all have one size, so only their content tells them apart.
    files = [tmp_path / f"roll/p{n}.bmp" for n in (1, 2, 3)]
    for name, file in zip(pictures.CLASSES, files, strict=True):
        pictures.save(pictures.picture(name), file)
    empty.add(
        {f"spare-{name}": pictures.picture(name, 1) for name in pictures.CLASSES},
        views="yuv/histogram",
    )
    empty.index(files[0].parent, previews=previews, jobs=1)
    files[1].replace(files[0])
    files[2].replace(files[1])

    client = client_of(app_of(empty))
    before = client.get("/api/items?containing=bmp").json()["items"]
    for item, name in zip(before, pictures.CLASSES, strict=True):
        large = client.get(f"{item['picture']}&size=large")
        assert (large.status_code, large.headers["Cache-Control"]) == (
            200 if previews else 404,
            "no-cache",
        )
        assert not previews or class_at(client, class_of, item["picture"]) == name
        assert client.get(f"/api/items/{item['number']}/original").status_code == 404
        asked = {"like": [{"image": item["number"]}], "k": 1}
        assert (
            client.post("/api/search", json=asked).json()["hits"][0]["item"]["id"]
            == f"spare-{name}"
        )

    empty.index(jobs=1)
    after = client.get("/api/items?containing=bmp").json()["items"]
    shown = {item["id"]: class_at(client, class_of, item["picture"]) for item in after}
    assert shown == {"p1.bmp": "grass", "p2.bmp": "water"}


def test_an_old_address_does_not_get_the_new_picture(client, collection, photos):
    [item] = client.get("/api/items?containing=brick/0").json()["items"]
    pictures.save(pictures.picture("water", 9), photos / "brick/0.png")
    collection.index(jobs=1)
    assert client.get(item["picture"]).status_code == 404
    path, seen = f"/api/items/{item['number']}", {"v": item["version"]}
    example = {"image": item["number"], "version": item["version"]}
    for reply in (
        *(client.get(path + route, params=seen) for route in ("", "/details", "/original")),
        client.delete(path, params=seen),
        client.post("/api/search", json={"like": [example]}),
        client.post("/api/search/export", json={"like": [{"image": 5}], "unlike": [example]}),
    ):
        assert (reply.status_code, "its file has changed" in reply.text) == (409, True)
    unversioned = client.get(item["picture"].partition("?")[0]).raise_for_status()
    assert unversioned.headers["Cache-Control"] == "no-cache"


def test_details_and_the_original_of_a_file_a_member_and_added_bytes(client, collection, photos):
    data = pictures.encoded(pictures.scene(0, (1500, 100)))
    (photos / 'é "1".png').write_bytes(data)
    with zipfile.ZipFile("scans.zip", "w") as archive:
        archive.writestr("inner/zipped.png", data)
    collection.index([photos, "scans.zip"], jobs=1)
    collection.add({"sku-1": data}, fields={"sku-1": {"due": datetime(2027, 1, 31)}})
    entries = collection.gallery.entries(['é "1".png', "inner/zipped.png", "sku-1"])
    file, member, added = (client.get(f"/api/items/{e.number}/details").json() for e in entries)

    assert (file["path"], file["fields"]["width"]) == (str(photos / 'é "1".png'), 1500)
    assert (added["path"], added["original"], added["fields"]["due"]) == (None, None, "2027-01-31")
    for details, name in [(file, "%C3%A9%20%221%22.png"), (member, "zipped.png")]:
        reply = client.get(details["original"])
        assert (reply.content, reply.headers["Content-Type"]) == (data, "application/octet-stream")
        assert reply.headers["Content-Disposition"] == f"attachment; filename*=utf-8''{name}"
    full = client.get(f"/api/items/{entries[0].number}/picture?size=full").content
    assert Image.open(io.BytesIO(full)).size == (1500, 100)
    folders = {folder["path"]: folder["items"] for folder in client.get("/api/folders").json()}
    assert {path: len(listed(client, folder=path)) for path in folders} == folders


def test_a_filter_narrows_the_grid_and_a_search_alike(client, collection, photos, number_of):
    collection.fields.set({"grass/1.png": {"price": 5}, "water/1.png": {"price": 7, "tags": ["a"]}})
    for narrowing, kept in [
        ({"where": "price > 4"}, ["grass/1.png", "water/1.png"]),
        ({"where": "price > 4", "folder": str(photos / "water")}, ["water/1.png"]),
        ({"where": "price > 9"}, []),
    ]:
        assert listed(client, **narrowing) == kept
        asked = {"like": [{"image": number_of("grass/0.png")}], **narrowing}
        assert [
            h["item"]["id"] for h in client.post("/api/search", json=asked).json()["hits"]
        ] == kept
    assert listed(client, containing=" water/1 ") == ["water/1.png"]
    assert "no field 'cost'" in client.get("/api/items?where=cost>1").json()["detail"]
    fields = {field["name"]: field for field in client.get("/api/fields").json()}
    assert (fields["price"]["range"], fields["tags"]["values"]) == ([5, 7], ["a"])


def test_a_folder_is_never_read_as_a_list_of_items(client, tmp_path):
    (tmp_path / "list.txt").write_text("brick/0.png\n")
    assert client.get("/api/items", params={"folder": tmp_path / "list.txt"}).status_code == 400


def test_a_selection_keeps_its_order_and_loses_what_is_removed(client, collection, number_of):
    ids = ["water/2.png", "brick/0.png", "grass/1.png"]
    chosen = client.post("/api/selections", json={"items": [*map(number_of, ids * 2)]}).json()
    assert (chosen["total"], listed(client, selection=chosen["key"])) == (3, ids)
    collection.remove("brick/0.png")
    assert listed(client, selection=chosen["key"]) == ids[::2]
    assert client.get("/api/items?selection=gone").status_code == 404
    assert client.post("/api/selections", json={"items": [*range(100_000)]}).is_success


def test_exports_have_paths_and_fields_and_no_formula(client, collection, photos, number_of):
    collection.fields.set({"grass/1.png": {"note": "=1+1", "rank": 99}})
    paths = client.get("/api/items/export?format=paths&containing=/1").text.splitlines()
    assert paths == [str(photos / name / "1.png") for name in pictures.CLASSES]
    assert json.loads(client.get("/api/items/export?format=json&containing=none").content) == []

    asked = {"like": [{"image": number_of("grass/0.png")}], "k": 5}
    text = client.post("/api/search/export", json=asked).content.decode("utf-8-sig")
    rows = {row["id"]: row for row in csv.DictReader(io.StringIO(text))}
    expected = [(hit.id, hit.rank, hit.distance) for hit in collection.search("grass/0.png", k=5)]
    assert [(i, int(row["rank"]), float(row["distance"])) for i, row in rows.items()] == expected
    assert (rows["grass/1.png"]["note"], rows["grass/1.png"]["fields.rank"]) == ("'=1+1", "99")


def test_a_service_adds_describes_and_removes_items(client, collection):
    def add(name, **fields):
        data = pictures.encoded(pictures.picture(name, 9))
        return client.post(
            "/api/items", params={"id": "sku/1", "fields": json.dumps(fields)}, content=data
        )

    item = add("brick", price=12.5, sold=False, due={"date": "2027-01-31"}, sizes=["S"]).json()
    assert add("water").json()["number"] == item["number"]
    assert collection.search("sku/1")[0].id.startswith("water/")
    changes = {"sku/1": {"price": None, "code": "007"}, "brick/0.png": {"due": "2028-02-01"}}
    assert client.patch("/api/fields", json=changes).status_code == 204
    own = {"sold": False, "due": datetime(2027, 1, 31), "sizes": ["S"], "code": "007"}
    assert {k: v for k, v in collection.fields.get("sku/1").items() if k in [*own, "price"]} == own
    assert collection.ids(where="due > 2027") == ["brick/0.png"]

    assert client.delete("/api/items?id=brick/0.png&id=brick/1.png").json() == {"removed": 2}
    assert client.delete(f"/api/items/{item['number']}").json() == {"removed": 1}
    assert len(collection) == 10


def test_a_bad_edit_gets_its_cause_and_changes_nothing(client, collection):
    picture, before = pictures.encoded(pictures.scene(0)), collection.items().to_json()
    for method, path, body, status, cause in [
        ("POST", "/items?id=a", b"text", 400, "not in a known image format"),
        ("POST", "/items?id=", picture, 400, "cannot be an id"),
        ("POST", "/items?id=brick/0.png", picture, 400, "the id of an indexed file"),
        ("POST", "/items?id=a&fields=[1]", picture, 400, "give a JSON object"),
        ("POST", '/items?id=a&fields={"width":1}', picture, 400, "cannot be set"),
        ("DELETE", "/items?id=brick/0.png&id=photos", None, 404, "no item has the id 'photos'"),
        ("DELETE", "/items", None, 422, "'id' is missing"),
        (
            "PATCH",
            "/fields",
            {"brick/0.png": {"a": 1}, "b": {"a": 1}},
            404,
            "no item has the id 'b'",
        ),
        ("PATCH", "/fields", {"brick/0.png": {"rating": "high"}}, 400, "give a number"),
    ]:
        reply = client.request(
            method, f"/api{path}", **{"json" if method == "PATCH" else "content": body}
        )
        assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text
    assert collection.items().to_json() == before


def test_a_zip_has_each_file_as_it_was_indexed_and_names_the_rest(
    client, collection, photos, monkeypatch
):
    with zipfile.ZipFile("scans.zip", "w") as archive:
        for seed, name in enumerate(["a:b.png", "A_B.png"]):
            archive.writestr(name, pictures.encoded(pictures.picture("water", 8 + seed)))
    collection.index("scans.zip", jobs=1)
    (photos / "brick/0.png").write_bytes(b"another file")
    with zipfile.ZipFile(io.BytesIO(client.get("/api/items/zip").content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert files.pop("notes.txt").decode().endswith("has changed: brick/0.png")
    assert sorted(name.rpartition("/")[2].lower() for name in files)[-2:] == [
        "a_b (2).png",
        "a_b.png",
    ]
    assert (len(files), files["water/3.png"]) == (13, (photos / "water/3.png").read_bytes())

    monkeypatch.setattr("semblant_web.routes.items._MOST_ZIPPED", 13)
    assert "1 to 13 pictures, and these are 14;" in client.get("/api/items/zip").json()["detail"]


def test_a_zip_can_be_a_training_set(client):
    reply = client.get("/api/items/zip?dataset=coco&containing=water")
    with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
        [listing] = [name for name in archive.namelist() if name.endswith(".json")]
        assert len(json.loads(archive.read(listing))["images"]) == 4
        assert sum(name.endswith(".png") for name in archive.namelist()) == 4
    assert "did you mean 'coco'" in client.get("/api/items/zip?dataset=coko").json()["detail"]
