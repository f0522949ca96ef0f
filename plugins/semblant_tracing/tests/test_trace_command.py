import csv

import pytest
from PIL import Image, ImageOps

import pictures


@pytest.fixture
def traced(program, tmp_path):
    for seed in range(3):
        pictures.save(pictures.poster(seed), tmp_path / f"posters/{seed}.png")
    page = Image.new("RGB", (600, 400), "white")
    page.paste(ImageOps.mirror(pictures.poster(1)), (100, 50))
    page.save("page.png")
    pictures.poster(99).save("stranger.png")
    program(
        "index", "posters", "--jobs", 1, "--view", "yuv/histogram", "--view", "keypoints/kernel"
    )
    return program


def test_json_is_as_the_contract_has_it(traced, tmp_path):
    [match] = traced.json("trace", "page.png", "stranger.png", "--sheet", "pairs.png")
    corners = [[356, 50], [100, 50], [100, 242], [356, 242]]
    assert match == {
        "query": "page.png",
        "rank": 1,
        "id": "1.png",
        "path": str(tmp_path / "posters/1.png"),
        "verdict": "source",
        "corners": [pytest.approx(corner, abs=1) for corner in corners],
        "mirrored": True,
    }
    assert (tmp_path / "pairs.png").exists()
    assert "source, mirrored" in traced("trace", "page.png").stdout
    assert traced("trace", "page.png", "--format", "paths").stdout == f"{match['path']}\n"


@pytest.mark.slow
def test_no_match_is_no_failure(traced):
    assert traced.json("trace", "stranger.png", "--sheet", "pairs.png") == []
    assert "No match for 'stranger.png'" in traced("trace", "stranger.png").output
    assert traced("trace", "stranger.png", "--format", "csv").stdout.startswith("query,rank,id,")


def test_search_marks_the_source_in_every_format(traced):
    assert [hit.get("verdict") for hit in traced.json("search", "page.png")] == [
        "source",
        None,
        None,
    ]
    assert "source" in traced("search", "page.png").stdout
    assert "source" not in traced("search", "page.png", "--no-trace").stdout
    both = traced("search", "stranger.png", "page.png", "--each", "-k", 2, "--format", "csv")
    assert [row["verdict"] for row in csv.DictReader(both.stdout.splitlines())] == [
        "",
        "",
        "source",
        "",
    ]
