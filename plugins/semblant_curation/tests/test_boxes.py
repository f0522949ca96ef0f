"""With a tiny stand-in for a network, whose patch tokens are their colours."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pictures
import semblant
from semblant_datasets import LabelledBox, read_boxes, write_boxes

COLOURS = {"red": (230, 30, 30), "green": (30, 200, 30), "blue": (40, 40, 240)}
_ANCHORS = np.random.default_rng(0).uniform(0, 255, (46, 3))


@dataclass(frozen=True)
class Colours(semblant.Extractor):
    def extract(self, image):
        colours = np.reshape(image.image.resize((14, 14), Image.Resampling.BOX), (-1, 1, 3))
        places = (np.indices((14, 14))[::-1].reshape(2, -1).T + 0.5) / 14
        tokens = np.exp(-((colours - _ANCHORS) ** 2).sum(axis=2) / 5000)
        return semblant.Samples(tokens, places * image.size)


class Plugin:
    @semblant.hookimpl
    def register_extractors(self, extractors):
        extractors.add("colours", Colours)


@pytest.fixture(scope="module")
def registry():
    return semblant.Registry([Plugin()])


@pytest.fixture
def boxed(empty):
    """Each picture has two squares. In 0.png the red one is called blue, and in 1.png one has no box."""
    boxes, names = {}, [*COLOURS]
    for n in range(18):
        image, own = Image.new("RGB", (112, 84), (110 + n, 120, 120)), []
        for name, (x, y) in zip((names[n % 3], names[n % 3 - 2]), ((0, 0), (64, 42)), strict=True):
            image.paste(COLOURS[name], (x, y, x + 48, y + 42))
            own.append(LabelledBox(name, (x, y, 48, 42)))
        boxes[pictures.save(image, Path(f"set/{n}.png")).name] = own
    boxes["0.png"][0] = replace(boxes["0.png"][0], label="blue")
    boxes["1.png"].pop()
    boxes["2.png"] += [LabelledBox("red", (500, 0, 9, 9)), LabelledBox("red", (0, 0, 9, 9), True)]
    empty.index("set", views=["yuv/histogram", "colours/regions"], annotators="quality", jobs=1)
    empty.write(lambda s: write_boxes(s, {s.items.named(n): own for n, own in boxes.items()}))
    return empty


def labels(collection, name):
    with collection.snapshot() as snapshot:
        [boxes] = read_boxes(snapshot, [snapshot.items.named(name)]).values()
    return [box.label for box in boxes]


def test_a_swapped_label_and_a_missing_box_are_found_and_the_label_put_right(boxed):
    found = [f for f in boxed.check_dataset() if f.box]
    assert [(f.fault, f.id, f.suggestion) for f in found] == [
        ("box", "0.png", "red"),
        ("unboxed", "1.png", "blue"),
    ]
    (x, y, width, height), swapped = found[1].box, found[0]
    assert (swapped.box, x >= 60, y >= 40, width * height > 0) == ((0, 0, 48, 42), True, True, True)
    boxed.decide(swapped, "relabel")
    assert labels(boxed, "0.png") == ["red", "green"]
    boxed.decide(swapped, None)
    assert labels(boxed, "0.png") == ["blue", "green"]


@pytest.mark.slow
def test_a_labelled_box_is_a_query(boxed, program):
    asked = {"views": "yuv/histogram", "k": 5}
    hits = pictures.ids(boxed.search("3.png", region=(64, 42, 48, 42), locate=True, **asked))
    for box in (2, "Green"):
        assert pictures.ids(boxed.search_box("3.png", box, **asked)) == hits
    command = "dataset", "search", "--store", boxed.path, "3.png"
    assert all(
        "green" in labels(boxed, row["id"]) for row in program.json(*command, "green", "-k", 5)
    )
    assert "1 red, 2 green" in program.error(*command, "blue")
