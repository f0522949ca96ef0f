"""These find the plugin by its entry point, so install it first."""

import json
import os
import subprocess
import sys

import pytest
from PIL import Image

import semblant


def notes(*arguments):
    command = [sys.executable, "-m", "semblant_cli", "example-notes", "--format", "json"]
    printed = subprocess.run([*command, *arguments], check=True, capture_output=True).stdout
    return {row["item"]: row["note"] for row in json.loads(printed)}


@pytest.fixture
def collection(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEMBLANT_STORE", "store")
    os.mkdir("photos")
    for colour in ("red", "blue"):
        Image.new("RGB", (8, 8), colour).save(f"photos/{colour}.png")
    with semblant.open(create=True) as collection:
        collection.index("photos", views="yuv/point", jobs=1)
        assert notes("--item", "red.png", "--text", "warm") == {"red.png": "warm"}
        yield collection


def test_a_note_follows_a_rename_that_is_indexed_without_the_plugin(collection):
    os.rename("photos/red.png", "photos/sunset.png")
    with semblant.open(registry=semblant.Registry(disabled=["example-notes"])) as without:
        without.index(jobs=1)
    assert notes() == {"sunset.png": "warm"}
    assert notes("--item", "sunset.png") == {}


def test_check_tells_of_a_note_whose_picture_has_left(collection):
    os.remove("photos/red.png")
    collection.index(jobs=1)
    [fault] = collection.upkeep.check().faults
    assert (fault.severity, fault.problem) == ("warning", "red.png has left, with the note 'warm'")
    assert notes("--prune") == {}
    assert collection.upkeep.check().faults == []


def test_it_keeps_the_protocol():
    semblant.testing.check("example-notes")
