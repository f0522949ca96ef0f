"""Floors for the default search on real pictures, a little below what it gives on these samples."""

import csv
from pathlib import Path

import pytest
from PIL import Image

import semblant


def sample_of(folder, registry, classes, each):
    files = [f for c in sorted(folder.glob("*/"))[classes] for f in sorted(c.iterdir())[:each]]
    collection = semblant.open(":memory:", registry=registry)
    collection.add({file.relative_to(folder).as_posix(): file for file in files})
    return collection


@pytest.fixture(scope="module")
def corel(data, registry):
    with sample_of(data / "corel", registry, slice(None), 20) as collection:
        yield collection


@pytest.mark.parametrize(("name", "floor"), [("brodatz", 0.98), ("coil", 0.95)])
def test_textures_and_objects(name, floor, data, registry):
    with sample_of(data / name, registry, slice(None, None, 5), 9) as collection:
        assert collection.evaluate().rows()[0]["map"] > floor


def test_photographs_and_their_re_ranking(corel):
    fused, reranked = (corel.evaluate(rerank=r).rows()[0]["map"] for r in (False, None))
    assert reranked > 0.68
    assert reranked > fused + 0.03


def test_a_copy_comes_first_and_nearer_than_any_stranger(corel, data):
    sources, copies = corel.ids()[::10], []
    for source in sources:
        with Image.open(data / "corel" / source) as image:
            copies.append(image.crop((4, 4, image.width, image.height)))
    found = corel.search_each(copies, k=2)
    assert [hits[0].id for hits in found] == sources
    assert max(hits[0].distance for hits in found) < min(hits[1].distance for hits in found)


def test_an_unlike_example_leaves_a_part_its_source_and_its_kind(corel, data):
    with (data / "corel-crops/truth.csv").open() as file:
        crops = [row for row in csv.DictReader(file) if row["source"] in corel][:10]
    assert len(crops) == 10
    for row in crops:
        query = data / "corel-crops" / row["query"]
        before = [hit.id for hit in corel.search(query, part=True, k=40)]
        after = [hit.id for hit in corel.search(query, part=True, unlike=before[5])]
        assert after[0] == row["source"]
        assert len(set(after) - set(before)) <= 1


@pytest.mark.parametrize("kind", ["covers", "paintings"])
def test_photographs_are_traced_to_their_sources(kind, data, registry):
    folder = data / "sightings" / kind
    with (folder / "truth.csv").open() as file:
        rows = list(csv.DictReader(file))
    with semblant.open(":memory:", registry=registry) as collection:
        collection.index(folder / "collection", views="keypoints/kernel", jobs=1)
        chosen = {row["photo"] for row in rows[:: len(rows) // 10]}
        found = collection.trace([folder / "photos" / photo for photo in sorted(chosen)])
    called = {(Path(m.query).name, m.id) for m in found if m.verdict == "source"}
    with (folder / "also.csv").open() as file:
        called -= {(row["photo"], row["source"]) for row in csv.DictReader(file)}
    true = {
        (row["photo"], row["source"]) for row in rows if row["photo"] in chosen and row["source"]
    }
    assert called <= true
    assert len(called) >= len(true) - 1 >= 8
