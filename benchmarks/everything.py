"""Searches of a very large collection with every view of `--neural`, against those of 100,000.

$SEMBLANT_ITEMS is its size. A million take 40 GB of disk. The exact hits are found once, and kept.
"""

import json
import os
import sys
import time
from collections.abc import Callable

import numpy as np

import semblant
from benchmarks import blends, sources
from benchmarks.common import PROGRAM, at_most, data, ms, run_command, seconds, table, verdict

SIZES = (100_000, int(os.environ.get("SEMBLANT_ITEMS", "1000000")))
QUERIES = 16
WORDS = (
    *("a dog", "a red bus", "pizza", "a horse on a beach", "flowers", "a coffee cup"),
    *("mountains", "a sports car", "an elephant", "a shop sign", "a tennis player", "a laptop"),
    *("a train", "people at a table", "a bottle", "a running shoe"),
)


def queries() -> dict[str, list[dict]]:
    """Pictures are from outside. Each traced one is a photograph of a cover that is an item."""
    outside = sorted(data("ratings/animals/images").iterdir())[::15]
    outside += sorted(data("corel").glob("*/*"))[1::125]
    photos = [sighting.photo for sighting in sources.photographed("covers")[::12]]
    found = {
        "By picture": [{"images": str(file)} for file in outside],
        "By box": [{"images": str(file), "region": box} for file, box in blends.boxes()[::-1]],
        "By words": [{"text": words} for words in WORDS],
        "Traced": [{"images": str(photo)} for photo in photos],
    }
    return {kind: own[:QUERIES] for kind, own in found.items()}


def built(count: int) -> semblant.Collection:
    collection = blends.collection(count)
    start = time.process_time()
    collection.prepare()
    print(f"`prepare` of {count:,} took {time.process_time() - start:.0f} s of CPU", flush=True)
    return collection


def exact(collection: semblant.Collection) -> dict[str, list[list[str]]]:
    """Pictures share one scan of the store, and so do boxes."""
    if not (file := collection.path / "exact.json").exists():
        asked, notes = queries(), {*collection.path.glob("cache/wanted-*")}
        pictures = [query["images"] for query in asked["By picture"] + asked["Traced"]]
        images, regions = zip(*map(dict.values, asked["By box"]), strict=True)
        wholes = collection.search_each(pictures, exact=True)
        found = {
            "By picture": wholes[:QUERIES],
            "By box": collection.search_each(images, region=regions, exact=True),
            "By words": [collection.search(text=words, exact=True) for words in WORDS],
            "Traced": wholes[QUERIES:],
        }
        ids = {kind: [[hit.id for hit in hits] for hits in own] for kind, own in found.items()}
        file.write_text(json.dumps(ids))
        for note in {*collection.path.glob("cache/wanted-*")} - notes:
            note.unlink()  # Or the next write would make the cache of `--exact` too.
    return json.loads(file.read_text())


def run(clock: Callable[[], float] = time.perf_counter) -> None:
    """On a busy machine, give `time.process_time` and one thread."""
    rows = []
    with built(SIZES[0]) as few, built(SIZES[1]) as many:
        for kind, asked in queries().items():
            truth, times, kept = exact(many)[kind], [], []
            for collection in (few, many):
                collection.search(**asked[-1])
            # Query by query in turn, so that the machine's moods fall on both alike.
            for query, expected in zip(asked, truth, strict=True):
                for collection in (few, many):
                    start, hits = clock(), collection.search(**query)
                    times.append(clock() - start)
                    assert not hits.caveats, hits.caveats
                share = len({hit.id for hit in hits} & {*expected}) / len(expected)
                kept.append((share, hits[0].id == expected[0], hits[0].verdict == "source"))
            small, large = np.median(np.reshape(times, (-1, 2)), axis=0)
            recall, first, sourced = np.mean(kept, axis=0).tolist()
            row = [kind, ms(small), ms(large), large / small, at_most(large / small, 2)]
            rows.append([*row, recall, verdict(recall, 0.95), first, sourced])
    header = ["Search", *(f"{size:,}" for size in SIZES), "Ratio", "Goal", "Exact top 10 found"]
    table("Features included", [*header, "Goal", "Same first", "A source first"], rows)
    serving = (
        f"import semblant; c = semblant.open({str(many.path)!r})\n"
        f"for query in {[query for own in queries().values() for query in own[:2]]}: c.search(**query)"
    )
    peak = run_command(sys.executable, "-c", serving)
    picture = queries()["By picture"][0]["images"]
    process = seconds(lambda: run_command(PROGRAM, "search", picture, "--store", many.path))
    sizes = [
        sum(file.stat().st_blocks * 512 for file in many.path.glob(files)) / SIZES[1] / 1000
        for files in ("data.mdb", "cache/*")
    ]
    table(
        f"At {SIZES[1]:,}",
        ["Own memory", "Goal", "A whole process", "KB an item: store", "Search cache"],
        [[f"{peak:.0f} MB", at_most(peak, 1000), ms(process), *sizes]],
    )
