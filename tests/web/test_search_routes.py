import io
import os
import zipfile

import numpy as np
import pytest
from PIL import Image

import pictures
from semblant_tracing import sources


def found(client, **query):
    hits = client.post("/api/search", json=query).raise_for_status().json()["hits"]
    return [(hit["item"]["id"], hit["distance"]) for hit in hits]


def test_pages_and_the_filter(client, collection):
    pages = [client.get(f"/api/items?start={start}&count=5").json() for start in (0, 5, 10, 15)]
    assert sorted(item["id"] for page in pages for item in page["items"]) == collection.ids()
    assert client.get("/api/items?containing=Water&count=0").json() == {"total": 4, "items": []}


def test_a_picture_is_only_pixels_and_its_address_changes_with_it(client, collection, photos):
    def address():
        collection.index(jobs=1)
        return client.get("/api/items?containing=noted").json()["items"][0]["picture"]

    pictures.save(pictures.scene(0, (640, 480)), photos / "noted.jpg", comment="private note")
    small, large = (client.get(f"{address()}&size={size}").content for size in ("small", "large"))
    assert [Image.open(io.BytesIO(jpeg)).size for jpeg in (small, large)] == [
        (320, 240),
        (640, 480),
    ]
    assert b"private note" not in small + large

    before = address()
    pictures.save(pictures.scene(1), photos / "noted.jpg")
    assert address() != before
    assert client.get(address()).content != small


def test_an_item_with_no_file_or_an_unspellable_name_can_be_searched(client, collection, photos):
    pictures.save(pictures.picture("grass", 8), photos / os.fsdecode(b"caf\xe9.png"))
    collection.index(jobs=1)
    collection.add([("sku-1", pictures.picture("grass", 9))], previews=False)
    named, fileless = client.get("/api/items?start=12").json()["items"]
    assert (named["id"], fileless["picture"]) == ("caf\\udce9.png", None)
    assert "sku-1" in dict(found(client, like=[{"image": named["number"]}], k=5))
    assert named["id"] in dict(found(client, like=[{"image": fileless["number"]}], k=5))


def test_a_search_gives_what_the_library_does(client, collection, number_of):
    data = pictures.encoded(pictures.picture("water", 7))
    key = client.post("/api/uploads", content=data).json()["key"]
    hits = collection.search(
        [data, "water/1.png"], unlike=["grass/0.png"], views="yuv/histogram", criterion="chi2", k=6
    )
    assert [(hit.id, hit.distance) for hit in hits] == found(
        client,
        like=[{"image": key}, {"image": number_of("water/1.png")}],
        unlike=[{"image": number_of("grass/0.png")}],
        view="yuv/histogram",
        criterion="chi2",
        k=6,
    )


def test_every_criterion_that_is_offered_works(client):
    views = client.get("/api/collection").json()["views"]
    offered = [(view["name"], criterion) for view in views for criterion in view["criteria"]]
    assert ("yuv/histogram", "intersection") in offered
    for view, criterion in offered:
        assert len(found(client, like=[{"image": 0}], view=view, criterion=criterion)) == 11


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ({}, 400, "nothing to search for"),
        ({"like": [{"image": 10**30}]}, 404, "has no such picture"),
        ({"like": [{"image": 0, "region": [60, 0, 30, 30]}]}, 400, "not inside the image"),
        ({"like": [{"image": 0, "region": [1, 2]}]}, 422, "'region' has too few values"),
        ({"like": [{"image": 0}], "view": "absent"}, 400, "no view 'absent'"),
        ({"like": [{"image": 0}], "criterion": "("}, 400, ""),
        ({"like": [{"image": 0}], "k": 0}, 422, "'k' cannot be used; give 1 or more"),
        ({"text": "a red wall"}, 400, "words"),
    ],
)
def test_a_bad_query_gets_its_cause_and_a_remedy(client, query, status, cause):
    reply = client.post("/api/search", json=query)
    [line] = reply.json()["detail"].splitlines()
    assert (reply.status_code, cause in line, "; " in line) == (status, True, True)


def test_added_bytes_an_archive_and_a_drive_that_is_away_are_shown(client, collection, photos):
    collection.add({"sku-1": pictures.picture("water", 9)})
    with zipfile.ZipFile("scans.zip", "w") as archive:
        archive.writestr("zipped.png", pictures.encoded(pictures.picture("grass", 8)))
    collection.index("scans.zip", jobs=1)
    photos.rename("unplugged")
    for name, strongest in [("brick/0", 0), ("zipped", 1), ("sku-1", 2)]:
        [item] = client.get("/api/items", params={"containing": name}).json()["items"]
        shown = Image.open(io.BytesIO(client.get(item["picture"]).content))
        assert np.mean(shown, axis=(0, 1)).argmax() == strongest


@pytest.mark.slow
def test_sources_come_first_in_a_collection_that_is_very_large(
    empty, client_of, app_of, monkeypatch
):
    empty.add({f"poster-{seed}": pictures.poster(seed) for seed in range(4)})
    monkeypatch.setattr(sources, "VERY_LARGE", len(empty))
    client = client_of(app_of(empty))
    key = client.post("/api/uploads", content=pictures.encoded(pictures.poster(2))).json()["key"]
    for region in (None, [20, 10, 200, 170]):
        query = {"like": [{"image": key, "region": region}]}
        unasked, asked = (
            client.post("/api/search", json=query | {"sources": wanted}).json()
            for wanted in (False, True)
        )
        assert (unasked["hits"][0]["item"]["id"], unasked["caveats"]) == ("poster-2", [])
        first = asked["hits"][0]
        assert (first["item"]["id"], first["verdict"], asked["caveats"]) == (
            "poster-2",
            "source",
            [],
        )


def test_later_pages_a_greatest_distance_and_fields(client, collection):
    like = [{"id": "grass/0.png"}]
    every = [(hit.id, hit.distance) for hit in collection.search("grass/0.png", k=11)]
    pages = [found(client, like=like, k=4, offset=offset) for offset in (0, 4, 8, 12)]
    assert pages == [every[:4], every[4:8], every[8:], []]
    assert found(client, like=like, max_distance=every[2][1]) == every[:3]
    exported = client.post("/api/search/export?format=json&offset=9", json={"like": like}).json()
    assert [(row["rank"], row["id"]) for row in exported] == [(10, every[9][0]), (11, every[10][0])]

    collection.fields.set({every[0][0]: {"price": 5}})
    asked = {"like": like, "k": 2, "fields": ["price", "width"]}
    hits = client.post("/api/search", json=asked).json()["hits"]
    assert [hit["fields"] for hit in hits] == [{"price": p, "width": 64} for p in (5, None)]
    refused = client.post("/api/search", json=asked | {"fields": ["cost"]})
    assert "no field 'cost'" in refused.json()["detail"]


@pytest.mark.slow
def test_a_file_is_searched_in_one_call_and_its_sources_lead_only_the_first_page(
    empty, client_of, app_of
):
    empty.add({f"poster-{seed}": pictures.poster(seed) for seed in range(4)})
    client, file = client_of(app_of(empty)), pictures.encoded(pictures.poster(2), "JPEG")

    def hits(options):
        # The type that curl gives `--data-binary`.
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        reply = client.post(f"/api/search?{options}", content=file, headers=form)
        return [(hit["item"]["id"], hit["fields"]) for hit in reply.json()["hits"]]

    boxed = empty.search(file, region=(20, 10, 200, 170), k=3)
    assert hits("region=20,10,200,170&k=3") == [(hit.id, None) for hit in boxed]
    every = hits("sources=true&fields=width")
    assert (every[0], len(every)) == (("poster-2", {"width": 256}), 4)
    assert hits("sources=true&fields=width&offset=1&k=2") == every[1:3]


def test_items_are_listed_by_their_very_ids(client):
    page = client.get("/api/items?id=brick/1.png&id=water/0.png&id=grass").json()
    assert [item["id"] for item in page["items"]] == ["brick/1.png", "water/0.png"]
    assert client.get("/api/items?id=").json() == {"total": 0, "items": []}
