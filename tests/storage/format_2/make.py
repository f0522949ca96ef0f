"""Makes the store of format 2 that is kept here, and records its results. Commit a30da65 ran it.

    python tests/storage/format_2/make.py

Once a format has been released, its store is never made again: it stands for those of its users.
"""

import json
import lzma
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

import semblant

HERE = Path(__file__).parent
DATA = HERE / "data.mdb.xz"
RESULTS = HERE / "results.json"
# The store records where its folder was, so it is made in a place that says nothing of a machine.
WORKSHOP = Path("/tmp/semblant-format-2")
COLOURS = {"red": (130, 20, 10), "green": (10, 110, 30), "blue": (0, 40, 130)}
EDITED, GONE = "green/1.ppm", "blue/2.ppm"


def picture(colour, number, brighter=0):
    """Overlapping squares, by whole numbers alone, so that no library's version changes it."""
    pixels = np.full((72, 96, 3), COLOURS[colour]) + brighter
    state = 7 + 31 * number + sum(COLOURS[colour])
    for _ in range(40):
        state = (state * 1103515245 + 12345) % 2**31
        x, y, side = state % 89, (state >> 8) % 67, 4 + (state >> 16) % 9
        pixels[y : y + side, x : x + side] = np.add(COLOURS[colour], (state >> 20) % 110 + brighter)
    return Image.fromarray(pixels.astype(np.uint8))


def write(image, file):
    file.parent.mkdir(parents=True, exist_ok=True)
    image.save(file)
    os.utime(file, (0, 0))


def write_photos(folder):
    """As they were when the store was last indexed: one has been edited, and one has gone."""
    for colour in COLOURS:
        for number in range(3):
            if (name := f"{colour}/{number}.ppm") != GONE:
                write(picture(colour, number, 5 * (name == EDITED)), folder / name)


def results(collection):
    def ranked(*query, **options):
        return {hit.id: hit.distance for hit in collection.search(*query, k=4, **options)}

    views = [view["name"] for view in collection.info().views if view["origin"] != "supplied"]
    cutout = picture("red", 1).crop((10, 8, 80, 64))
    return {
        "rankings": {f"an item in {view}": ranked("red/0.ppm", views=view) for view in views}
        | {f"a new image in {view}": ranked(picture("blue", 3), views=view) for view in views}
        | {
            "an item by default": ranked("red/0.ppm"),
            "a new image by default": ranked(picture("blue", 3)),
            "a part": ranked(cutout, part=True, trace=False),
            "a filter": ranked("red/0.ppm", where="price >= 3"),
            "a vector": ranked(vector=np.ones(2), views="mine", criterion="euclidean"),
        },
        "traced": [[match.id, match.verdict] for match in collection.trace(cutout)],
        "fields": {
            item.id: {name: str(value) for name, value in item.fields.items()}
            for item in collection.items(fields=["price", "tags", "sold", "format", "width"])
        },
        "studies": {
            name: collection.studies.get(name, everyone=True).to_csv()
            for name in ("pilot", "triplets")
        },
        "subjects": collection.studies.subjects("pilot").to_csv(),
        "verdicts": collection.verdicts.list().to_csv(),
        "record": collection.records.get("shelf", "name"),
    }


def fill(draft, photos):
    draft.index([photos, WORKSHOP / "more.zip"], exclude="drafts", jobs=1)
    files = draft.ids(photos)
    draft.add([("no file", picture("green", 4))])
    draft.add_vectors("mine", files, np.arange(18).reshape(9, 2))
    draft.fields.set(
        {
            item: {"price": n, "tags": ["a", item[:3]], "sold": n % 2 == 0}
            for n, item in enumerate(files)
        }
    )
    by_colour = {item: item.partition("/")[0] for item in files}
    warm = {item: "warm" if "red" in item else "cool" for item in files} | {"lost": "warm"}
    sorts = {"simulated-1": by_colour, "simulated-2": warm, "simulated-3": by_colour}
    draft.studies.add(semblant.Study.of_sorts(sorts, "pilot"))
    draft.studies.set_attributes("pilot", {"simulated-1": {"age": "30"}})
    draft.studies.leave_out("pilot", ["simulated-3"])
    triplet = "simulated-1", "blue/0.ppm", GONE, EDITED, 1
    draft.studies.add(semblant.Study.of("triplets", "triplets", [triplet]))
    draft.learn("pilot", "learned", views="yuv/histogram", learner="metric(rank=2, strength=1)")
    draft.verdicts.add(["red/0.ppm", EDITED], ["blue/0.ppm", GONE])
    draft.records.put("shelf", "name", {"a": [1]})


def make():
    photos = WORKSHOP / "photos"
    write_photos(photos)
    write(picture("green", 1), photos / EDITED)
    write(picture("blue", 2), photos / GONE)
    write(picture("red", 7), WORKSHOP / "packed.ppm")
    with zipfile.ZipFile(WORKSHOP / "more.zip", "w") as archive:
        archive.writestr("packed.ppm", (WORKSHOP / "packed.ppm").read_bytes())
    with semblant.open(WORKSHOP / "draft", create=True) as draft:
        fill(draft, photos)
        (photos / GONE).unlink()
        write_photos(photos)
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
