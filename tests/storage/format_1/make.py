"""Makes the store of format 1 that is kept here, and records its results.

    python tests/storage/format_1/make.py

Once a format has been released, its store is never made again: it stands for those of its users.
"""

import json
import lzma
import os
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

import semblant

HERE = Path(__file__).parent
DATA = HERE / "data.mdb.xz"
RESULTS = HERE / "results.json"
# The store records where its folder was, so it is made in a place that says nothing of a machine.
WORKSHOP = Path("/tmp/semblant-format-1")
VIEWS = (
    "yuv/histogram(bins=4)",
    "dct(coefficients=4, chroma=1)/gaussian",
    "yuv/mixture(components=2)",
    "yuv/point",
    "layout/template",
)
COLOURS = {"red": (150, 40, 30), "green": (30, 130, 50), "blue": (20, 60, 150)}


def picture(colour, number):
    """By whole numbers alone, so that no library's version changes it."""
    y, x, channel = np.mgrid[:16, :16, :3]
    grain = (x * x * (number + 3) + y * (7 * number + 5) + x * y * (channel + 1)) % (
        40 + 9 * number
    )
    return Image.fromarray((grain + COLOURS[colour]).astype(np.uint8))


def write_photos(folder):
    for colour in COLOURS:
        (folder / colour).mkdir(parents=True)
        for number in range(3):
            picture(colour, number).save(file := folder / colour / f"{number}.ppm")
            os.utime(file, (0, 0))


def results(collection):
    def ranked(query, view):
        return {hit.id: hit.distance for hit in collection.search(query, views=view, k=4)}

    views = [view["name"] for view in collection.info().views if view["origin"] != "supplied"]
    vector = collection.search(vector=np.ones(2), views="mine", criterion="euclidean", k=4)
    return {
        "rankings": {f"an item in {view}": ranked("red/0.ppm", view) for view in views}
        | {f"a new image in {view}": ranked(picture("blue", 3), view) for view in views}
        | {"a vector": {hit.id: hit.distance for hit in vector}},
        "ids": collection.ids(),
        "study": collection.studies.get("pilot").to_csv(),
        "verdicts": collection.verdicts.list().to_csv(),
        "record": collection.records.get("shelf", "name"),
    }


def make():
    write_photos(WORKSHOP / "photos")
    with semblant.open(WORKSHOP / "draft", create=True) as draft:
        draft.index(WORKSHOP / "photos", views=VIEWS, max_side=64, exclude="*.tmp", jobs=1)
        files = draft.ids()
        draft.add([("no file", picture("green", 4))])
        draft.add_vectors("mine", files, np.arange(18).reshape(9, 2))
        by_colour = {item: item.partition("/")[0] for item in files}
        warm = {item: "warm" if "red" in item else "cool" for item in files} | {"lost": "warm"}
        draft.studies.add(semblant.Study.of_sorts({"s1": by_colour, "s2": warm}, "pilot"))
        draft.learn("pilot", "learned", views="yuv/point", learner="metric(rank=2, strength=1)")
        draft.verdicts.add(["red/0.ppm", "red/1.ppm"])
        draft.records.put("shelf", "name", {"a": [1]})
        draft.index(refresh=True, jobs=1)
        RESULTS.write_text(json.dumps(results(draft), indent=1) + "\n")
        compact = draft.upkeep.backup(WORKSHOP / "store").store
    DATA.write_bytes(lzma.compress((compact / "data.mdb").read_bytes(), preset=9))


if __name__ == "__main__":
    WORKSHOP.mkdir()
    try:
        make()
    finally:
        shutil.rmtree(WORKSHOP)
